local lm = require "lumat"
local checks = require "spec.support.checks"

local raises, counted = checks.raises, checks.counted

local function refused(fn, ...)
  raises(function() lm.record(fn) end, ...)
  assert.is_false(lm.is_recording())
  assert.equal("host", lm.pointer_mode())
end

describe("lm.record", function()
  it("lets few dropped recordings pile up, however large they are", function()
    local A, B, C = lm.eye(2), lm.eye(2), lm.eye(2)
    local step = lm.record(function()
      for _ = 1, 2000 do
        lm.blas.gemm("N", "N", 1, A, B, 0, C)
      end
    end)
    local alive = setmetatable({}, { __mode = "k" })
    collectgarbage()
    lm.record(function()
      for _ = 1, 100 do
        alive[lm.record(step)] = true
      end
    end)
    local count = 0
    for _ in pairs(alive) do
      count = count + 1
    end
    assert.is_true(count < 50, count)
  end)

  it("runs the Lua code once, in device mode, and computes nothing", function()
    local x, calls, seen = lm.zeros { 3 }, 0, nil
    local step
    assert.equal(0, counted("launches", function()
      step = lm.record(function()
        calls, seen = calls + 1, { lm.pointer_mode(), lm.is_recording() }
        x:assign(x + 1)
        x:set(1, 10)
      end)
    end))
    assert.same({ { "device", true }, { 0, 0, 0 } }, { seen, x:totable() })
    step()
    step()
    assert.same({ 1, { 10, 2, 2 } }, { calls, x:totable() })
  end)

  it("replays as one launch with no wait and no new memory #sanitize", function()
    local x = lm.ones { 100 }
    local step = lm.record(function() lm.blas.axpy(1 / lm.sum(x), x + 1, x) end)
    collectgarbage()
    assert.same({ 1, 0, 0 }, { counted("launches", step), counted("waits", step), counted("bytes", step) })
  end)

  it("returns the function's results, which the next replay overwrites", function()
    local x, scale = lm.array { 1, 2 }, 2
    local step = lm.record(function() return x * scale, nil, lm.sum(x), "text", nil end)
    assert.equal(5, select("#", step()))
    local doubled, _, sum, text = step()
    assert.same({ { 2, 4 }, 3, "text" }, { doubled:totable(), sum:item(), text })
    x:assign { 5, 6 }
    scale = 100
    assert.is_true(rawequal(doubled, (step())))
    assert.same({ { 10, 12 }, 11 }, { doubled:totable(), sum:item() })
  end)

  it("records nothing at all", function()
    assert.equal(7, lm.record(function() return 7 end)())
  end)

  it("keeps its arrays alive, and survives collections", function()
    local x = lm.array { 1, 2, 3 }
    local step = lm.record(function()
      local y = x
      for _ = 1, 5 do
        y = y * 2
        collectgarbage()
        lm.full({ 3 }, -1)
      end
      return y
    end)
    x:free()
    local others = { lm.zeros { 3 }, lm.zeros { 3 } }
    assert.same({ { 32, 64, 96 }, { 0, 0, 0 } }, { step():totable(), others[1]:totable() })
  end)

  it("reuses the memory of dropped temporaries in a long body", function()
    local n = 2 ^ 19
    local x, step = lm.zeros { n }, nil
    local peak = checks.peak_bytes(function()
      step = lm.record(function()
        local kept, y = x + 1000, x
        for _ = 1, 100 do
          y = y + 1
        end
        return y + kept + lm.take(lm.array { 0, 5 }, { 2 })
      end)
    end)
    assert.is_true(peak < 30 * 8 * n, peak)
    for start = 0, 1 do
      x:fill(start)
      assert.is_true(lm.all(lm.eq(step(), 1105 + 2 * start)))
    end
  end)

  it("draws the random numbers that eager calls would #sanitize", function()
    local function draw() return lm.random { 3 }, lm.randn({ 2 }, { dtype = "f32" }) end
    local function three_draws(fn)
      local values = {}
      lm.seed(11)
      for i = 1, 3 do
        local uniform, normal = (i == 2 and draw or fn)()
        values[i] = { uniform:totable(), normal:totable() }
      end
      return values
    end
    local values = three_draws(lm.record(draw))
    assert.same(three_draws(draw), values)
    assert.not_same(values[1], values[3])
  end)

  it("takes a finished recording into another", function()
    local x = lm.zeros {}
    local inner = lm.record(function() return x:assign(x + 1) * 2 end)
    local own
    local outer = lm.record(function()
      own = lm.record(function() x:assign(x * 10) end)
      local first = inner():copy()
      own()
      return first, inner()
    end)
    inner = nil
    collectgarbage()
    local first, second = outer()
    assert.same({ 2, 22, 11 }, { first:item(), second:item(), x:item() })
    own()
    assert.equal(110, x:item())
  end)

  it("reports a fault of each replay at the next wait, under the call's name #sanitize", function()
    local A, b = lm.eye(2):expand { 2, 3, 2, 2 }:copy(), lm.ones { 2, 3, 2 }
    local step = lm.record(function() return lm.solve(A, b) end)
    step()
    lm.sync()
    A[2][1]:fill(0)
    lm.solve(A[1], b[1])
    for replays = 1, 3 do
      for _ = 1, replays do
        step()
      end
      raises(lm.sync, "solve: member (2, 1) is singular", "1 member failed")
    end
    A[2][1] = lm.eye(2)
    assert.equal(12, lm.sum(step()))
  end)
end)

describe("a recording refuses", function()
  it("a wait, by the call's name and at its line", function()
    local x = lm.ones { 2 }
    for name, fn in pairs {
      item = function() lm.sum(x):item() end,
      totable = function() x:totable() end,
      get = function() x:get(1) end,
      ["A[i]"] = function() return 1 + x[1] end,
      sync = function() lm.sync() end,
      tostring = function() tostring(x) end,
      sum = function() lm.pointer_mode("host", lm.sum, x) end,
      loop = function() lm.pointer_mode("host", lm.loop, function() return lm.any(x) end) end,
    } do
      refused(fn, "recording_spec.lua:", name .. ": it must wait", "inside a recording")
    end
    assert.equal(2, lm.sum(x))
  end)

  it("files and seeds", function()
    refused(function() lm.load "absent.npy" end, "load: a file cannot be read inside a recording")
    refused(function() lm.save("absent/x.npy", lm.ones { 1 }) end, "save: a file cannot be written inside a recording")
    refused(function() lm.seed(1) end, "seed: the seed cannot be set inside a recording")
  end)

  it("a yield, but not a coroutine of its own", function()
    coroutine.wrap(refused)(function() coroutine.yield() end, "record: fn cannot yield inside a recording")
    local x = lm.zeros {}
    lm.record(function()
      for i in coroutine.wrap(function() coroutine.yield(1) coroutine.yield(2) end) do
        x:assign(x + i)
      end
    end)()
    assert.equal(3, x:item())
  end)

  it("to free an array that it uses, also from a loop inside it", function()
    local x, other = lm.ones { 2 }, lm.ones { 2 }
    refused(function() (x + 1):free() end, "free: ", "cannot be freed inside a recording")
    refused(function()
      lm.loop(function() return lm.any(x) end)
      x:free()
    end, "free: ")
    refused(function()
      lm.sum(x)
      lm.loop(function() x:free() end)
    end, "free: ")
    lm.record(function() other:free() end)
    assert.equal(2, lm.sum(x))
  end)

  it("to rebind an array variable, and restores it", function()
    local x = lm.ones { 2 }
    local function update() x = x + 1 end
    refused(function() x = x + 1 end, "record: the array variable 'x' cannot be rebound", "in place")
    refused(function() update() end, "'x' cannot be rebound")
    assert.same({ 1, 1 }, x:totable())
    local globals = { y = x }
    refused(setfenv(assert(loadstring "y = y * 2"), globals), "'y' cannot be rebound")
    assert.is_true(rawequal(x, globals.y))
  end)

  it("to rebind a field whose array it uses, but not one that only collects a result", function()
    local x = lm.ones { 2 }
    local state, list = { x = x, S = lm.sparse.eye(2), y = lm.zeros { 2 } }, { x }
    refused(function() state.x = state.x + 1 end, "'x' cannot be rebound")
    refused(function() state.S = state.S * 2 end, "'S' cannot be rebound")
    refused(function() list[1] = list[1] + 1 end, "'1' cannot be rebound")
    assert.is_true(rawequal(x, state.x) and rawequal(x, list[1]))
    lm.record(function() state.y = state.x * 3 end)()
    assert.same({ 3, 3 }, state.y:totable())
  end)

  it("work on two devices", function()
    if not checks.on_gpu then
      return pending "needs two devices"
    end
    local x, on_host = lm.ones { 2 }, lm.ones({ 2 }, { device = "cpu" })
    refused(function() return x + 1, on_host + 1 end, "work on cpu cannot be done inside a recording on cuda")
    refused(function() return on_host:to(x.device) end, "to: an array cannot move to another device inside")
    assert.same({ 2, 2 }, lm.record(function() return on_host + 1 end)():totable())
  end)

  it("bad arguments", function()
    refused(nil, "record: fn must be a function, not nil")
    raises(function() lm.record(print, 1) end, "record: takes only fn")
    raises(function() lm.record(function() end)(1) end, "replay: a recording takes no arguments")
    local function nest() lm.record(nest) end
    refused(nest, "record: recordings nest at most 32 deep")
  end)
end)

describe("an error inside a recording", function()
  it("passes through nested scopes unchanged, and nothing runs", function()
    local x, thrown = lm.zeros {}, {}
    local ok, caught = pcall(lm.record, function()
      x:fill(1)
      lm.loop(function()
        x:fill(2)
        lm.pointer_mode("host", error, thrown)
      end)
    end)
    assert.is_true(not ok and caught == thrown and not lm.is_recording())
    assert.equal(0, x:item())
  end)

  it("may be caught there, and the recording goes on", function()
    local x = lm.zeros {}
    lm.record(function()
      x:fill(1)
      assert.is_false(pcall(lm.loop, function() return x:fill(50):item() end))
      x:assign(x + 1)
    end)()
    assert.equal(2, x:item())
  end)
end)
