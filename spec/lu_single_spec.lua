-- Small systems with one right-hand side. A GPU solves these by a quick method, and then solves again each member that
-- has failed or has a pivot at an end of the range.
local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

-- Several warps, of which the last is partly filled.
local COUNT = 77

-- Between them, these take each number of lanes for a member, with and without padding in the last slot.
local CASES = { { "f32", 2 }, { "f64", 4 }, { "f32", 9 }, { "f32", 15 }, { "f64", 13 }, { "f64", 16 }, { "c128", 9 } }

local function scale(batch, member, factor)
  batch:update(member, function(_, _, re, im)
    return re * factor, im * factor
  end)
end

for _, case in ipairs(CASES) do
  local dtype, n = unpack(case)
  describe(("solve with %s members of order %d"):format(dtype, n), function()
    it("overwrites b, beside members that fail #sanitize", function()
      local A, b, codes = lu.mixed(dtype, COUNT, n), lu.random(dtype, COUNT, n, 1), lu.no_codes(COUNT)
      for column = 1, n do
        lu.clear_column(A, 2 * column, column)
        codes[2 * column] = column
      end
      lu.poison(A, COUNT, 1, n, 0)
      lu.poison(b, COUNT - 1, n, 1, 1)
      codes[COUNT], codes[COUNT - 1] = lu.NOT_FINITE, lu.NOT_FINITE
      local x, info = b:vectors(), lu.new_info { COUNT }
      lm.solve(A:array(), x, { out = x, info = info })
      assert.same(codes, info:totable())
      lu.assert_solves(A, b, x, codes)
    end)

    it("takes pivots from the ends of the range", function()
      local A, b = lu.dominant(dtype, COUNT, n), lu.random(dtype, COUNT, n, 1)
      local scaled_A, scaled_b = lu.dominant(dtype, COUNT, n), lu.random(dtype, COUNT, n, 1)
      local top = lu.is_single(dtype) and 127 or 1023
      for member = 1, COUNT do
        local steps = math.floor(member / 2) % 12
        local power = member % 2 == 0 and top - math.ceil(math.log(4 * n + 5, 2)) - steps or 4 - top + steps
        scale(scaled_A, member, 2 ^ power)
        scale(scaled_b, member, 2 ^ power)
      end
      lu.assert_solves(A, b, lm.solve(scaled_A:array(), scaled_b:vectors()))
    end)

    it("gives a member the same solution whatever its neighbours are", function()
      local A, b = lu.random(dtype, COUNT, n, n), lu.random(dtype, COUNT, n, 1)
      local expected, random = lu.read(lm.solve(A:array(), b:vectors()), n, 1), checks.generator(n)
      for member = 1, COUNT, 3 do
        lu.clear_column(A, member, random(1, n))
        expected:update(member, function()
          return 0 / 0, 0 / 0
        end)
      end
      lu.assert_holds(expected, lm.solve(A:array(), b:vectors(), { check = false }))
    end)

    it("solves with the adjoint, beside a member that fails", function()
      local A, b, codes = lu.mixed(dtype, COUNT, n), lu.random(dtype, COUNT, n, 1), lu.no_codes(COUNT)
      scale(A, 40, 0)
      codes[40] = 1
      lu.assert_solves(A:under "C", b, lm.solve(A:array(), b:vectors(), { trans = "C", check = false }), codes)
    end)
  end)
end
