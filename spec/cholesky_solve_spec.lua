local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"

local COLUMNS = { [1] = 5, [3] = 3, [8] = 1, [13] = 19, [32] = 1, [47] = 4, [64] = 1, [130] = 3, [257] = 40 }

describe("the positive definite solve", function()
  cholesky.each_case(1, function(dtype, n, count, label)
    local tag = (n == 13 or n == 32 or n == 130) and " #sanitize" or ""
    it("is right for each trans: " .. label .. tag, function()
      local A, B = cholesky.definite(dtype, count, n), lu.random(dtype, count, n, COLUMNS[n] or 1)
      local given = cholesky.masked(A, true, "imaginary"):array()
      for _, trans in ipairs { "N", "T", "C" } do
        lu.assert_solves(A:under(trans), B, lm.solve(given, B:array(), { assume = "spd", trans = trans }))
      end
    end)
  end)
end)

describe("given factors", function()
  cholesky.each_case(3, function(dtype, n, count, label)
    it("solve the system: " .. label, function()
      local A, B = cholesky.definite(dtype, count, n), lu.random(dtype, count, n, COLUMNS[n] or 1)
      local factors, X, uplo = A:array(), B:array(), n % 2 == 0 and "L" or "U"
      lm.lapack.potrf(uplo, factors)
      assert.is_true(rawequal(X, lm.lapack.potrs(uplo, factors, X)))
      lu.assert_solves(A, B, X)
      if uplo == "L" then
        lu.assert_solves(A, B, lm.cholesky_solve(factors, B:array()))
      end
    end)
  end)
end)
