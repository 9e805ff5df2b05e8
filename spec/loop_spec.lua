local lm = require "lumat"
local checks = require "spec.support.checks"
local internal = require("lumat.core").internal

local raises, counted = checks.raises, checks.counted

-- A body that counts up to `last`, and its counter.
local function counting(last)
  local count = lm.zeros {}
  return function() return lm.lt(count:assign(count + 1), last) end, count
end

describe("lm.loop", function()
  it("repeats while the result is true, as one launch and one wait #sanitize #while", function()
    local body, count = counting(100)
    local before = lm.stats()
    assert.same({ 100, true }, { lm.loop(body) })
    local after = lm.stats()
    assert.same({ 1, 1, 100 }, { after.launches - before.launches, after.waits - before.waits, count:item() })
  end)

  it("runs once before it tests", function()
    assert.same({ 1, true }, { lm.loop((counting(-5))) })
  end)

  it("stops at max", function()
    for max, expected in pairs {
      [0] = { 0, false }, [1] = { 1, false }, [4] = { 4, false }, [5] = { 5, true }, [math.huge] = { 5, true },
    } do
      local body, count = counting(5)
      assert.same(expected, { lm.loop(body, { max = max }) })
      assert.equal(expected[1], count:item())
    end
  end)

  it("reads a max on the device when the loop starts", function()
    local max, body = lm.array(3, { dtype = "i32" }), counting(1e9)
    local step = lm.record(function() return lm.loop(body, { max = max }) end)
    assert.equal(3, step():item())
    max:fill(7)
    assert.equal(7, step():item())
    assert.same({ 7, false }, { lm.loop(body, { max = max }) })
  end)

  it("gives 0-d arrays in device mode, with no wait", function()
    local body, rounds, finished = counting(9), nil, nil
    assert.equal(0, counted("waits", function() rounds, finished = lm.pointer_mode("device", lm.loop, body) end))
    assert.same({ "i64", 9, "bool", true }, { rounds.dtype, rounds:item(), finished.dtype, finished:item() })
  end)

  it("takes a number's truth, and a condition that the body does not compute", function()
    local left, flags = lm.array(4), lm.array { true, false }
    assert.same({ 4, true }, { lm.loop(function() return left:assign(left - 1) end) })
    assert.same({ 6, false }, { lm.loop(function() return flags:at(1) end, { max = 6 }) })
    assert.same({ 1, true }, { lm.loop(function() return flags:at(2) end) })
  end)

  it("nests in loops and recordings #sanitize #while", function()
    local i, j, total = lm.zeros {}, lm.zeros {}, lm.zeros {}
    local add = lm.record(function() total:assign(total + j) end)
    local step = lm.record(function()
      i:fill(0)
      return lm.loop(function()
        i:assign(i + 1)
        j:fill(0)
        local rounds = lm.loop(function()
          j:assign(j + 1)
          add()
          return lm.lt(j, i)
        end)
        return lm.lt(rounds, 5)
      end)
    end)
    for replay = 1, 2 do
      local rounds, finished = step()
      assert.same({ 5, true, 35 * replay }, { rounds:item(), finished:item(), total:item() })
    end
    lm.record(function() step() step() end)()
    assert.equal(140, total:item())
  end)

  it("may end with a loop whose result is its condition", function()
    local body, count = counting(4)
    assert.same({ 3, false }, { lm.loop(function() return (select(2, lm.loop(body))) end, { max = 3 }) })
    assert.equal(6, count:item())
  end)

  it("needs no more memory for more rounds", function()
    local function peak(rounds)
      local x = lm.ones { 1000 }
      return checks.peak_bytes(function()
        lm.loop(function() return lm.gt(lm.sum(x:assign(x * 2 - x)), 0) end, { max = rounds })
      end)
    end
    assert.equal(peak(2), peak(2000))
  end)

  it("draws new random numbers in each round, and other ones afterwards", function()
    local function sum_of(repeated)
      local total = lm.zeros { 4 }
      lm.seed(5)
      repeated(function() return lm.lt(lm.max(total:assign(total + lm.random { 4 })), 100) end)
      return { total:totable(), lm.random { 4 }:totable() }
    end
    assert.same(sum_of(function(body) body() body() body() end), sum_of(function(body) lm.loop(body, { max = 3 }) end))
  end)

  it("raises the first round's fault, counted once", function()
    local x, places = lm.ones { 3 }, lm.array({ 1, 1 }, { dtype = "i64" })
    local function body()
      lm.take(x, places)
      return lm.lt(lm.max(places:assign(places + lm.range(0, 1))), 9)
    end
    raises(function() lm.loop(body) end, "take: entry 2 of the indices is out of range; 1 bad index")
    assert.equal(3, lm.sum(x))
  end)

  it("stops at an interrupt, at every depth, and then works again", function()
    local body = counting(math.huge)
    local step = lm.record(function()
      lm.loop(function() return lm.lnot((select(2, lm.loop(body)))) end)
    end)
    raises(function()
      internal.interrupt()
      step()
    end, "replay: interrupted")
    assert.same({ 5000, false }, { lm.loop(body, { max = 5000 }) })
  end)

  it("refuses bad results and options", function()
    local x = lm.ones { 2 }
    local function refused(fn, options, text)
      raises(function() lm.loop(fn, options) end, "loop_spec.lua:", "loop: ", text)
    end
    refused(function() return true end, nil, "not a Lua boolean")
    raises(function() lm.loop(function() return x:max() > 0 end) end, "loop_spec.lua:", "use lt, le, gt or ge")
    refused(function() end, nil, "fn must return a 0-d array, not nil")
    refused(function() return 1 end, nil, "not a number")
    refused(function() return lm.gt(x, 0) end, nil, "not one of shape (2); lm.any")
    refused(function() x = x / 2 return lm.any(x) end, nil, "'x' cannot be rebound")
    refused(3, nil, "fn must be a function")
    refused(print, { max = -1 }, "max must be 0 or more")
    refused(print, { max = 1.5 }, "max must be")
    refused(print, { max = lm.ones {} }, "max must be a whole number or a 0-d array of integers")
    refused(print, { most = 1 }, "most")
  end)
end)

describe("lm.loop with fallback", function()
  local function waiting()
    local count = lm.zeros {}
    return function() return lm.array(count:assign(count + 1):item() < 4) end
  end

  it("runs a body that must wait eagerly", function()
    assert.same({ 4, true }, { lm.loop(waiting(), { fallback = true }) })
    assert.same({ 2, false }, { lm.loop(waiting(), { fallback = true, max = 2 }) })
    local rounds, finished = lm.pointer_mode("device", lm.loop, waiting(), { fallback = true })
    assert.same({ "i64", 4, "bool", true }, { rounds.dtype, rounds:item(), finished.dtype, finished:item() })
  end)

  it("forgets the arrays that the refused recording made, which hold nothing", function()
    local cached, state, total = nil, {}, 0
    lm.loop(function()
      cached, state.cached = cached or lm.full({}, 5), state.cached or lm.full({}, 7)
      total = total + cached * state.cached
      return lm.array(total:item() < 100)
    end, { fallback = true, max = 9 })
    assert.equal(105, total:item())
  end)

  it("still records what it can", function()
    local body = counting(50)
    assert.equal(1, counted("launches", function() lm.loop(body, { fallback = true }) end))
  end)

  it("raises other errors, and any inside a recording", function()
    local calls = 0
    raises(function()
      lm.loop(function() calls = calls + 1 error "mine" end, { fallback = true })
    end, "mine")
    assert.equal(1, calls)
    local body = waiting()
    raises(function() lm.record(function() lm.loop(body, { fallback = true }) end) end, "item: it must wait")
  end)
end)
