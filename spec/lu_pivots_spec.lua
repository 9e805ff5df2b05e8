local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local getrf, getrs, getri = lm.lapack.getrf, lm.lapack.getrs, lm.lapack.getri

describe("lm.lapack with the caller's pivots", function()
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
      lu.assert_inverts(A, getri(factors:copy()))
      lu.assert_inverts(A, getri(factors, { info = info:fill(-99) }))
      assert.same(lu.no_codes(count), info:totable())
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
end)
