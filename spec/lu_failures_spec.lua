local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local NOT_FINITE, poison, clear_column = lu.NOT_FINITE, lu.poison, lu.clear_column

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
