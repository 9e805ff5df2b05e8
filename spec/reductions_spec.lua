local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"
local system = require "spec.support.system"

local NAN, INF = 0 / 0, math.huge

local function is_nan(value) return value ~= value end
local function f32(values) return lm.array(values, { dtype = "f32" }) end

describe("reductions", function()
  it("give Lua values for a whole array, as functions and as methods", function()
    local A = lm.array { { 1, 2, 3 }, { 4, 5, -6 } }
    assert.same({ 9, 1.5, -720 }, { A:sum(), A:mean(), A:prod() })
    assert.same({ -6, 5, 6, 5 }, { A:min(), A:max(), A:argmin(), A:argmax() })
    assert.same({ true, true, 6, 9 }, { lm.any(A), lm.all(A), lm.trace(A), lm.sum(A) })
    local entries = A:reshape { 6 }
    assert.same({ math.sqrt(91), 21, 6 }, { A:norm(), entries:norm { ord = 1 }, entries:norm { ord = INF } })
  end)

  it("take one axis, a list or none, and keep them if asked", function()
    local A = lm.array(nested.counting { 2, 2, 2 })
    assert.same({ { 3, 7 }, { 11, 15 } }, A:sum { axis = -1 }:totable())
    assert.same({ 14, 22 }, A:sum { axis = { 3, 1 } }:totable())
    assert.same({ { { 14 }, { 22 } } }, A:sum { axis = { 1, -1 }, keepdims = true }:totable())
    assert.same({ { { 36 } } }, A:sum { keepdims = true }:totable())
    assert.same(A:totable(), A:sum { axis = {} }:totable())
    assert.equal(3, A[1][1]:sum { axis = 1 })
  end)

  it("accept 0-d arrays", function()
    local x = lm.array { -3 }:at(1)
    assert.same({ -3, -3, 1, 3 }, { x:sum(), x:max(), x:argmin(), x:norm() })
  end)

  it("give the identity for no elements, where there is one", function()
    local empty = lm.zeros { 0, 3 }
    assert.same({ 0, 1, false, true }, { empty:sum(), empty:prod(), empty:any(), empty:all() })
    local largest = empty:reshape({ 0 }):norm { ord = INF }
    assert.same({ 0, 0, 0, true }, { empty:norm(), largest, empty:trace(), empty:allclose(1) })
    assert.is_true(is_nan(empty:mean()))
    assert.same({ 0, 0, 0 }, empty:sum { axis = 1 }:totable())
    assert.same({ 0 }, empty:max { axis = 2 }.shape)
    assert.equal(0, lm.dot(lm.zeros { 0 }, lm.zeros { 0 }))
    for _, name in ipairs { "min", "max", "argmin", "argmax" } do
      checks.raises(function() lm[name](empty) end, name .. ": A has shape (0, 3), but needs elements along axis 1")
    end
  end)

  it("pass NaN on in min and max, and point to the first one", function()
    local x = lm.zeros { 70000 }
    x[7], x[8], x[30001], x[69999] = INF, -INF, NAN, NAN
    assert.is_true(is_nan(x:min()) and is_nan(x:max()) and is_nan(x:norm()) and is_nan(x:norm { ord = INF }))
    assert.same({ 30001, 30001 }, { x:argmin(), x:argmax() })
    assert.is_true(lm.array { 0, NAN }:any())
  end)

  it("point to the first of equal extremes, infinite ones too", function()
    assert.same({ 1, 1 }, { lm.full({ 70000 }, -INF):argmax(), lm.full({ 70000 }, INF):argmin() })
    local x = lm.zeros { 70000 }
    x[514], x[1025], x[70000] = 1, 1, 1
    assert.same({ 514, 1 }, { x:argmax(), x:slice { -1, 1, -1 }:argmax() })
    assert.equal(2, lm.array { { 0, 9 }, { 9, 0 } }.T:argmax())
  end)

  it("keep all 64 bits of integers, and wrap around beyond them", function()
    local exact = require("lumat.core").internal.exact_table
    local x = lm.array({ 2 ^ 62, 1, 2, 0 }, { dtype = "i64" })
    assert.same({ "4611686018427387907" }, exact(x:sum { keepdims = true }))
    assert.equal(-2 ^ 63, lm.full({ 2 }, 2 ^ 62, { dtype = "i64" }):sum())
    assert.equal(-2 ^ 63, lm.full({ 2 }, -2 ^ 63, { dtype = "i64" }):max())
    assert.equal(255000, lm.full({ 1000 }, 255, { dtype = "u8" }):sum())
  end)

  it("sum the diagonal of each matrix in trace", function()
    local A = lm.array(nested.counting { 2, 2, 3 })
    assert.same({ { 6, 18 }, { 6, 18 } }, { A:trace():totable(), A.T:trace():totable() })
  end)
end)

describe("accuracy", function()
  it("sums half types in f32", function()
    for _, dtype in ipairs { "f16", "bf16" } do
      local x = lm.array({ 40000, 40000, -40000, -40000 }, { dtype = dtype })
      assert.equal(0, x:sum())
      assert.same({ 0, 0 }, x:expand { 2, 4 }:copy():sum { axis = 2 }:totable())
      assert.same({ 0, 0 }, x:unsqueeze(2):expand { 4, 2 }:copy():sum { axis = 1 }:totable())
      assert.equal(8192, lm.ones({ 8192 }, { dtype = dtype }):sum())
    end
  end)

  it("keeps long sums within a few roundings along every axis", function()
    local tenth = f32 { 0.1 }[1]
    for _, case in ipairs { { { 2 ^ 22 }, 1 }, { { 2 ^ 17, 32 }, 1 }, { { 2 ^ 20, 3 }, 1 }, { { 3, 2 ^ 20 }, 2 } } do
      local shape, axis = case[1], case[2]
      local means = lm.full(shape, tenth, { dtype = "f32" }):mean { axis = axis, keepdims = true }
      for _, mean in ipairs(nested.values(means)) do
        assert.near(1, mean / tenth, 16 * 2 ^ -23)
      end
    end
  end)

  it("neither overflows nor underflows in norm", function()
    for _, case in ipairs { { "f64", 200 }, { "c128", 300 }, { "f32", 25 }, { "c64", 36 } } do
      local dtype, eps = case[1], lm.dtype(case[1]).eps
      for exponent = -case[2], case[2], case[2] / 25 do
        local scale = 10 ^ exponent
        local last = dtype:sub(1, 1) == "c" and lm.complex(0, 12 * scale) or 12 * scale
        assert.near(13, lm.array({ 3 * scale, -4 * scale, 0, last }, { dtype = dtype }):norm() / scale, 52 * eps)
      end
    end
  end)

  it("joins the squares of large, middling and small elements in norm", function()
    for _, edge in ipairs { 2 ^ 450, 2 ^ -450 } do
      assert.equal(1.25 * edge, lm.array { 0.75 * edge, edge }:norm())
    end
    for _, edge in ipairs { 2 ^ 30, 2 ^ -60 } do
      assert.equal(1.25 * edge, f32 { 0.75 * edge, edge, 0, 0 }:norm())
    end
    assert.same({ 1e300, 5e-324, INF }, { lm.array { 1e-300, 1e300 }:norm(), lm.array { 5e-324, 0 }:norm(),
      lm.array { 1, -INF }:norm() })
    assert.is_true(is_nan(lm.array { lm.complex(1e300, 0), lm.complex(0, NAN) }:norm()))
  end)

  it("gives the same bits on every run", function()
    local A = lm.random({ 700, 900 }, { dtype = "f32", seed = 5 })
    local function results()
      return { A:sum(), A:sum { axis = 1 }:totable(), A:sum { axis = 2 }:totable(), A:norm() }
    end
    local first = results()
    for _ = 1, 10 do
      assert.same(first, results())
    end
  end)

  it("gives the same bits for any number of CPU threads", function()
    local folder = system.folder()
    finally(function() folder:remove() end)
    local script = folder:write("sums.lua", [[
      local lm = require "lumat"
      local A = lm.random({ 1700, 900 }, { dtype = "f32", seed = 6 })
      for _, result in ipairs { A:sum { axis = 1 }, A:sum { axis = 2 }, A:cumsum(), A:cumsum { axis = 1 } } do
        print(("%a"):format(result:astype "f64":sum()))
      end
      print(("%a %a %a"):format(A:sum(), A:norm(), A:dot(A, { axis = { 1, 2 } })))
    ]])
    local outputs = {}
    for i, threads in ipairs { 1, 2, 7 } do
      local run = folder:shell(("OMP_NUM_THREADS=%d %s"):format(threads, system.lumat("--device", "cpu", script)))
      assert.equal(0, run.status, run.errors)
      outputs[i] = run.output
    end
    assert.same({ outputs[1], outputs[1], outputs[1] }, outputs)
  end)
end)

describe("dot", function()
  it("conjugates x and promotes", function()
    local z = lm.dot(lm.array { lm.complex(1, 2), 3 }, f32 { 5, 7 })
    assert.same({ 26, -10 }, { z.re, z.im })
    local counts = lm.array({ 1, 2 }, { dtype = "i32" })
    assert.equal("f64", lm.dot(counts, f32 { 5, 7 }, { keepdims = true }).dtype)
  end)

  it("broadcasts the other axes", function()
    local A = lm.array { { 1, 2 }, { 3, 4 }, { 5, 6 } }
    assert.same({ 21, 43, 65 }, A:dot(lm.array { 1, 10 }, { axis = -1 }):totable())
    assert.same({ 35, 56 }, A:dot(A, { axis = 1 }):totable())
  end)
end)

describe("allclose", function()
  it("allows atol plus rtol times the size of y", function()
    local x, y = lm.array { 1, 100 }, lm.array { 1, 110 }
    assert.same({ false, true }, { x:allclose(y), x:allclose(x * (1 + 5e-6)) })
    assert.same({ true, false }, { x:allclose(y, { rtol = 0.095 }), y:allclose(x, { rtol = 0.095 }) })
    assert.same({ true, false }, { x:allclose(y, { rtol = 0, atol = 10 }), x:allclose(y, { rtol = 0, atol = 9.9 }) })
  end)

  it("matches an infinity with itself alone, and NaN only if asked", function()
    local x = lm.array { INF, NAN }
    assert.same({ false, true }, { x:allclose(x), x:allclose(x, { equal_nan = true }) })
    assert.is_false(lm.array { -INF, NAN }:allclose(x, { equal_nan = true }))
    assert.is_false(lm.array { 1, NAN }:allclose(x, { equal_nan = true }))
    assert.is_false(lm.array { INF, 1 }:allclose(x, { equal_nan = true }))
  end)

  it("takes plain numbers in the array's precision", function()
    assert.is_true(f32 { 0.1, 0.1 }:allclose(0.1, { rtol = 0, atol = 0 }))
    assert.same({ true, false }, { lm.allclose(1, 1 + 1e-9), lm.allclose(lm.complex(1, 1), lm.ones { 2 }) })
  end)

  it("broadcasts and converts with no temporary", function()
    local A, row = lm.ones { 1000, 1000 }, lm.ones({ 1000 }, { dtype = "f32" })
    assert.is_true(checks.peak_bytes(function() assert.is_true(A:allclose(row)) end) < 2 ^ 15)
    A:set(1000, 999, 2)
    assert.is_false(A:allclose(row))
  end)
end)

describe("out", function()
  it("is filled through any strides and returned, with no wait", function()
    local A, room = lm.array(nested.counting { 2, 4 }), lm.zeros { 4, 2 }
    local column, cell = room:slice({ 4, 1, -1 }, 2), room:at(1, 1)
    assert.equal(0, checks.counted("waits", function()
      assert.is_true(rawequal(column, A:sum { axis = 1, out = column }))
      assert.is_true(rawequal(cell, A:sum { out = cell }))
    end))
    assert.same({ { 36, 12 }, { 0, 10 }, { 0, 8 }, { 0, 6 } }, room:totable())
  end)

  it("may overlap the operand", function()
    local A = lm.ones { 600, 600 }
    A:sum { axis = 2, out = A[600] }
    assert.same({ 600, 600 }, { A[600]:min(), A[600]:max() })
  end)
end)

describe("bad input", function()
  it("is refused at the caller's line", function()
    local A = lm.ones { 2, 3 }
    checks.raises(function() lm.sum { 1, 2 } end, "reductions_spec.lua:", "sum: A must be an array")
    checks.raises(function() A:sum(1) end, "sum: ", "a table of options")
    checks.raises(function() A:mean { dim = 1 } end, "mean: unknown option 'dim'")
    checks.raises(function() A:sum { axis = 3 } end, "sum: axis 3 is out of range")
    checks.raises(function() A:sum { axis = { 1, 0 } } end, "sum: axis 0 is out of range")
    checks.raises(function() A:sum { axis = 1.5 } end, "sum: axis must be a whole number")
    checks.raises(function() A:sum { axis = { 2, -1 } } end, "sum: axis 2 is listed twice")
    checks.raises(function() A:sum { axis = { first = 1 } } end, "sum: axis must be an axis or a list")
    checks.raises(function() A:sum { keepdims = 1 } end, "sum: keepdims must be true or false")
    checks.raises(function() A:norm { ord = "fro" } end, "norm: ord must be 1, 2 or math.huge, not 'fro'")
    checks.raises(function() A:norm { ord = 1 } end, "norm: ord needs a vector or one axis")
    checks.raises(function() A:norm { ord = 2, axis = { 1, 2 } } end, "norm: ord needs a vector or one axis")
    checks.raises(function() A[1]:trace() end, "trace: A has shape (3), but needs at least 2 axes")
    checks.raises(function() A:allclose(A, { rtol = -1 }) end, "allclose: rtol must be finite and at least 0")
    checks.raises(function() A:allclose "A" end, "allclose: y must be an array or a number")
    A:free()
    checks.raises(function() lm.max(A) end, "max: A ", "freed")
  end)

  it("includes shapes that do not fit together", function()
    local A = lm.ones { 2, 3 }
    checks.raises(function() A:dot(A) end, "dot: x has shape (2, 3)", "must be vectors unless axis is set")
    checks.raises(function() A[1]:dot(lm.ones { 2 }) end, "dot: x has shape (3) and y has shape (2)")
    checks.raises(function() A[1]:dot(lm.ones { 1 }) end, "dot: ", "differ along axis 1")
    checks.raises(function() A:allclose(A.T) end, "allclose: x has shape (2, 3) and y has shape (3, 2)")
    if checks.on_gpu then
      checks.raises(function() A:allclose(A:to "cpu") end, "allclose: y is on cpu")
    end
  end)

  it("leaves a wrong out as it was", function()
    local A, out = lm.ones { 2, 3 }, lm.zeros { 2 }
    checks.raises(function() A:sum { axis = 1, out = out } end, "sum: out has shape (2), but needs (3)")
    checks.raises(function() A:argmax { axis = 2, out = out } end, "argmax: out has type f64, but needs i64")
    checks.raises(function() A:sum { axis = 2, out = out:at(1):expand { 2 } } end, "out is an expanded view")
    assert.same({ 0, 0 }, out:totable())
  end)
end)

describe("more than 2^31 elements #large", function()
  it("are all counted and all reached", function()
    local count = 2 ^ 31 + 2 ^ 12
    local x = lm.ones({ count }, { dtype = "i8" })
    x[count - 1] = 3
    assert.same({ count + 2, count - 1 }, { x:sum(), x:argmax() })
    local A = x:reshape { count / 2 ^ 12, 2 ^ 12 }
    assert.same({ 2 ^ 12 + 2, #A + 2 }, { A:sum { axis = 2 }[#A], A:sum { axis = 1 }[2 ^ 12 - 1] })
    assert.equal(3, x:reshape { count / 64, 64 }:max { axis = 2 }[count / 64])
    x:free()
  end)
end)
