local lm = require "lumat"
local lu = require "spec.support.lu"

describe("solve", function()
  lu.each_case(3, function(dtype, n, count, label)
    it("works with no pivoting: " .. label, function()
      local A, b = lu.dominant(dtype, count, n), lu.random(dtype, count, n, 1)
      lu.assert_solves(A, b, lm.solve(A:array(), b:vectors(), { pivot = false, assume = "general" }))
    end)
  end)
end)

describe("lu", function()
  lu.each_case(2, function(dtype, n, count, label)
    it("works with no pivoting: " .. label, function()
      local A, B = lu.dominant(dtype, count, n), lu.random(dtype, count, n, 2)
      local F = lm.lu(A:array(), { pivot = false })
      assert.is_nil(F.pivots)
      lu.assert_factors(A, F.lu)
      lu.assert_solves(A, B, F:solve(B:array()))
    end)
  end)
end)
