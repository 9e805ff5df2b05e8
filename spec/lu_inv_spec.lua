local lu = require "spec.support.lu"

describe("inv", function()
  lu.each_case(2, function(dtype, n, count, label)
    it("inverts: " .. label .. (n <= 100 and " #sanitize" or ""), function()
      local A = lu.mixed(dtype, count, n)
      local matrices = A:array()
      lu.assert_inverts(A, matrices:inv())
      lu.assert_holds(A, matrices)
    end)
  end)
end)
