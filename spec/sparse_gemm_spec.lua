local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"
local products = require "spec.support.sparse_products"

local ops, formats = products.ops, products.formats

describe("lm.blas with a sparse matrix", function()
  it("computes gemv for each op, with numbers and device scalars", function()
    blas.each({ blas.types, formats, ops, blas.vector_layouts }, function(dtype, format, trans, layout)
      local A = products.random(dtype, 7, 5)
      local M, alpha, beta = blas.op(trans, A), blas.number(dtype), blas.number(dtype)
      local x, y = blas.random(dtype, M.columns), blas.random(dtype, M.rows)
      local target, expect = blas.operand(y, dtype, layout)
      local S, source = products.sparse(A, dtype, format), blas.operand(x, dtype, blas.pick(blas.vector_layouts))
      lm.blas.gemv(trans, blas.scalar(alpha, dtype), S, source, blas.scalar(beta, dtype), target)
      expect(blas.product(alpha, M, x, beta, y), format .. " " .. trans)
    end)
  end)

  it("computes gemm for each pair of ops, with the sparse matrix on either side", function()
    local choices = { { "f64", "c64" }, formats, ops, ops, blas.matrix_layouts }
    blas.each(choices, function(dtype, format, transa, transb, layout)
      local n, on_left = blas.pick { 1, 2, 9 }, blas.pick { true, true, false }
      local A, B, C = products.random(dtype, 6, 4), products.random(dtype, 4, n, 0.8), blas.random(dtype, 6, n)
      local function operand(M, trans, sparse)
        M = blas.op(trans, M)
        return sparse and products.sparse(M, dtype, format) or (blas.operand(M, dtype, blas.pick(blas.matrix_layouts)))
      end
      local alpha, beta = blas.number(dtype), blas.number(dtype)
      local left, right = operand(A, transa, on_left), operand(B, transb, not on_left)
      local target, expect = blas.operand(C, dtype, layout)
      lm.blas.gemm(transa, transb, blas.scalar(alpha, dtype), left, right, blas.scalar(beta, dtype), target)
      expect(blas.product(alpha, A, B, beta, C), format .. " " .. transa .. transb)
    end)
  end)

  it("does not read the result when beta is 0, as a number or on the device", function()
    blas.each({ { "N", "T" }, { 1, 6 }, { 0, 0.5 }, { false, true } }, function(trans, n, density, on_device)
      local A, B = products.random("f64", 5, 5, density), blas.random("f64", 5, n)
      local C, beta = lm.full({ 5, n }, 0 / 0), on_device and lm.zeros {} or 0
      lm.blas.gemm(trans, "N", 2, products.sparse(A, "f64", "csr"), blas.operand(B, "f64", "rows"), beta, C)
      products.holds(blas.product(2, blas.op(trans, A), B), C, trans .. n)
    end)
  end)

  it("only scales when alpha is the number 0 or the matrix has no entries", function()
    local y = lm.array { 1, 2 }
    lm.blas.gemv("N", 0, lm.sparse(lm.eye(2)), lm.full({ 2 }, 0 / 0), 3, y)
    lm.blas.gemv("T", 1, lm.sparse(lm.zeros { 3, 2 }), lm.ones { 3 }, lm.full({}, 2), y)
    assert.same({ 6, 12 }, y:totable())
  end)

  it("never waits for device scalars, even ones that it overwrites #sanitize", function()
    local S, x, y = lm.sparse(lm.array { { 1, 2 }, { 0, 3 } }), lm.array { 1, 1 }, lm.array { 2, 5 }
    assert.equal(3, S.nnz)
    local two = lm.full({}, 2, { dtype = "i32" })
    assert.equal(0, checks.counted("waits", function()
      lm.blas.gemv("N", y:at(1), S, x, y:at(2), y)
      lm.blas.gemv("T", two, S, x, 1, y)
      lm.blas.gemv("N", -1, S, x, two, y)
      lm.blas.gemv("N", 1, S, x, 1, y)
    end))
    assert.same({ 36, 82 }, y:totable())
  end)

  it("refuses bad operands and changes nothing", function()
    local S, y = lm.sparse(lm.ones { 2, 3 }), lm.ones { 2 }
    checks.raises(function() lm.blas.gemv("T", 1, S, lm.ones { 3 }, 0, y) end, "blas.gemv: x has shape (3)")
    checks.raises(function() lm.blas.gemv("N", lm.complex(0, 1), S, lm.ones { 3 }, 0, y) end, "alpha is complex")
    checks.raises(function() lm.blas.gemv("X", 1, S, lm.ones { 3 }, 0, y) end, "trans")
    checks.raises(function() lm.blas.gemm("N", "T", 1, S, S, 0, lm.ones { 2, 2 }) end, "B must be an array")
    checks.raises(function() lm.blas.gemm("N", "N", 1, lm.eye(2), lm.ones { 2, 3 }, 0, S) end, "C must be an array")
    assert.same({ 1, 1 }, y:totable())
  end)
end)
