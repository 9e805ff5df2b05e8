-- Few members, which a card shares among blocks: sizes around the edges of their tiles.
local checks = require "spec.support.checks"
local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"

describe("few members of middle size", function()
  for place, n in ipairs { 65, 96, 97, 129, 256, 161 } do
    local dtype, count, columns = lu.types[place % 4 + 1], n < 150 and 7 or 1, n > 128 and 2 or 1
    local label = ("%s, n = %d%s"):format(dtype, n, n == 97 and " #sanitize" or "")

    it("are factored and solved, or get their code: " .. label, function()
      local A, B = cholesky.definite(dtype, count, n), lu.random(dtype, count, n, columns)
      local codes, info = count > 1 and cholesky.spoil(A, -1) or { 0 }, lu.new_info { count }
      local given = cholesky.masked(A, true, "imaginary"):array():copy { order = place % 2 == 0 and "F" or "C" }
      lu.assert_solves(A:under "T", B, lm.solve(given, B:array(), { assume = "spd", trans = "T", info = info }), codes)
      assert.same(codes, info:totable())
      cholesky.assert_factors(A, lm.cholesky(given, { out = given, info = info:fill(7) }), codes)
      assert.same(codes, info:totable())
    end)

    it("are substituted from either end, or get their code: " .. label, function()
      local unit = place % 3 == 2
      local T, B = cholesky.triangles(dtype, count, n, true, unit), lu.random(dtype, count, n, columns)
      local codes, info = unit and lu.no_codes(count) or cholesky.spoil(T, 0), lu.new_info { count }
      local given = cholesky.masked(T, true, unit and "all" or nil):array()
      for _, trans in ipairs { "N", "T", "C" } do
        local X = B:array()
        lm.solve_triangular(given, X, { lower = true, unit = unit, trans = trans, out = X, info = info })
        lu.assert_solves(T:under(trans), B, X, codes)
        assert.same(codes, info:totable())
      end
    end)
  end

  it("keep their other triangle in potrf", function()
    local n = 100
    local A = lm.stack { lm.ones { n, n }, lm.triu(lm.ones { n, n }) + 3 * lm.eye(n) }
    assert.same({ 2, 0 }, lm.lapack.potrf(A):totable())
    assert.same({ n * (n + 1) / 2, 1 }, { lm.isnan(A[1]):sum(), A:get(1, 1, n) })
    assert.is_true(A[2]:eq(lm.triu(lm.ones { n, n }) + lm.eye(n)):all())
  end)

  it("may have a subnormal diagonal", function()
    local L = lm.tril(lm.ones { 70, 70 }) * 2 ^ -1060
    assert.is_true(lm.solve_triangular(L, L:sum { axis = 2 }, { lower = true }):eq(1):all())
  end)

  it("may have more tiles than a card holds at once", function()
    for _, shape in ipairs(checks.on_gpu and { { 100, 250 }, { 2, 1900 } } or { { 2, 300 } }) do
      local count, n = unpack(shape)
      local L = lm.tril(lm.random({ count, n, n }, { seed = 1 })) / n + 3 * lm.eye(n)
      assert.is_true(lm.abs(lm.cholesky(L:matmul(L.T)) - L):max() < 1e-12)
    end
  end)
end)
