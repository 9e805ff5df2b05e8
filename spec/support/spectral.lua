-- Hard matrices for eigh, svd and pinv, and LAPACK's test ratios for their results, in plain doubles.
local assert = require "luassert"
local lm = require "lumat"
local lu = require "spec.support.lu"

local max, min, sqrt = math.max, math.min, math.sqrt

local spectral = {}

-- The spacing of numbers at 1, which LAPACK's tests of these routines measure by.
local function ulp(dtype)
  return 2 * lu.roundoff(dtype)
end

-- Single matrices: batches of one in c128 --------------------------------------------------------------------------

local function matrix(rows, columns, element)
  local result = lu.zeros("c128", 1, rows, columns)
  result:update(1, element)
  return result
end

local function member_of(batch, member, factor)
  return matrix(batch.rows, batch.columns, function(i, j)
    local re, im = batch:get(member, i, j)
    return re * (factor or 1), im * (factor or 1)
  end)
end

local function diagonal(n, element)
  return matrix(n, n, function(i, j) return i == j and element(i) or 0, 0 end)
end

local function times(A, B, ...)
  local C, width = lu.zeros("c128", 1, A.rows, B.columns), 2 * B.columns
  local a, b, c = A.values, B.values, C.values
  for i = 0, A.rows - 1 do
    for k = 0, A.columns - 1 do
      local re, im = a[2 * (i * A.columns + k)], a[2 * (i * A.columns + k) + 1]
      for j = 0, (re ~= 0 or im ~= 0) and width - 2 or -1, 2 do
        local from, to = k * width + j, i * width + j
        c[to], c[to + 1] = c[to] + re * b[from] - im * b[from + 1], c[to + 1] + re * b[from + 1] + im * b[from]
      end
    end
  end
  return ... and times(C, ...) or C
end

-- The 1-norm of A - B, or of A. NaN counts as infinite.
local function distance(A, B)
  local largest = 0
  for j = 1, A.columns do
    local sum = 0
    for i = 1, A.rows do
      local place = A:place(1, i, j)
      local re, im = A.values[place], A.values[place + 1]
      sum = sum + sqrt((re - (B and B.values[place] or 0)) ^ 2 + (im - (B and B.values[place + 1] or 0)) ^ 2)
    end
    largest = sum ~= sum and math.huge or max(largest, sum)
  end
  return largest
end

-- Test matrices ----------------------------------------------------------------------------------------------------

-- A unitary matrix: a product of reflections.
local function unitary(dtype, n, seed)
  local Q = diagonal(n, function() return 1 end)
  for turn = 1, 3 do
    local v = lu.random(dtype, 1, n, 1, seed + turn)
    local square, part = times(v:under "C", v):get(1, 1, 1), times(v, times(v:under "C", Q))
    Q:update(1, function(i, j, re, im)
      local part_re, part_im = part:get(1, i, j)
      return re - 2 * part_re / square, im - 2 * part_im / square
    end)
  end
  return Q
end

local function with_spectrum(value)
  return function(case)
    local k = min(case.rows, case.columns)
    local left = unitary(case.dtype, case.rows, case.seed)
    local right = case.hermitian and left or unitary(case.dtype, case.columns, case.seed + 50)
    local middle = matrix(case.rows, case.columns, function(i, j)
      return i == j and value(i, k, ulp(case.dtype)) or 0, 0
    end)
    return times(left, middle, right:under "C")
  end
end

local function from_random(change)
  return function(case)
    local random = lu.random(case.dtype, 1, case.rows, case.columns, case.seed)
    return matrix(case.rows, case.columns, function(i, j)
      local re, im = random:get(1, i, j)
      local factor, term = change(i, j, case)
      return re * factor + (term or 0), im * factor
    end)
  end
end

local function huge(case)
  return lu.is_single(case.dtype) and 1e30 or 1e200
end

local KINDS = {
  { "random", from_random(function() return 1 end) },
  { "one repeated value", with_spectrum(function() return 1 end) },
  { "two clusters", with_spectrum(function(i, _, eps) return (i % 2 == 0 and -1 or 2) + 4 * i * eps end) },
  { "close values", with_spectrum(function(i, _, eps) return 1 + i * sqrt(eps) / 8 end) },
  { "geometric values", with_spectrum(function(i, k, eps) return (-1) ^ i * eps ^ (i / k) end) },
  { "half the rank", with_spectrum(function(i, k) return i <= k / 2 and i or 0 end) },
  { "zero", from_random(function() return 0 end) },
  { "ones", from_random(function() return 0, 1 end) },
  { "huge", from_random(function(_, _, case) return huge(case) end) },
  { "tiny", from_random(function(_, _, case) return 1 / huge(case) end) },
  { "graded rows", from_random(function(i, _, case) return ulp(case.dtype) ^ (2 * i / case.rows) end) },
  { "graded both ways", from_random(function(i, j, case)
    return huge(case) ^ (-(i + j) / (case.rows + case.columns))
  end) },
  { "zero rows and columns", from_random(function(i, j) return (i % 3 == 0 or j % 4 == 1) and 0 or 1 end) },
  { "diagonal", from_random(function(i, j) return i == j and 1 or 0 end) },
  { "Wilkinson's", from_random(function(i, j, case)
    return 0, i == j and math.abs(i - (case.rows + 1) / 2) or math.abs(i - j) == 1 and 1 or 0
  end) },
}
spectral.KIND_COUNT = #KINDS

-- Members of each of those kinds in turn. A Hermitian batch has zeros above the diagonal, which must not be read.
function spectral.hard(dtype, count, rows, columns, hermitian)
  local batch = lu.zeros(dtype, count, rows, columns)
  batch.kinds = {}
  for member = 1, count do
    local kind = KINDS[(member - 1) % #KINDS + 1]
    local A = kind[2] { dtype = dtype, rows = rows, columns = columns, hermitian = hermitian, seed = 97 * member }
    batch.kinds[member] = kind[1]
    batch:update(member, function(i, j)
      if hermitian and j > i then
        return 0, 0
      end
      return A:get(1, i, j)
    end)
  end
  return batch
end

-- Judges -----------------------------------------------------------------------------------------------------------

-- Calls judge(member, unit, small) for each member that has not failed; the results of the others must be NaN. `unit`
-- scales the member to about 1, and small(what, error, allowance) asserts that error / (allowance ulp) < 30.
local function each_member(A, results, codes, judge)
  for _, result in ipairs(results) do
    assert.equal(A.count, result.count)
  end
  for member = 1, A.count do
    local largest = 1e-300
    for k = A:place(member, 1, 1), A:place(member + 1, 1, 1) - 1 do
      largest = max(largest, math.abs(A.values[k]))
    end
    if codes and codes[member] ~= 0 then
      for _, result in ipairs(results) do
        lu.assert_all_nan(result, member)
      end
    else
      judge(member, 2 ^ -select(2, math.frexp(largest)), function(what, size, allowance)
        local ratio = size == 0 and 0 or size / (allowance * ulp(A.dtype))
        if ratio ~= ratio or ratio >= 30 then
          error(("member %d (%s): %s is %g"):format(member, A.kinds and A.kinds[member] or "given", what, ratio), 0)
        end
      end)
    end
  end
end

local function assert_orthonormal(small, name, Q)
  small("the departure of " .. name .. " from orthonormal",
    distance(times(Q:under "C", Q), diagonal(Q.columns, function() return 1 end)), Q.rows)
end

-- A member's values on a diagonal. They must not fall if `direction` is 1, and not rise if it is -1.
local function ordered(values, member, unit, direction)
  return diagonal(values.rows, function(i)
    local value = values:get(member, i, 1)
    assert(direction * value >= direction * values:get(member, max(i - 1, 1), 1), "values are out of order")
    assert(direction == 1 or value >= 0, "a singular value is negative")
    return value * unit
  end)
end

local function read_values(A, source)
  local values = lu.read(source, min(A.rows, A.columns), 1)
  assert.equal(lm.dtype(A.dtype).real, values.dtype)
  return values
end

-- A = V diag(w) V^H for the matrices that the lower triangles make. `w` and `V` are arrays or lists.
function spectral.assert_eigh(A, w, V, codes)
  local n = A.rows
  w, V = read_values(A, w), lu.read(V, n, n)
  assert.equal(A.dtype, V.dtype)
  each_member(A, { w, V }, codes, function(member, unit, small)
    local whole, vectors = matrix(n, n, function(i, j)
      local re, im = A:get(member, max(i, j), min(i, j))
      return re * unit, i == j and 0 or (i > j and im or -im) * unit
    end), member_of(V, member)
    local product = times(vectors, times(ordered(w, member, unit, 1), vectors:under "C"))
    small("the error of V w V^H", distance(whole, product), n * distance(whole))
    assert_orthonormal(small, "V", vectors)
  end)
end

-- A = U diag(s) Vh.
function spectral.assert_svd(A, U, s, Vh, codes)
  local k = min(A.rows, A.columns)
  U, s, Vh = lu.read(U, A.rows, k), read_values(A, s), lu.read(Vh, k, A.columns)
  assert.same({ A.dtype, A.dtype }, { U.dtype, Vh.dtype })
  each_member(A, { U, s, Vh }, codes, function(member, unit, small)
    local whole, left, right = member_of(A, member, unit), member_of(U, member), member_of(Vh, member)
    local product = times(left, times(ordered(s, member, unit, -1), right))
    small("the error of U s Vh", distance(whole, product), max(A.rows, A.columns) * distance(whole))
    assert_orthonormal(small, "U", left)
    assert_orthonormal(small, "V", right:under "C")
  end)
end

-- Values that were found alone agree with those that were judged with their vectors.
function spectral.assert_values(A, judged, alone, codes)
  judged, alone = read_values(A, judged), read_values(A, alone)
  each_member(A, { alone }, codes, function(member, unit, small)
    local expected = member_of(judged, member, unit):under "T"
    small("the difference of the values", distance(expected, member_of(alone, member, unit):under "T"),
      sqrt(max(A.rows, A.columns)) * distance(expected))
  end)
end

-- Penrose's four conditions.
function spectral.assert_pinv(A, X, codes)
  X = lu.read(X, A.columns, A.rows)
  assert.equal(A.dtype, X.dtype)
  each_member(A, { X }, codes, function(member, unit, small)
    local a, x = member_of(A, member, unit), member_of(X, member, 1 / unit)
    local ax, xa = times(a, x), times(x, a)
    local allowance = max(A.rows, A.columns) * distance(a) * distance(x)
    small("the error of A X A", distance(times(ax, a), a), allowance * distance(a))
    small("the error of X A X", distance(times(x, ax), x), allowance * distance(x))
    small("the asymmetry of A X", distance(ax, ax:under "C"), allowance)
    small("the asymmetry of X A", distance(xa, xa:under "C"), allowance)
  end)
end

-- Runs a function on a batch and judges it. `array` is the operand, if it is not the plain one. The last two give
-- the values.
function spectral.check_pinv(A, array)
  spectral.assert_pinv(A, lm.pinv(array or A:array()))
end

function spectral.check_eigh(A, array)
  local w, V = lm.eigh(array or A:array())
  spectral.assert_eigh(A, w, V)
  return w
end

function spectral.check_svd(A, array)
  local U, s, Vh = lm.svd(array or A:array())
  spectral.assert_svd(A, U, s, Vh)
  return s
end

return spectral
