local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local NOT_FINITE, poison = lu.NOT_FINITE, lu.poison

describe("solve", function()
  for _, case in ipairs { { "f32", 3 }, { "c64", 4 }, { "f64", 8 }, { "c128", 13 }, { "f32", 33 } } do
    local dtype, n = unpack(case)
    it(("finds NaN or infinity at every place in A: %s, order %d"):format(dtype, n), function()
      local A, b, codes = lu.mixed(dtype, n * n, n), lu.random(dtype, n * n, n, 1), {}
      for member = 1, n * n do
        poison(A, member, math.ceil(member / n), (member - 1) % n + 1, member)
        codes[member] = NOT_FINITE
      end
      local info = lu.new_info { n * n }
      lu.assert_solves(A, b, lm.solve(A:array(), b:vectors(), { info = info }), codes)
      assert.same(codes, info:totable())
    end)
  end

  lu.each_case(3, function(dtype, n, count, label)
    it("fails in all columns for NaN or infinity in one: " .. label, function()
      local A, B, codes = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 40), lu.no_codes(count)
      local random, info = checks.generator(n), lu.new_info { count }
      for member = count, 1, -4 do
        poison(B, member, random(1, n), member == count and 40 or random(1, 40), member)
        codes[member] = NOT_FINITE
      end
      lu.assert_solves(A, B, lm.solve(A:array(), B:array(), { info = info }), codes)
      assert.same(codes, info:totable())
    end)
  end)

  lu.each_case(0, function(dtype, n, count, label)
    it("fails for a solution that overflows: " .. label, function()
      local A, b, codes = lu.identity(dtype, count, n), lu.random(dtype, count, n, 1), lu.no_codes(count)
      local huge, info = lu.is_single(dtype) and 1e25 or 1e200, lu.new_info { count }
      A:set(count, 1, 1, 1 / huge)
      b:set(count, 1, 1, huge)
      codes[count] = NOT_FINITE
      lu.assert_solves(A, b, lm.solve(A:array(), b:vectors(), { info = info }), codes)
      assert.same(codes, info:totable())
    end)

    it("is never silently wrong with subnormal pivots: " .. label, function()
      -- Twos on the diagonal and ones below, upside down, so that every step is exact; x is all ones.
      local tiny = lu.is_single(dtype) and 2 ^ -140 or 2 ^ -1060
      local A, b, ones = lu.zeros(dtype, count, n, n), lu.zeros(dtype, count, n, 1), lu.zeros(dtype, count, n, 1)
      for member = 1, count do
        for i = 1, n do
          A:set(member, n + 1 - i, math.max(i - 1, 1), tiny)
          A:set(member, n + 1 - i, i, 2 * tiny)
          b:set(member, n + 1 - i, 1, (i == 1 and 2 or 3) * tiny)
          ones:set(member, i, 1, 1)
        end
      end
      local info = lu.new_info { count }
      local x = lm.solve(A:array(), b:vectors(), { info = info })
      -- A GPU may call the member failed: cuBLAS's reciprocals overflow, and our search skips a number's last bits.
      assert.is_true(checks.on_gpu or info:get(count) == 0)
      lu.assert_solves(lu.identity(dtype, count, n), ones, x, info:totable())
    end)
  end)

  for _, n in ipairs { 2, 3, 8, 13, 32, 47, 64 } do
    it("finds a repeated row exactly singular, in any batch, at order " .. n, function()
      for _, case in ipairs { { "f32", 37 }, { "f64", 37 }, { "f64", 1 } } do
        local dtype, count = unpack(case)
        local A, random, codes = lu.random(dtype, count, n, n), checks.generator(n), {}
        for member = 1, count do
          local order = lu.permutation(n, random)
          for j = 1, n do
            A:set(member, order[1], j, A:get(member, order[2], j))
          end
          codes[member] = n
        end
        local info = lu.new_info { count }
        lm.solve(A:array(), lu.random(dtype, count, n, 1):vectors(), { info = info })
        assert.same(codes, info:totable())
      end
    end)
  end

  it("names a member of several batch axes by its indices", function()
    local A = lu.identity("f64", 6, 3)
    A:set(5, 2, 2, 0)
    checks.raises(function()
      lm.solve(A:array { 2, 3, 3, 3 }, lm.ones { 3 })
    end, "solve: member (2, 2) is singular (pivot 2 is exactly zero); 1 member failed")
  end)

  it("raises at the next wait in device mode, and then works again", function()
    local A, b = lm.zeros { 3, 3 }, lm.ones { 3 }
    lm.pointer_mode("device", lm.solve, A, b)
    checks.raises(lm.sync, "solve: member 1 is singular")
    assert.same({ 1, 1, 1 }, lm.solve(lm.eye(3), b):totable())
  end)

  it("raises and fills info if asked for both", function()
    local info = lu.new_info {}
    checks.raises(function()
      lm.solve(lm.zeros { 3, 3 }, lm.ones { 3 }, { info = info, check = true })
    end, "singular")
    assert.equal(1, info:item())
  end)
end)
