local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"
local products = require "spec.support.sparse_products"

local raises, either = checks.raises, { false, true }

-- Has entries in both triangles, and a diagonal that divides with no rounding.
local function solvable(dtype, n)
  local M, full = products.random(dtype, n, n), blas.solvable(dtype, n)
  for i = 1, n do
    M[i][i] = full[i][i]
  end
  return M
end

local function check(dtype, format, trans, lower, unit, k)
  local A, X = solvable(dtype, 7), blas.random(dtype, 7, k)
  local B = blas.product(1, blas.op(trans, blas.triangular(lower and "L" or "U", unit and "U" or "N", A)), X)
  local given = blas.operand(B, dtype, blas.pick(k == 1 and blas.vector_layouts or blas.matrix_layouts))
  local S = products.sparse(A, dtype, format)
  local result = lm.solve_triangular(S, given, { lower = lower, trans = trans, unit = unit })
  products.holds(X, result, table.concat({ dtype, format, trans, tostring(lower), tostring(unit), k }, " "))
end

describe("a sparse triangular solve", function()
  it("reads only the named triangle, for one right-hand side", function()
    blas.each({ blas.types, products.formats, products.ops, either, either, { 1 } }, check)
  end)

  it("reads only the named triangle, for several", function()
    blas.each({ { "f32", "c128" }, products.formats, products.ops, either, either, { 3 } }, check)
    check("f64", "csr", "N", true, false, 70)
  end)

  it("takes the upper triangle by default, a batch, and other types", function()
    local S = lm.sparse(lm.array({ { 2, 2 }, { 9, 4 } }, { dtype = "f16" }))
    assert.same({ 1, 2 }, S:solve_triangular(lm.array({ 6, 8 }, { dtype = "i32" })):totable())
    local X = lm.solve_triangular(S, lm.array({ { { 6 }, { 8 } }, { { 2 }, { 4 } } }, { dtype = "f16" }))
    assert.same({ "f16", { { { 1 }, { 2 } }, { { 0 }, { 1 } } } }, { X.dtype, X:totable() })
  end)

  it("sees values that have changed, and another number of columns", function()
    blas.each({ products.formats, either }, function(format, unit)
      local S = lm.sparse(lm.array { { 1, 7 }, { 3, 1 } }, { format = format })
      local options = { lower = true, unit = unit }
      for _, k in ipairs { 1, 1, 2, 2, 5, 2 } do
        lm.blas.scal(2, S.values)
        local diagonal, below = unit and 1 or S.values[1], 3 * S.values[1]
        local X = blas.random("f64", 2, k)
        local B = blas.product(1, { { diagonal, 0 }, { below, diagonal }, rows = 2, columns = 2 }, X)
        products.holds(X, lm.solve_triangular(S, blas.operand(B, "f64", "rows"), options), format .. k)
      end
    end)
  end)

  it("follows a long chain with no stored diagonal, with no wait #sanitize", function()
    local n = 3000
    local S = lm.sparse.coo(lm.range(2, n), lm.range(1, n - 1), lm.full({ n - 1 }, -1), { n, n })
    assert.equal(n - 1, S.nnz)
    local b, x = lm.ones { n }, nil
    assert.equal(0, checks.counted("waits", function() x = S:solve_triangular(b, { lower = true, unit = true }) end))
    assert.equal(0, lm.abs(x - lm.range(1, n)):max())
  end)

  it("handles empty operands", function()
    assert.same({ 0 }, lm.solve_triangular(lm.sparse(lm.zeros { 0, 0 }), lm.zeros { 0 }).shape)
    assert.same({ 2, 0 }, lm.solve_triangular(lm.sparse(lm.eye(2)), lm.zeros { 2, 0 }).shape)
    assert.same({ 3, 4 }, lm.sparse(lm.zeros { 2, 2 }):solve_triangular(lm.array { 3, 4 }, { unit = true }):totable())
  end)

  it("names the first row whose diagonal is zero or missing #sanitize", function()
    local S = lm.sparse.coo({ 1, 2, 3, 4, 4 }, { 1, 1, 3, 1, 4 }, { 1, 1, 0, 1, 1 }, { 4, 4 })
    raises(function() lm.solve_triangular(S, lm.ones { 4 }) end, "A is singular", "row 2; 2 such rows")
    raises(function() lm.solve_triangular(lm.sparse(lm.zeros { 1, 1 }), lm.ones { 1 }) end, "row 1; 1 such row")
  end)

  it("refuses bad operands", function()
    local S = lm.sparse(lm.eye(3))
    raises(function() lm.solve_triangular(lm.sparse(lm.ones { 2, 3 }), lm.ones { 2 }) end, "must be square")
    raises(function() lm.solve_triangular(S, lm.ones { 2, 3 }) end, "B has shape (2, 3), but A (3, 3) needs (3) or")
    raises(function() lm.solve_triangular(S, lm.ones {}) end, "B has shape ()")
    raises(function() lm.solve_triangular(S, S) end, "B must be an array")
    raises(function() lm.solve_triangular(S, lm.ones { 3 }, { trans = "H" }) end, "trans")
  end)

  it("raises a singular triangle at the next wait in device mode", function()
    blas.each({ { { 1, 2, 2 }, { 1, 1, 2 } }, { 1, 3 } }, function(columns, k)
      local S = lm.sparse.coo({ 1, 2, 3 }, columns, { 1, 0, 1 }, { 3, 3 })
      assert.equal(3, S.nnz)
      local B = lm.ones { 3, k }
      assert.equal(0, checks.counted("waits", function()
        lm.pointer_mode("device", lm.solve_triangular, S, B, { lower = true })
      end))
      raises(lm.sync, "solve_triangular: A is singular", "row 2")
    end)
  end)
end)
