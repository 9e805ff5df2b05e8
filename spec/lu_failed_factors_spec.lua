local failures = require "spec.support.lu_failures"
local lm = require "lumat"
local lu = require "spec.support.lu"

local with_spoiled, assert_names_first = failures.with_spoiled, failures.assert_names_first

describe("failed members", function()
  with_spoiled("of lu stay failed in F:solve", 1, lu.mixed, function(A, codes, info, b)
    local F = lm.lu(A:array(), { check = false })
    assert.same(codes, F.info:totable())
    lu.assert_factors(A, F.lu, F.pivots, codes)
    lu.assert_solves(A, b, F:solve(b:vectors(), { info = info }), codes)
    assert.same(codes, info:totable())
    assert_names_first(codes, "solve", function()
      F:solve(b:vectors())
    end)
  end)

  with_spoiled("of getrf fail again in getri", 1, lu.mixed, function(A, codes, info)
    local factors = A:array()
    local pivots, first_info = lm.lapack.getrf(factors)
    assert.same(codes, first_info:totable())
    lu.assert_inverts(A, lm.lapack.getri(factors, pivots, { info = info }), codes)
    assert.same(codes, info:totable())
  end)
end)
