local checks = require "spec.support.checks"
local lm = require "lumat"

local function refuses(message, fn, ...)
  local arguments = { ... }
  checks.raises(function()
    fn(unpack(arguments))
  end, "matmul_errors_spec.lua:", message)
end

local function ones(...)
  return lm.ones { ... }
end

describe("a product refuses", function()
  it("shapes that do not fit", function()
    refuses("matmul: B has shape (4, 2), but A (2, 3) needs it to have 3 rows", lm.matmul, ones(2, 3), ones(4, 2))
    refuses("matvec: x has shape (2), but A (2, 3) needs it to have 3 along", lm.matvec, ones(2, 3), ones(2))
    refuses("batch axes of A (2, 3, 3) and B (4, 3, 3) do not broadcast", lm.matmul, ones(2, 3, 3), ones(4, 3, 3))
    refuses("A has shape (), but needs at least one axis", lm.matmul, ones(), ones(3))
    refuses("A has shape (3), but needs at least two axes", lm.matvec, ones(3), ones(3))
    refuses("x has 7 batch axes", lm.matvec, ones(1, 1), ones(1, 1, 1, 1, 1, 1, 1, 1))
    refuses("transposed, needs it to have 2 columns", lm.blas.gemm, "T", "T", 1, ones(2, 3), ones(2, 3), 0, ones(3, 2))
  end)

  it("integer types other than i8", function()
    local A = lm.ones({ 2, 2 }, { dtype = "i32" })
    refuses("A has type i32 and B has type i32, but a product needs a floating type or i8", lm.matmul, A, A)
  end)

  it("a result of the wrong shape or type, or one that is expanded", function()
    local A, out = ones(2, 2), lm.zeros { 2, 3 }
    refuses("out has shape (2, 3), but needs (2, 2)", lm.matmul, A, A, { out = out })
    refuses("out has type f32, but needs f64", lm.matmul, A, A, { out = A:astype "f32" })
    refuses("C is an expanded view", lm.blas.gemm, "N", "N", 1, A, A, 0, ones(2):expand { 2, 2 })
    refuses("C has shape (2, 2), but needs (3, 2, 2)", lm.blas.gemm, "N", "N", 1, ones(3, 2, 2), A, 0, ones(2, 2))
    refuses("y has shape (3), but needs (2)", lm.blas.gemv, "N", 1, A, ones(2), 0, ones(3))
    assert.is_false(lm.any(out))
  end)

  it("bad flags, coefficients and options", function()
    local A, I = ones(2, 2), lm.ones({ 2, 2 }, { dtype = "i8" })
    refuses("transb must be", lm.blas.gemm, "N", "X", 1, A, A, 0, A)
    refuses("alpha must be a number or a 0-d array", lm.blas.gemm, "N", "N", A, A, A, 0, A)
    refuses("beta is complex", lm.blas.gemm, "N", "N", 1, A, A, lm.complex(0, 1), A)
    refuses("alpha is 0.5", lm.blas.gemm, "N", "N", 0.5, I, I, 0, I:astype "i32")
    refuses("C must be an array or a list", lm.blas.gemm, "N", "N", 1, A, A, 0)
    refuses("B must be an array or a list", lm.matmul, A, 2)
    refuses("fast", lm.matmul, A, A, { fast = true })
  end)

  it("lists that do not fit, before it writes any member", function()
    local A, C = ones(2, 2), lm.zeros { 2, 2 }
    refuses("B has 1 members, but another list has 2", lm.matmul, { A, A }, { A })
    refuses("beside a list it needs 2 members", lm.matmul, { A, A }, ones(3, 2, 2))
    refuses("in member 1, A has shape (2, 2, 2), but a list holds single", lm.matmul, { ones(2, 2, 2) }, { A })
    refuses("in member 2, C has shape (3, 3)", lm.blas.gemm, "N", "N", 1, { A, A }, { A, A }, 0, { C, ones(3, 3) })
    assert.is_false(lm.any(C))
  end)

  if checks.on_gpu then
    it("operands on two devices", function()
      refuses("B is on cpu", lm.matmul, ones(2, 2), ones(2, 2):to "cpu")
    end)
  end
end)
