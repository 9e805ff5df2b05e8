local lm = require "lumat"
local checks = require "spec.support.checks"

local function on_device(fn, ...) return lm.pointer_mode("device", fn, ...) end
local function fail() error("on purpose", 0) end

describe("a pointer-mode scope", function()
  it("is host by default, and passes arguments and results through, nils included", function()
    assert.equal("host", lm.pointer_mode())
    local function pack(...) return { n = select("#", ...), ... } end
    local results = pack(on_device(function(...) return lm.pointer_mode(), ... end, 1, nil, 3, nil))
    assert.same({ n = 5, "device", 1, nil, 3 }, results)
    assert.equal(0, select("#", on_device(function() end)))
  end)

  it("nests, and is restored however the inner one is left", function()
    on_device(function()
      assert.equal("host", lm.pointer_mode("host", lm.pointer_mode))
      assert.equal("device", lm.pointer_mode())
      assert.is_false(pcall(lm.pointer_mode, "host", fail))
      assert.equal("device", lm.pointer_mode())
    end)
    assert.equal("host", lm.pointer_mode())
  end)

  it("passes an error on unchanged, and leaves host mode working", function()
    local problem = {}
    assert.equal(problem, select(2, pcall(on_device, error, problem)))
    assert.equal("on purpose", select(2, pcall(on_device, fail)))
    checks.raises(function() on_device(lm.sum, "A") end, "pointer_mode_spec.lua:", "sum: A must be an array")
    assert.equal(3, lm.array { 1, 2 }:sum())
  end)

  it("belongs to its coroutine across yields", function()
    local x = lm.array { 1, 2 }
    local worker = coroutine.wrap(function()
      on_device(function()
        coroutine.yield(x:sum())
        coroutine.yield(x:sum())
      end)
      return x:sum()
    end)
    assert.is_true(lm.is_array(worker()))
    assert.equal(3, x:sum())
    assert.is_true(lm.is_array(lm.pointer_mode("host", worker)))
    assert.equal(3, on_device(worker))
  end)

  it("does not reach into a new coroutine, or out of a dead or abandoned one", function()
    assert.equal("host", on_device(coroutine.wrap(lm.pointer_mode)))
    assert.is_false(coroutine.resume(coroutine.create(on_device), fail))
    assert.is_true(coroutine.resume(coroutine.create(on_device), coroutine.yield))
    assert.equal("host", lm.pointer_mode())
  end)

  it("refuses an unknown mode or a missing function", function()
    checks.raises(function() lm.pointer_mode("gpu", fail) end, "pointer_mode_spec.lua:", "'host' or 'device'")
    checks.raises(function() lm.pointer_mode "device" end, "pointer_mode: fn must be a function, not nil")
    assert.equal("host", lm.pointer_mode())
  end)
end)

describe("a result that is one number", function()
  local calls = {
    { "sum", 7 }, { "max", 4 }, { "argmax", 2 }, { "norm", 5 }, { "any", true },
    { "dot", 25, true }, { "allclose", true, true },
  }

  it("is a Lua value after exactly one wait in host mode", function()
    local x = lm.array { 3, 4 }
    for _, call in ipairs(calls) do
      assert.equal(1, checks.counted("waits", function()
        assert.equal(call[2], lm[call[1]](x, call[3] and x))
      end))
    end
  end)

  it("is a 0-d array after one launch and no wait in device mode", function()
    local x = lm.array { 3, 4 }
    for _, call in ipairs(calls) do
      local before = lm.stats()
      local result = on_device(lm[call[1]], x, call[3] and x)
      assert.same({ before.waits, before.launches + 1 }, { lm.stats().waits, lm.stats().launches })
      assert.same({ 0, x.device, call[2] }, { result.ndim, result.device, result:item() })
    end
  end)

  it("feeds later steps with no wait, mixed with Lua numbers", function()
    local r, p = lm.array { 1, 2 }, lm.array { 2, 4 }
    local x
    assert.equal(0, checks.counted("waits", function()
      x = on_device(function()
        local alpha = lm.dot(r, r) / lm.dot(r, p)
        return 2 * r + alpha * p * r:at(2)
      end)
    end))
    assert.same({ 4, 8 }, x:totable())
    assert.same({ 7, 14 }, (on_device(lm.sum, r) * r + x):totable())
  end)

  it("is the only kind that waits in host mode", function()
    local A = lm.ones { 2, 2 }
    assert.equal(0, checks.counted("waits", function()
      assert.is_true(lm.is_array(A:sum { axis = 1 }) and lm.is_array(A:sum { keepdims = true }))
    end))
  end)
end)

describe("device mode", function()
  it("solves with no wait and stays on", function()
    local A, b = lm.array { { 2, 0 }, { 1, 4 } }, lm.array { 2, 5 }
    on_device(function()
      local x
      assert.equal(0, checks.counted("waits", function() x = lm.solve(A, b) end))
      assert.same({ 1, 1 }, x:totable())
      assert.equal("device", lm.pointer_mode())
    end)
  end)

  it("leaves a failed member to the next wait, which names the call once", function()
    local A, b = lm.array { { { 2, 0 }, { 0, 2 } }, { { 1, 2 }, { 2, 4 } } }, lm.ones { 2, 2 }
    checks.raises(function() lm.solve(A, b) end, "solve: member 2 is singular")
    assert.equal(0, checks.counted("waits", function() on_device(lm.solve, A, b) end))
    local message = checks.raises(function() b:sum() end, "pointer_mode_spec.lua:", "solve: member 2 is singular")
    assert.is_nil(message:find("sum:", 1, true))
    assert.equal(4, b:sum())
  end)

  it("raises the first of several faults at the next wait, also inside the scope", function()
    local x, bad = lm.array { 1, 2 }, lm.array({ 1, 3 }, { dtype = "i64" })
    on_device(function()
      lm.take(x, bad)
      lm.solve(lm.zeros { 2, 2 }, x)
      local total = x:sum()
      checks.raises(lm.sync, "take: entry 2 of the indices is out of range")
      assert.same({ 3, "device" }, { total:item(), lm.pointer_mode() })
    end)
  end)
end)
