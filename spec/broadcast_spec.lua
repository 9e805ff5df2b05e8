local checks = require "spec.support.checks"
local lm = require "lumat"

describe("lm.broadcast", function()
  it("runs a function as one launch, with no wait and no temporary", function()
    local a, b, c, result = lm.full(1000, 2), lm.full(1000, 3), lm.zeros(1000), nil
    local function run()
      result = lm.broadcast(function(x, y, z) return x * y + lm.exp(-z) * 2 end, a, b, c)
    end
    assert.equal(8000, checks.peak_bytes(run))
    assert.equal(1, checks.counted("launches", run))
    assert.equal(0, checks.counted("waits", run))
    assert.equal(8, result[1000])
  end)

  it("traces at each call, and compiles nothing for a new number", function()
    local x, shift = lm.array { 1, 2, 3 }, 1
    local function f(v, power) return v ^ power + shift end
    assert.same({ 2, 5, 10 }, lm.broadcast(f, x, 2):totable())
    shift = 0.5
    assert.equal(0, checks.counted("compiles", function()
      assert.same({ 1.5, 8.5, 27.5 }, lm.broadcast(f, x, 3):totable())
      assert.near(2 ^ 2.5 + 0.5, lm.broadcast(f, x, 2.5)[2], 1e-14)
    end))
  end)

  it("passes numbers as they are, and 0-d arrays as traced values", function()
    local x = lm.array { 1, 2 }
    assert.same({ 6, 12 }, lm.broadcast(function(v, k, s) return k > 0 and v * k * s end, x, 3, x:at(2)):totable())
    assert.same({ 5, true }, { lm.broadcast(function(a, b) return a + b, lm.lt(a, b) end, 2, 3) })
  end)

  it("returns several values, constants and its own arguments, in the shape of all operands #sanitize", function()
    local x, y = lm.array({ 1, 2 }, { dtype = "i32" }), lm.array { { 0 }, { 0 } }
    local same, constant, flag, mask = lm.broadcast(function(v) return v, 7, true, v:gt(1) end, x, y)
    assert.same({ "i32", "f64", "bool" }, { same.dtype, constant.dtype, flag.dtype })
    assert.same({ { 1, 2 }, { 1, 2 } }, same:totable())
    assert.same({ { 7, 7 }, { 7, 7 } }, constant:totable())
    assert.same({ { false, true }, { false, true } }, mask:totable())
    same:fill(0)
    assert.same({ 1, 2 }, x:totable())
  end)

  it("reads arrays that the function captures or makes", function()
    local x, column = lm.array { 1, 2 }, lm.array { { 10 }, { 20 } }
    local result = lm.broadcast(function(v)
      local sum = column + v + column * 2
      collectgarbage()
      return sum
    end, x)
    assert.same({ { 31, 32 }, { 61, 62 } }, result:totable())
    assert.same({ { 10, 10 }, { 20, 20 } }, lm.broadcast(function() return column end, x):totable())
  end)

  it("gives traced values the elementwise methods, astype, dtype, re and im", function()
    local result = lm.broadcast(function(z)
      assert.same({ "c128", "f64" }, { z.dtype, z.re.dtype })
      return (z:abs() + z.re / z.im):astype "i32"
    end, lm.array { lm.complex(3, 4) })
    assert.same({ "i32", 5 }, { result.dtype, result[1] })
  end)

  it("fuses a broadcast of traced values into the outer one", function()
    local x, result = lm.array { 1, 2 }, nil
    local function twice(v)
      return lm.broadcast(function(w) return 2 * w end, v)
    end
    assert.equal(1, checks.counted("launches", function()
      result = lm.broadcast(function(v) return twice(v) + 1 end, x)
    end))
    assert.same({ 3, 5 }, result:totable())
  end)

  it("writes a list of outs, which may be its inputs or parts of one array", function()
    local x, y, P = lm.range(1, 64), lm.range(-1, -64, -1), lm.zeros({ 64, 2 }, { dtype = "i64" })
    local function swap(a, b) return b, a end
    assert.equal(0, checks.peak_bytes(function() lm.broadcast(swap, x, y, { out = { x, y } }) end))
    assert.same({ -64, 64 }, { x[64], y[64] })
    lm.broadcast(swap, x, y, { out = { P.T[1], P.T[2] } })
    assert.same({ 64, -64 }, P[64]:totable())
    assert.equal(9, lm.broadcast(function() return 9 end, { out = x })[64])
  end)

  it("takes as many arrays and results as it states, and a long function", function()
    local arrays = {}
    for i = 1, 33 do
      arrays[i] = lm.full(3000, i, { dtype = "i32" })
    end
    local function f(...)
      local terms, total = {}, 0
      for i = 1, 448 do -- all of them are live at once
        terms[i] = select(i % 32 + 1, ...) + select(1, ...)
      end
      for i = #terms, 1, -1 do
        total = terms[i] + total
      end
      return total, select(26, ...)
    end
    local results = { lm.broadcast(f, unpack(arrays, 1, 32)) }
    assert.same({ 8, 14 * 528 + 448, 32 }, { #results, results[1][3000], results[8][3000] })
    checks.raises(function() lm.broadcast(f, unpack(arrays)) end, "broadcast: ", "more than 32 arrays")
  end)

  it("refuses to go past its limits", function()
    local x = lm.ones(2)
    checks.raises(function()
      lm.broadcast(function(v)
        while true do
          v = v * v
        end
      end, x)
    end, "mul: ", "more than 1024 steps")
    checks.raises(function()
      lm.broadcast(function(v)
        while true do
          v = lm.clip(v, 0, 1)
        end
      end, x)
    end, "clip: ", "more than 512 numbers")
    checks.raises(function() lm.broadcast(function(v) return v, v, v, v, v, v, v, v, v end, x) end, "1 to 8", "not 9")
  end)

  it("explains what a traced value cannot do", function()
    local x = lm.ones(2)
    local function fails(f, ...)
      checks.raises(function() lm.broadcast(f, x, x) end, "broadcast_spec.lua:", ...)
    end
    fails(function(a, b) return a < b end, "lt")
    fails(function(a, b) return a == b end, "eq")
    fails(function(a) return a > 0 end, "gt", "lm.where")
    fails(function(a) return 2 * math.sin(a) end, "lm.sin")
    fails(function(a) return a:sum() end, "one element", "'sum'")
    fails(function(a) return a[1] end, "one element")
    fails(function(a) return lm.sum(a) end, "sum: ", "not a traced value")
    fails(function(a) return lm.exp(a, { out = x }) end, "exp: out cannot be used")
    fails(function(a) return lm.broadcast(function(b) return b + a end, x) end, "outer lm.broadcast")
  end)

  it("refuses a traced value that has escaped, also after an error", function()
    local x, escaped = lm.ones(2), {}
    lm.broadcast(function(v)
      escaped[1] = v
      return v
    end, x)
    checks.raises(function()
      lm.broadcast(function(v)
        escaped[2] = v
        error "stopped"
      end, x)
    end, "stopped")
    collectgarbage()
    for _, v in ipairs(escaped) do
      checks.raises(function() return x + v end, "add: operand 2", "only while its lm.broadcast runs")
      checks.raises(function() lm.broadcast(function() return v end, x) end, "only while")
      checks.raises(function() lm.broadcast(lm.exp, v) end, "only while")
    end
  end)

  it("refuses bad arguments and results, and changes nothing", function()
    local x, out = lm.ones(2), lm.zeros(2)
    local function pair(v) return v, v end
    checks.raises(function() lm.broadcast(x, x) end, "broadcast: f must be a function")
    checks.raises(function() lm.broadcast(pair, x, "1") end, "operand 2 must be an array or a number")
    checks.raises(function() lm.broadcast(pair, x, 1, lm.ones(3)) end, "operand 3 has shape (3)")
    checks.raises(function() lm.broadcast(pair, x, { into = out }) end, "unknown option 'into'")
    checks.raises(function() lm.broadcast(pair, x, { out = out }) end, "f returns 2 values, but out has 1")
    checks.raises(function() lm.broadcast(pair, x, { out = { out, lm.zeros(3) } }) end, "out has shape (3)")
    checks.raises(function() lm.broadcast(function() end, x) end, "f must return")
    checks.raises(function() lm.broadcast(function() return "1" end, x) end, "a result of f must be")
    checks.raises(function()
      lm.broadcast(function(v)
        x:free()
        return v
      end, x, { out = out })
    end, "operand 1 has been freed")
    assert.same({ 0, 0 }, out:totable())
  end)
end)
