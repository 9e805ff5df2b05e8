local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local getrf, getrs, getri = lm.lapack.getrf, lm.lapack.getrs, lm.lapack.getri

describe("lm.lapack", function()
  lu.each_case(1, function(dtype, n, count, label)
    it("factors, solves and inverts in place: " .. label .. (n <= 100 and " #sanitize" or ""), function()
      local A, B = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 5)
      local factors, X = A:array(), B:array()
      local pivots, info = getrf(factors)
      assert.same(lu.no_codes(count), info:totable())
      local trans = count % 2 == 1 and n % 2 == 1 and "C" or "N"
      assert.is_true(rawequal(X, getrs(trans, factors, pivots, X)))
      lu.assert_solves(A:under(trans), B, X)
      assert.is_true(rawequal(factors, getri(factors, pivots)))
      lu.assert_inverts(A, factors)
    end)
  end)

  it("keeps the factors of a singular member, and raises only if asked", function()
    local rows = { { { 2, 0 }, { 0, 2 } }, { { 1, 2 }, { 2, 4 } } }
    local A, pivots, info = lm.array(rows), nil, nil
    local waits = checks.counted("waits", function()
      pivots, info = getrf(A)
    end)
    assert.equal(0, waits)
    assert.same({ 0, 2 }, info:totable())
    assert.same({ { 1, 2 }, { 2, 2 } }, pivots:totable())
    assert.same({ { 2, 4 }, { 0.5, 0 } }, A[2]:totable())
    checks.raises(function()
      getrf(lm.array(rows), { check = true })
    end, "getrf: member 2 is singular")
    checks.raises(function()
      getrs("N", A, pivots, lm.ones { 2, 2 })
    end, "getrs: member 2 is singular (pivot 2")
  end)

  it("applies one set of factors to a batch in place", function()
    local A = lm.array { { 1, 4 }, { 2, 0 } }
    local B = lm.array { { { 5 }, { 2 } }, { { 10 }, { 4 } } }
    assert.same({ { { 1 }, { 1 } }, { { 2 }, { 2 } } }, getrs("N", A, getrf(A), B):totable())
  end)
end)
