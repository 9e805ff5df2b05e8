-- Rows wider than 2048, which on a GPU go to cuSPARSE. The other specs' small matrices have a kernel of their own.
local lm = require "lumat"
local blas = require "spec.support.blas"
local products = require "spec.support.sparse_products"

local WIDTH = 2049

local function check(dtype, format, trans, n, width)
  local A, B, C = products.random(dtype, 5, width, 0.1), blas.random(dtype, width, n), blas.random(dtype, 5, n)
  local S = products.sparse(blas.op(trans, A), dtype, format)
  local X = blas.operand(B, dtype, blas.pick(blas.matrix_layouts))
  local alpha, beta = blas.number(dtype), blas.number(dtype)
  local target, expect = blas.operand(C, dtype, blas.pick(blas.matrix_layouts))
  lm.blas.gemm(trans, "N", blas.scalar(alpha, dtype), S, X, blas.scalar(beta, dtype), target)
  expect(blas.product(alpha, A, B, beta, C), table.concat({ dtype, format, trans, n }, " "))
end

describe("a wide sparse matrix times a dense one", function()
  it("is right for each type, format and op", function()
    blas.each({ blas.types, products.formats, products.ops, { 1, 6 } }, function(dtype, format, trans, n)
      check(dtype, format, trans, n, WIDTH)
    end)
  end)

  it("is right on both sides of the limit #sanitize", function()
    blas.each({ { "N", "T" }, { 1, 2, 7 }, { WIDTH - 1, WIDTH } }, function(trans, n, width)
      check("f32", "csr", trans, n, width)
    end)
  end)

  it("does not read the result when beta is 0, as a number or on the device", function()
    blas.each({ products.formats, { 1, 6 }, { false, true } }, function(format, n, on_device)
      local A, B = products.random("f64", 5, WIDTH, 0.1), blas.random("f64", WIDTH, n)
      local C, beta = lm.full({ 5, n }, 0 / 0), on_device and lm.zeros {} or 0
      lm.blas.gemm("N", "N", 2, products.sparse(A, "f64", format), blas.operand(B, "f64", "rows"), beta, C)
      products.holds(blas.product(2, A, B), C, format .. n)
    end)
  end)
end)
