local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local getrf, getrs, getri = lm.lapack.getrf, lm.lapack.getrs, lm.lapack.getri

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

describe("lm.lapack", function()
  lu.each_case(3, function(dtype, n, count, label)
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

  for _, case in ipairs { { "f64", 3, 131 }, { "f32", 47, 9 }, { "c64", 150, 35 }, { "f64", 150, 2 } } do
    local dtype, n, count = unpack(case)
    local label = ("%s, %d of order %d"):format(dtype, count, n)

    it("takes nil for the pivots: " .. label, function()
      local A, b = lu.dominant(dtype, count, n), lu.random(dtype, count, n, 1)
      local factors = A:array()
      local pivots, info = getrf(factors, { pivot = false })
      assert.is_nil(pivots)
      assert.same(lu.no_codes(count), info:totable())
      lu.assert_solves(A:under "T", b, getrs("T", factors, nil, b:vectors()))
      lu.assert_inverts(A, getri(factors))
    end)

    it("takes any pivots in range, also those that point back: " .. label, function()
      local random, swaps, b = checks.generator(n), {}, lu.random(dtype, count, n, 1)
      local expected = b:picked(count, tonumber)
      for member = 1, count do
        swaps[member] = {}
        for k = 1, n do
          local row, re, im = random(1, n), expected:get(member, k, 1)
          swaps[member][k] = row
          expected:set(member, k, 1, expected:get(member, row, 1))
          expected:set(member, row, 1, re, im)
        end
      end
      local factors = lu.identity(dtype, count, n):array()
      lu.assert_holds(expected, getrs("N", factors, lm.array(swaps, { dtype = "i32" }), b:vectors()))
    end)

    for _, bad in ipairs { 0, n + 1, -2 ^ 31 } do
      it(("changes nothing for a pivot of %d: %s #sanitize"):format(bad, label), function()
        local b, factors = lu.random(dtype, count, n, 1), lu.mixed(dtype, count, n):array()
        local pivots, x = getrf(factors), b:vectors()
        local before = lu.read(factors, n, n)
        pivots:set(count, n, bad)
        checks.raises(function()
          getrs("N", factors, pivots, x)
        end, "getrs: member " .. count .. " has a pivot index out of range; 1 member failed")
        checks.raises(function()
          getri(factors, pivots)
        end, "getri: member " .. count .. " has a pivot index out of range")
        lu.assert_holds(b, x)
        lu.assert_holds(before, factors)
      end)
    end

    it("reports a bad pivot at the next wait when unchecked, and solves the rest: " .. label .. " #sanitize", function()
      local A, b = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1)
      local factors, x = A:array(), b:vectors()
      local pivots = getrf(factors)
      pivots:set(count, 1, 2 ^ 31 - 1)
      local waits = checks.counted("waits", function()
        getrs("N", factors, pivots, x, { check = false })
      end)
      assert.equal(0, waits)
      checks.raises(lm.sync, "getrs: member " .. count .. " has a pivot index out of range")
      lu.assert_solves(A:picked(count - 1, tonumber), b:picked(count - 1, tonumber), x:slice { 1, count - 1 })
      lu.assert_holds(
        b:picked(1, function()
          return count
        end),
        x[count]
      )
    end)
  end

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
