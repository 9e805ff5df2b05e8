-- Members that a card gives a block each: sizes around the edges of its panels and warps.
local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"
local tuning = require "spec.support.tuning"

describe("members of middle size", function()
  tuning.as_long_batches()

  for place, n in ipairs { 129, 144, 161, 255, 256, 135, 192, 137, 200 } do
    local dtype, count = lu.types[place % 4 + 1], n < 150 and 5 or 2
    local label = ("%s, n = %d%s"):format(dtype, n, n == 129 and " #sanitize" or "")

    it("are factored and solved in either order: " .. label, function()
      local A, B = cholesky.definite(dtype, count, n), lu.random(dtype, count, n, place % 3 + 1)
      local given = cholesky.masked(A, true, "imaginary"):array():copy { order = place > 4 and "F" or "C" }
      local L = lm.cholesky(given)
      cholesky.assert_factors(A, L)
      lu.assert_solves(A:under "T", B, lm.solve(given, B:array(), { assume = "spd", trans = "T" }))
      lu.assert_solves(A, B, lm.cholesky_solve(L, B:array()))
    end)

    it("are substituted from either end: " .. label, function()
      local unit = place % 3 == 0
      local T, B = cholesky.triangles(dtype, count, n, true, unit), lu.random(dtype, count, n, 2)
      local given = cholesky.masked(T, true, unit and "all" or nil):array()
      for _, trans in ipairs { "N", "T", "C" } do
        local X = B:array()
        lm.solve_triangular(given, X, { lower = true, unit = unit, trans = trans, out = X })
        lu.assert_solves(T:under(trans), B, X)
      end
    end)
  end

  it("take more right-hand sides than a block would #sanitize", function()
    local A, B = cholesky.definite("f64", 2, 130), lu.random("f64", 2, 130, 5)
    lu.assert_solves(A, B, lm.solve(A:array(), B:array(), { assume = "spd" }))
  end)

  it("have any strides, and may be overwritten", function()
    local A, B = cholesky.definite("c64", 3, 131), lu.random("c64", 3, 131, 2)
    local given = lm.zeros({ 3, 262, 132 }, { dtype = "c64" }):slice({}, { -1, 1, -2 }, { 2, -1 }):assign(A:array())
    lu.assert_solves(A, B, lm.solve(given, B:array():copy { order = "F" }, { assume = "spd" }))
    cholesky.assert_factors(A, lm.cholesky(given, { out = given }))
  end)

  it("are factored one at a time beyond a block's size", function()
    local A = cholesky.definite("f32", 1, 258)
    cholesky.assert_factors(A, lm.cholesky(A:array()))
  end)

  it("name the first zero on the diagonal from either end", function()
    local T, b, info = lm.eye(140):unsqueeze(1):copy(), lm.ones { 1, 140 }, lu.new_info { 1 }
    T:set(1, 37, 37, 0)
    T:set(1, 139, 139, 0)
    for _, lower in ipairs { true, false } do
      assert.is_true(lm.isnan(lm.solve_triangular(T, b, { lower = lower, info = info })):all())
      assert.equal(37, info[1])
    end
  end)

  it("fail on their own in a batch that is longer than a card holds at once", function()
    local count, n, like = 1200, 129, { dtype = "f32" }
    local k = lm.range(1, count):astype("f32"):reshape { count, 1, 1 }
    local A, info = k * k * lm.eye(n, like), lu.new_info { count }
    A:set(2, n, n, -1)
    local x = lm.solve(A, lm.ones({ count, n }, like), { assume = "spd", info = info })
    assert.same({ n, n }, { info:sum(), info[2] })
    assert.equal((count - 1) * n, lm.abs(x * (k * k):squeeze(3) - 1):lt(1e-6):sum())
  end)
end)
