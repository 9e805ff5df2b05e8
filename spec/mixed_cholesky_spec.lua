local checks = require "spec.support.checks"
local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"
local mixed = require "spec.support.mixed"

-- Positive definite members, and the same with NaN above their diagonals.
local function definite(dtype, sizes)
  local A, lower = {}, {}
  for place, n in ipairs(sizes) do
    A[place] = cholesky.definite(dtype, 1, n)
    lower[place] = cholesky.masked(A[place], true, "imaginary")
  end
  return A, lower
end

local function assert_factors(sizes, A, list, codes)
  mixed.each(sizes, function(place)
    cholesky.assert_factors(A[place], list[place], codes and { codes[place] })
  end)
end

describe("Cholesky with sizes", function()
  local cases = { { "f32", 32, 67, "#sanitize" }, { "f64", 50, 21 }, { "c128", 7, 67 }, { "c64", 140, 4 } }
  for _, case in ipairs(cases) do
    local dtype, n, count, tag = unpack(case)
    it(("factors and solves the leading part: %s up to %d %s"):format(dtype, n, tag or ""), function()
      local sizes = mixed.sizes(count, n)
      local A, lower = definite(dtype, sizes)
      local b, matrices, options = mixed.random(dtype, sizes, 1), mixed.padded(lower, n, n), { sizes = sizes }
      local L = lm.cholesky(matrices, options)
      assert_factors(sizes, A, mixed.cropped(L, sizes, true))
      local x = n < 40 and lm.solve(matrices, mixed.padded(b, n), { sizes = sizes, assume = "spd" })
        or lm.cholesky_solve(L, mixed.padded(b, n), options)
      mixed.assert_solves(sizes, A, b, mixed.cropped(x, sizes))
    end)
  end

  it("solves with an upper triangle and many columns", function()
    local sizes, U = mixed.sizes(19, 7), {}
    for place, n in ipairs(sizes) do
      U[place] = cholesky.triangles("c64", 1, n, false)
    end
    local B = mixed.random("c64", sizes, 19)
    local X = lm.solve_triangular(mixed.padded(U, 7, 7), mixed.padded(B, 7, 19), { sizes = sizes })
    mixed.assert_solves(sizes, U, B, mixed.cropped(X, sizes))
  end)

  for _, n in ipairs { 3, 100 } do
    it("potrf leaves the other triangle, and potrs solves in place, up to " .. n, function()
      local A, b = lm.full({ 2, n, n }, 7), lm.full({ 2, n }, 12)
      A:slice({}, { 1, 2 }, { 1, 2 }):assign { { 4, 7 }, { 2, 10 } }
      assert.same({ 0, 0 }, lm.lapack.potrf(A, { sizes = { 2, 1 } }):totable())
      assert.same({ { { 2, 7 }, { 1, 3 } }, { { 2, 0 }, { 0, 0 } } }, A:slice({}, { 1, 2 }, { 1, 2 }):totable())
      lm.lapack.potrs(A, b, { sizes = { 0, 1 } })
      assert.same({ 15, 3, 3 }, { A:sum(), b:sum(), b:get(2, 1) })
    end)

    it("names failed members by their place, up to " .. n, function()
      local sizes = { 2, 3, 0, 1, 3 }
      local A, lower = definite("f32", sizes)
      lower[2]:set(1, 3, 3, -1, 0)
      lower[4]:set(1, 1, 1, 0 / 0, 0)
      local matrices, info, codes = mixed.padded(lower, n, n), lu.new_info { 5 }, { 0, 3, 0, -1, 0 }
      checks.raises(function()
        lm.cholesky(matrices, { sizes = sizes })
      end, "cholesky: member 2 is not positive definite (at pivot 3); 2 members failed")
      local L = lm.cholesky(matrices, { sizes = sizes, info = info })
      assert.same(codes, info:totable())
      assert_factors(sizes, A, mixed.cropped(L, sizes, true), codes)
    end)
  end
end)

describe("Cholesky of a list of mixed sizes", function()
  it("factors and solves, with three launches for each class", function()
    local sizes = mixed.sizes(41, 16)
    sizes[7] = 200
    local A, lower = definite("f64", sizes)
    local b, L = mixed.random("f64", sizes, 1), nil
    local matrices = mixed.list(lower)
    assert.equal(3 * 4, checks.counted("launches", function()
      L = lm.cholesky(matrices)
    end))
    assert_factors(sizes, A, L)
    mixed.assert_solves(sizes, A, b, lm.cholesky_solve(L, mixed.list(b, true)))
  end)
end)
