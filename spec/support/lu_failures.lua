-- Batches with failed members among sound ones.
local busted = require "busted"
local checks = require "spec.support.checks"
local lu = require "spec.support.lu"

local NOT_FINITE, poison, clear_column = lu.NOT_FINITE, lu.poison, lu.clear_column

local failures = {}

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
-- The smaller cases get the `tag`, if any.
function failures.with_spoiled(title, turn, make, check, tag)
  lu.each_case(turn, function(dtype, n, count, label)
    busted.it(title .. ": " .. label .. (n <= 150 and tag or ""), function()
      for _, way in ipairs(count < 10 and { 4, n % 2 == 0 and 0 or 3 } or { 0 }) do
        local A = make(dtype, count, n)
        local codes = spoil(A, way)
        check(A, codes, lu.new_info { count }, lu.random(dtype, count, n, 1))
      end
    end)
  end)
end

function failures.assert_names_first(codes, name, fn)
  local first, failed = nil, 0
  for member, code in ipairs(codes) do
    first, failed = first or code ~= 0 and member, failed + (code ~= 0 and 1 or 0)
  end
  local cause = codes[first] > 0 and ("is singular (pivot %d "):format(codes[first]) or "is not finite"
  checks.raises(fn, ("%s: member %d %s"):format(name, first, cause), ("; %d member"):format(failed))
end

return failures
