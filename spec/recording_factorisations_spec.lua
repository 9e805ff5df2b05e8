local lm = require "lumat"
local replays = require "spec.support.replays"
local tuning = require "spec.support.tuning"

local function definite(count, n)
  return function(input)
    local A, b = input(count, n, n), input(count, n)
    return function()
      local S = A + A.T + 2 * n * lm.eye(n)
      local L = lm.cholesky(S)
      return L, lm.cholesky_solve(L, b), lm.solve_triangular(L, b, { lower = true }), lm.solve(S, b, { assume = "spd" })
    end
  end
end

local function tall(count, rows, columns)
  return function(input)
    local A, b = input(count, rows, columns), input(count, rows)
    return function() return { lm.qr(A) }, lm.lstsq(A, b) end
  end
end

describe("a replay equals the eager run of", function()
  replays.cases(it, {
    ["eigh and svd"] = function(input)
      local A = input(5, 4, 4)
      return function() return { lm.eigh(A + A.T) }, { lm.svd(A) }, lm.pinv(A) end
    end,
    ["eigh by divide and conquer"] = function(input)
      local A = input(3, 30, 30)
      return function() return { lm.eigh(A) }, lm.eigvalsh(A) end
    end,
    ["small Cholesky factors"] = definite(5, 4),
    ["a large Cholesky factor"] = definite(1, 260),
    ["small QR factors"] = tall(5, 6, 4),
    ["a large QR factorisation"] = tall(1, 300, 140),
    ["matrix exponentials"] = function(input)
      local A, B = input(5, 4, 4), input(70, 70)
      return function() return lm.expm(A), lm.expm(B) end
    end,
    ["solves of mixed sizes"] = function(input)
      local A, b = input(6, 8, 8), input(6, 8)
      local sizes = lm.array({ 1, 8, 3, 0, 5, 8 }, { dtype = "i32" })
      return function() return lm.solve(A + 8 * lm.eye(8), b, { sizes = sizes }) end
    end,
  })

  describe("the vendor's routines for", function()
    tuning.as_long_batches()
    replays.cases(it, { ["a large Cholesky factor"] = definite(1, 260) })
  end)
end)
