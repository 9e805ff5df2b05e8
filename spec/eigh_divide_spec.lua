-- What a card's divide and conquer finds hard: tridiagonal matrices whose halves share eigenvalues, members that
-- outgrow the shared memory, and long batches.
local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

-- Each gives the elements on and below the diagonal in column j.
local TRIDIAGONALS = {
  function() return 2, -1 end,
  function(j, _, n) return 0, math.sqrt(j * (n - j)) end,
  function(j, eps) return 1, eps * (j % 23) end,
  function(j, eps) return j % 3, eps ^ (j * 0.618 % 1) end,
  function(j, eps) return eps ^ (j * 0.414 % 1), -eps ^ (j * 0.618 % 1) end,
}
-- Wilkinson's matrices, glued together.
for _, reach in ipairs { 2, 10 } do
  for _, power in ipairs { 0.2, 0.5, 0.8 } do
    TRIDIAGONALS[#TRIDIAGONALS + 1] = function(j, eps)
      local place = j % (2 * reach + 1)
      return math.abs(place - reach), place == 2 * reach and eps ^ power or 1
    end
  end
end

local function tridiagonals(dtype, n)
  local A = lu.zeros(dtype, #TRIDIAGONALS, n, n)
  for member, elements in ipairs(TRIDIAGONALS) do
    A:update(member, function(i, j)
      local diagonal, below = elements(j, lu.roundoff(dtype), n)
      return i == j and diagonal or i == j + 1 and below or 0, 0
    end)
  end
  return A
end

describe("eigh", function()
  for _, case in ipairs { { "f32", 105 }, { "f64", 63 }, { "f64", 32 } } do
    it(("separates the close values of tridiagonal matrices: %s, n = %d"):format(unpack(case)), function()
      local A = tridiagonals(unpack(case))
      spectral.assert_values(A, spectral.check_eigh(A), lm.eigvalsh(A:array()))
    end)
  end

  it("takes a member that just outgrows the shared memory #sanitize", function()
    spectral.check_eigh(lu.random("c128", 1, 121, 121))
  end)

  for _, case in ipairs { { "f64", 1, 193 }, { "f32", 3, 301 } } do
    it(("takes members that outgrow the shared memory: %s, %d of n = %d"):format(unpack(case)), function()
      local A = lu.random(case[1], case[2], case[3], case[3])
      spectral.assert_values(A, spectral.check_eigh(A), lm.eigvalsh(A:array()))
    end)
  end

  it("takes the largest members of its own kernels #large", function()
    spectral.check_eigh(lu.random("f64", 4, 512, 512))
  end)

  for _, case in ipairs { { "f64", 200 }, { "c64", 330 }, { "c128", 256 } } do
    it(("takes hard members that outgrow the shared memory: %s, n = %d #large"):format(unpack(case)), function()
      local A = spectral.hard(case[1], spectral.KIND_COUNT, case[2], case[2], true)
      spectral.assert_values(A, spectral.check_eigh(A), lm.eigvalsh(A:array()))
    end)
  end

  -- A long batch gives a member fewer threads.
  for _, case in ipairs { { "f32", 25, 201 }, { "c64", 17, 51 }, { "c128", 32, 201 }, { "f32", 70, 51 } } do
    local dtype, n, copies = unpack(case)
    it(("takes hard members in a long batch: %s, n = %d"):format(dtype, n), function()
      local A = spectral.hard(dtype, spectral.KIND_COUNT, n, n, true)
      local long = A:array():expand { checks.on_gpu and copies or 2, A.count, n, n }
      local w, V = long:eigh()
      spectral.assert_eigh(A, w[1], V[1])
      spectral.assert_eigh(A, w[#w], V[#w])
      spectral.assert_values(A, w[#w], long:eigvalsh()[#w])
    end)
  end

  it("takes a long batch in chunks, within the bound on workspace #large", function()
    local count, n = checks.on_gpu and 9001 or 61, 50
    local kinds = spectral.hard("f64", spectral.KIND_COUNT, n, n, true)
    local A = kinds:array():take(lm.range(0, count - 1) % kinds.count + 1, { axis = 1 })
    local info, failed, w, V = lu.new_info { count }, count - kinds.count, nil, nil
    A:set(failed, n, 1, math.huge)
    local peak = checks.peak_bytes(function() w, V = A:eigh { info = info } end)
    assert.is_true(peak <= 2 ^ 28 + (A.size + count * n) * 8 + 2 ^ 20)
    assert.same({ lu.NOT_FINITE, 1 }, { info[failed], info:ne(0):sum() })
    -- A card has three chunks.
    for _, first in ipairs { 1, math.floor(count / 3) - 7, math.floor(2 * count / 3) - 12, failed + 1 } do
      local range = { first, first + kinds.count - 1 }
      local part = kinds:picked(kinds.count, function(member) return (first + member - 2) % kinds.count + 1 end)
      spectral.assert_eigh(part, w:slice(range), V:slice(range))
    end
  end)
end)
