local failures = require "spec.support.lu_failures"
local lm = require "lumat"
local lu = require "spec.support.lu"

local with_spoiled, assert_names_first = failures.with_spoiled, failures.assert_names_first

describe("failed members", function()
  with_spoiled("of solve are NaN, coded and named", 0, lu.mixed, function(A, codes, info, b)
    local matrices, vectors = A:array(), b:vectors()
    assert_names_first(codes, "solve", function()
      matrices:solve(vectors)
    end)
    lu.assert_solves(A, b, matrices:solve(vectors, { info = info }), codes)
    assert.same(codes, info:totable())
    lu.assert_holds(A, matrices)
  end, " #sanitize")

  with_spoiled("of solve with no pivoting", 3, lu.dominant, function(A, codes, info, b)
    lu.assert_solves(A, b, lm.solve(A:array(), b:vectors(), { pivot = false, info = info }), codes)
    assert.same(codes, info:totable())
  end)

  with_spoiled("of inv", 2, lu.mixed, function(A, codes, info)
    lu.assert_inverts(A, lm.inv(A:array(), { info = info }), codes)
    assert.same(codes, info:totable())
  end)
end)
