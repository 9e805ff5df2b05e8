local layouts = require "spec.support.lu_layouts"
local lm = require "lumat"
local lu = require "spec.support.lu"

describe("a view", function()
  layouts.each_case(function(name, dtype, n, count, label)
    it("factors, solves and inverts in place: " .. label, function()
      local A, B = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 2)
      local factors, around_factors = layouts.place(name, A)
      local X, around_x = layouts.place(name, B)
      local pivots = lm.lapack.getrf(factors)
      lu.assert_factors(A, factors, pivots)
      lu.assert_solves(A:under "T", B, lm.lapack.getrs("T", factors, pivots.T:copy().T, X))
      lu.assert_inverts(A, lm.lapack.getri(factors, pivots))
      layouts.assert_guarded(factors, around_factors)
      layouts.assert_guarded(X, around_x)
    end)
  end)
end)
