local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local NOT_FINITE = -1
local POISONS = { { 0 / 0, 0 }, { math.huge, 0 }, { -math.huge, 0 }, { 1, 0 / 0 }, { 1, math.huge } }

local function poison(batch, member, i, j, turn)
  local choice = POISONS[turn % (lu.is_complex(batch.dtype) and 5 or 3) + 1]
  batch:set(member, i, j, choice[1], choice[2])
end

local function clear_column(A, member, column)
  for i = 1, A.rows do
    A:set(member, i, column, 0, 0)
  end
end

-- Ways to spoil a member, which each return its code. A column of zeros is a zero pivot in any arithmetic.
local SPOILERS = {
  function(A, member, random)
    local column = random(1, A.rows)
    clear_column(A, member, column)
    clear_column(A, member, random(column, A.rows))
    return column
  end,
  function(A, member, random)
    poison(A, member, random(1, A.rows), random(1, A.rows), random(0, 14))
    return NOT_FINITE
  end,
  function(A, member)
    clear_column(A, member, A.rows)
    return A.rows
  end,
  function(A, member, random)
    clear_column(A, member, 1)
    poison(A, member, 1, A.rows, random(0, 14))
    return NOT_FINITE
  end,
  function(A, member, random)
    -- Above the diagonal of an identity, only products with zero can carry it to a pivot.
    A:update(member, function(i, j)
      return i == j and 1 or 0, 0
    end)
    poison(A, member, 1, A.rows, random(0, 14))
    return NOT_FINITE
  end,
}

-- Spoils the last member and every third before it, and returns all codes.
local function spoil(A, turn)
  local codes, random = lu.no_codes(A.count), checks.generator(A.rows + turn)
  for member = A.count, 1, -3 do
    turn = turn + 1
    codes[member] = SPOILERS[turn % #SPOILERS + 1](A, member, random)
  end
  return codes
end

-- Defines a spec for each case. A batch of few members is spoiled twice, as singular and as not finite.
local function with_spoiled(title, turn, make, check)
  lu.each_case(turn, function(dtype, n, count, label)
    it(title .. ": " .. label .. (turn == 0 and n <= 150 and " #sanitize" or ""), function()
      for _, way in ipairs(count < 10 and { 4, n % 2 == 0 and 0 or 3 } or { 0 }) do
        local A = make(dtype, count, n)
        local codes = spoil(A, way)
        check(A, codes, lu.new_info { count }, lu.random(dtype, count, n, 1))
      end
    end)
  end)
end

local function assert_names_first(codes, name, fn)
  local first, failed = nil, 0
  for member, code in ipairs(codes) do
    first, failed = first or code ~= 0 and member, failed + (code ~= 0 and 1 or 0)
  end
  local cause = codes[first] > 0 and ("is singular (pivot %d "):format(codes[first]) or "is not finite"
  checks.raises(fn, ("%s: member %d %s"):format(name, first, cause), ("; %d member"):format(failed))
end

describe("failed members", function()
  with_spoiled("of solve are NaN, coded and named", 0, lu.mixed, function(A, codes, info, b)
    local matrices, vectors = A:array(), b:vectors()
    assert_names_first(codes, "solve", function()
      matrices:solve(vectors)
    end)
    lu.assert_solves(A, b, matrices:solve(vectors, { info = info }), codes)
    assert.same(codes, info:totable())
    lu.assert_holds(A, matrices)
  end)

  with_spoiled("of solve with no pivoting", 3, lu.dominant, function(A, codes, info, b)
    lu.assert_solves(A, b, lm.solve(A:array(), b:vectors(), { pivot = false, info = info }), codes)
    assert.same(codes, info:totable())
  end)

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

  with_spoiled("of inv", 2, lu.mixed, function(A, codes, info)
    lu.assert_inverts(A, lm.inv(A:array(), { info = info }), codes)
    assert.same(codes, info:totable())
  end)

  with_spoiled("of getrf fail again in getri", 3, lu.mixed, function(A, codes, info)
    local factors = A:array()
    local pivots, first_info = lm.lapack.getrf(factors)
    assert.same(codes, first_info:totable())
    lu.assert_inverts(A, lm.lapack.getri(factors, pivots, { info = info }), codes)
    assert.same(codes, info:totable())
  end)

  with_spoiled("of det are 0 if singular", 0, lu.mixed, function(A, codes, info)
    local found = lu.read(lm.det(A:array(), { info = info }), 1, 1)
    assert.same(codes, info:totable())
    for member, code in ipairs(codes) do
      local re, im = found:get(member, 1, 1)
      assert.equal(code == NOT_FINITE, re ~= re)
      assert.is_true(code <= 0 or re == 0 and im == 0)
    end
  end)
end)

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

  lu.each_case(1, function(dtype, n, count, label)
    it("judges each member that shares a matrix: " .. label, function()
      local A, b, codes = lu.mixed(dtype, 1, n), lu.random(dtype, count + 1, n, 1), lu.no_codes(count + 1)
      local info = lu.new_info { b.count }
      local function assert_codes()
        local all = A:picked(b.count, function()
          return 1
        end)
        lu.assert_solves(all, b, lm.solve(A:array(), b:vectors(), { info = info }), codes)
        assert.same(codes, info:totable())
      end
      poison(b, 2, n, 1, n)
      codes[2] = NOT_FINITE
      assert_codes()
      clear_column(A, 1, n)
      for member = 1, b.count do
        codes[member] = n
      end
      assert_codes()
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
