local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"
local tuning = require "spec.support.tuning"

local COLUMN_MAJOR = { order = "F" }

describe("cholesky", function()
  cholesky.each_case(0, function(dtype, n, count, label)
    local tag = (n == 13 or n == 130) and " #sanitize" or ""
    it("factors from the lower triangle in either order: " .. label .. tag, function()
      local A = cholesky.definite(dtype, count, n)
      local masked = cholesky.masked(A, true, "imaginary")
      local given = masked:array()
      cholesky.assert_factors(A, given:cholesky())
      cholesky.assert_factors(A, lm.cholesky(given:copy(COLUMN_MAJOR)))
      lu.assert_holds(masked, given)
    end)
  end)
end)

describe("lapack.potrf", function()
  tuning.as_long_batches()

  cholesky.each_case(3, function(dtype, n, count, label)
    it("overwrites one triangle: " .. label, function()
      local A, lower = cholesky.definite(dtype, count, n), n % 2 == 0
      local given = A:array()
      assert.same(lu.no_codes(count), lm.lapack.potrf(lower and "L" or "U", given):totable())
      local found = lu.read(given, n, n)
      lu.assert_holds(cholesky.masked(A, not lower, "all"), cholesky.masked(found, not lower, "all"):array())
      cholesky.assert_factors(A, cholesky.lower_part(found:under(lower and "N" or "C"):array(), n):array())
    end)
  end)
end)
