-- Test matrices and judges for the Cholesky and triangular specs, on the batches of spec/support/lu.lua.
local assert = require "luassert"
local checks = require "spec.support.checks"
local lu = require "spec.support.lu"
local tuning = require "spec.support.tuning"

local abs, sqrt = math.abs, math.sqrt

local cholesky = {}

local function copy(batch)
  return batch:picked(batch.count, function(member)
    return member
  end)
end

-- Sizes that reach every method of both devices, with counts that leave warps and blocks partly filled.
local SHAPES = {
  { 1, 131 }, { 3, 131 }, { 8, 131 }, { 13, 37 }, { 32, 37 }, { 47, 11 }, { 64, 7 }, { 100, 7 },
  { 130, 7 }, { 150, 1 }, { 6, 1 }, { 257, 2 },
}

-- Calls visit(dtype, n, count, label) for each. A kernel takes a while to compile, so a size has one type, which `turn`
-- rotates.
function cholesky.each_case(turn, visit)
  for place, shape in ipairs(SHAPES) do
    local dtype, n, count = lu.types[(place + turn) % 4 + 1], shape[1], shape[2]
    visit(dtype, n, count, ("%s, %d of %dx%d"):format(dtype, count, n, n))
  end
end

-- What member m multiplies its row i by. Of every seven, one is huge, one tiny and one graded.
local function row_scale(dtype, member, i, n)
  local huge = lu.is_single(dtype) and 1e15 or 1e100
  local graded = (lu.is_single(dtype) and 1e-6 or 1e-40) ^ (i / n)
  return ({ [2] = huge, [4] = graded, [5] = 1 / huge })[member % 7] or 1
end

-- Positive definite matrices: random Hermitian ones, with a diagonal that just outweighs the least eigenvalue.
function cholesky.definite(dtype, count, n)
  local source, batch = lu.random(dtype, count, n, n), lu.zeros(dtype, count, n, n)
  for member = 1, count do
    local scales = {}
    for i = 1, n do
      scales[i] = row_scale(dtype, member, i, n)
    end
    batch:update(member, function(i, j)
      local re, im = source:get(member, math.max(i, j), math.min(i, j))
      local scale = scales[i] * scales[j]
      return scale * (i == j and 2.2 * sqrt(n) + abs(re) or re), scale * (i > j and im or i < j and -im or 0)
    end)
  end
  return batch
end

-- Well conditioned triangles, with zeros in the other half. Of every seven, one is huge and one tiny.
function cholesky.triangles(dtype, count, n, lower, unit)
  local batch, huge = lu.random(dtype, count, n, n), lu.is_single(dtype) and 1e30 or 1e200
  for member = 1, count do
    local scale = not unit and ({ [2] = huge, [5] = 1 / huge })[member % 7] or 1
    batch:update(member, function(i, j, re, im)
      if i == j then
        return unit and 1 or scale * (re + (re < 0 and -1 or 1)), unit and 0 or scale * im
      end
      local weight = lower == (i > j) and scale / sqrt(n) or 0
      return weight * re, weight * im
    end)
  end
  return batch
end

-- A copy with NaN wherever a function must not read: the other half, and `diagonal`, which is "imaginary" or "all".
function cholesky.masked(batch, lower, diagonal)
  local result = copy(batch)
  for member = 1, batch.count do
    result:update(member, function(i, j, re, im)
      if i == j then
        return diagonal == "all" and 0 / 0 or re, diagonal and 0 / 0 or im
      elseif lower == (i > j) then
        return re, im
      end
      return 0 / 0, 0 / 0
    end)
  end
  return result
end

-- The lower triangles of an array or a list, with zeros above them.
function cholesky.lower_part(source, n)
  local batch = lu.read(source, n, n)
  for member = 1, batch.count do
    batch:update(member, function(i, j, re, im)
      return j > i and 0 or re, j > i and 0 or im
    end)
  end
  return batch
end

-- Each element of L L^H - A is under 30 n eps sqrt(A_ii A_jj). That implies LAPACK's test, which is by norms, to within
-- a factor of n, and also holds for the small elements of a graded matrix. Both are checked.
local function judge_factor(A, L, member)
  local n, l, limit = A.rows, L.values, 30 * A.rows * lu.roundoff(A.dtype)
  local errors, sizes = {}, {}
  for i = 1, n do
    errors[i], sizes[i] = 0, 0
    for j = 1, i do
      local re, im = A:get(member, i, j)
      local size, p, q = abs(re) + abs(im), L:place(member, i, 1), L:place(member, j, 1)
      for _ = 1, j do
        re, im = re - l[p] * l[q] - l[p + 1] * l[q + 1], im - l[p + 1] * l[q] + l[p] * l[q + 1]
        p, q = p + 2, q + 2
      end
      local wrong = abs(re) + abs(im)
      local right = wrong < limit * sqrt(A:get(member, i, i)) * sqrt((A:get(member, j, j)))
      local above, above_im = L:get(member, j, i)
      if not right or above_im ~= 0 or (i == j and above <= 0) or (i > j and above ~= 0) then
        error(("member %d: L L^H is off by %g at (%d, %d); L has %g opposite"):format(member, wrong, i, j, above), 0)
      end
      errors[i], sizes[i] = errors[i] + wrong, sizes[i] + size
      if j < i then
        errors[j], sizes[j] = errors[j] + wrong, sizes[j] + size
      end
    end
  end
  assert(math.max(unpack(errors)) < limit * math.max(unpack(sizes)), "the norm of L L^H - A is too large")
end

-- `result`, an array or a list, holds the factors of A, and NaN for each member whose code is not 0.
function cholesky.assert_factors(A, result, codes)
  local L = lu.read(result, A.rows, A.rows)
  assert.same({ A.dtype, A.count }, { L.dtype, L.count })
  lu.each_member(L, codes, function(member)
    judge_factor(A, L, member)
  end)
end

-- Spoils the last member and every third, each in its own way, and returns the codes.
function cholesky.spoil(A, bad_pivot)
  local n, codes, random = A.rows, lu.no_codes(A.count), checks.generator(A.rows)
  for member = A.count, 1, -3 do
    local row, way = random(1, n), (A.count - member) / 3 % 3
    if way ~= 1 then
      A:set(member, row, row, bad_pivot, 0)
      codes[member] = row
    end
    if way ~= 0 then
      local i = random(1, n)
      local j = random(1, i)
      lu.poison(A, member, i, j, i == j and member % 3 or member)
      codes[member] = lu.NOT_FINITE
    end
  end
  return codes
end

-- Factors, solves or substitutes at the sizes first, first + step, ... up to 66. The job and the type rotate.
function cholesky.sweep(env, first, step)
  local lm = require "lumat"
  tuning.as_long_batches()
  for n = first, 66, step do
    local dtype, count = lu.sweep_type(n), n <= 16 and 67 or 9
    env.it(("is right for %s at n = %d"):format(dtype, n), function()
      local A, B = cholesky.definite(dtype, count, n), lu.random(dtype, count, n, 1)
      local given = cholesky.masked(A, true, "imaginary"):array()
      cholesky.assert_factors(A, lm.cholesky(given))
      if n % 3 == 0 then
        lu.assert_solves(A, B, lm.solve(given, B:vectors(), { assume = "spd" }))
      else
        local lower = n % 3 == 1
        local T = cholesky.triangles(dtype, count, n, lower)
        lu.assert_solves(T, B, lm.solve_triangular(cholesky.masked(T, lower):array(), B:vectors(), { lower = lower }))
      end
    end)
  end
end

return cholesky
