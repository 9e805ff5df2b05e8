local lm = require "lumat"
local replays = require "spec.support.replays"

local blas, lapack = lm.blas, lm.lapack

local function dominant(A)
  local n = A.shape[A.ndim]
  return A + n * lm.eye(n)
end

local function solves(count, n, columns)
  return function(input)
    local A, B = input(count, n, n), input(count, n, columns)
    return function() return lm.solve(dominant(A), B) end
  end
end

describe("a replay equals the eager run of", function()
  replays.cases(it, {
    ["BLAS on vectors"] = function(input)
      local x, y, alpha = input(20), input(20), input()
      return function()
        blas.axpy(alpha, x, y)
        blas.rot(x, y, alpha, 0.5)
        blas.swap(x, blas.scal(blas.nrm2(x), y))
        return x, y, blas.dot(x, y), blas.asum(x), blas.iamax(y)
      end
    end,
    ["BLAS on matrices"] = function(input)
      local A, C, x, y, alpha = input(5, 5), input(5, 5), input(5), input(5), input()
      return function()
        blas.ger(alpha, x, y, A)
        blas.symv("L", alpha, A, x, 2, y)
        blas.gemv("T", 3, A, y, alpha, x)
        blas.syrk("U", "N", alpha, A, 1, C)
        return blas.trsv("L", "N", "N", dominant(A), x), blas.trsm("L", "U", "N", "N", alpha, dominant(A), C), y
      end
    end,
    ["packed BLAS"] = function(input)
      local A, x, y = input(5, 5), input(5), input(5)
      return function()
        local AP = blas.spr("L", 0.1, x, lm.pack(dominant(A), "L"))
        return blas.spmv("L", 2, AP, x, 1, y), blas.tpsv("L", "N", "N", AP, x), lm.unpack(AP, "L")
      end
    end,
    ["products"] = function(input)
      local A, B, x, C, alpha = input(7, 4, 4), input(4, 4), input(4), input(200, 200), input()
      return function()
        return lm.matmul(A, B), lm.matvec(A, x), lm.matmul(C, C[1]), blas.gemm("N", "T", alpha, C, C, 2, C:copy())
      end
    end,
    ["products of halves"] = function(input)
      local A = input(64, 64)
      return function() return lm.matmul(A:astype "f16", A.T:astype "f16") end
    end,
    ["lists"] = function(input)
      local A, B, C, a, b, c = input(3, 3), input(4, 4), input(3, 3), input(3), input(4), input(3)
      local info = lm.empty({ 3 }, { dtype = "i32" })
      return function()
        local list = { dominant(A), dominant(B), dominant(C) }
        return lm.solve(list, { a, b, c }, { info = info }), info, lm.matmul(list, list)
      end
    end,
    ["factors"] = function(input)
      local A, b = input(6, 4, 4), input(6, 4)
      return function()
        local D = dominant(A)
        local F, in_place = lm.lu(D), D:copy()
        local pivots = lapack.getrf(in_place)
        lapack.getrs("N", in_place, pivots, b)
        return F:solve(b), F.pivots, lm.inv(D), lm.det(D), b
      end
    end,
    ["a solve that needs no workspace, beside a scan that does"] = function(input)
      local A, b, x = input(50, 4, 4), input(50, 4), input(300000)
      return function() return lm.solve(dominant(A), b), lm.cumsum(x) end
    end,
    ["many large solves"] = solves(5, 200, 2),
    ["one large solve"] = solves(1, 200, 2),
  })
end)
