-- Batches of matrices in plain doubles, and the judges of the solve specs, which use no lumat arithmetic.
local assert = require "luassert"
local checks = require "spec.support.checks"
local ffi = require "ffi"
local lm = require "lumat"

local abs, max = math.abs, math.max
local address = require("lumat.core").internal.address

local lu = {}

lu.types = { "f32", "f64", "c64", "c128" }

function lu.is_complex(dtype)
  return dtype == "c64" or dtype == "c128"
end

function lu.is_single(dtype)
  return dtype == "f32" or dtype == "c64"
end

-- LAPACK's epsilon, the unit roundoff.
function lu.roundoff(dtype)
  return lu.is_single(dtype) and 2 ^ -24 or 2 ^ -53
end

-- Sizes that reach every method of both devices, with counts that leave warps and blocks partly filled.
-- A GPU treats few large members and many differently, and the CPU few small ones and many.
local SHAPES = {
  { 1, 131 }, { 3, 131 }, { 8, 131 }, { 13, 37 }, { 32, 37 }, { 47, 37 }, { 64, 11 }, { 100, 11 }, { 128, 11 },
  { 150, 35 }, { 150, 2 }, { 300, 9 }, { 300, 1 }, { 700, 2 }, { 13, 2 }, { 64, 1 },
}
local TYPE_PLACES = { [1] = 0, [3] = 1, [8] = 2, [13] = 3, [32] = 0, [47] = 1, [64] = 2, [100] = 3, [128] = 0 }

-- Each kernel takes a while to compile, so a size has one type, which `turn` rotates. Specs that run the same job
-- share its kernels by taking the same turn.
function lu.type_at(n, turn)
  return lu.types[(TYPE_PLACES[n] + turn) % 4 + 1]
end

-- The same for any size, so that a sweep takes each type with each remainder of 4.
function lu.sweep_type(n, turn)
  return lu.types[(n + math.floor(n / 4) + (turn or 0)) % 4 + 1]
end

-- Calls visit(dtype, n, count, label) for each of those shapes.
function lu.each_case(turn, visit)
  for place, shape in ipairs(SHAPES) do
    local n, count = shape[1], shape[2]
    local dtype = TYPE_PLACES[n] and lu.type_at(n, turn) or lu.types[(place + turn) % 4 + 1]
    visit(dtype, n, count, ("%s, %d of %dx%d"):format(dtype, count, n, n))
  end
end

-- Batches ---------------------------------------------------------------------------------------------------------

local Batch = {}
Batch.__index = Batch

-- `count` zero matrices. `values` holds pairs of real and imaginary parts, row by row.
function lu.zeros(dtype, count, rows, columns)
  local values = ffi.new("double[?]", 2 * count * rows * columns + 1)
  return setmetatable({ dtype = dtype, count = count, rows = rows, columns = columns, values = values }, Batch)
end

function Batch:place(member, i, j)
  return 2 * (((member - 1) * self.rows + i - 1) * self.columns + j - 1)
end

function Batch:get(member, i, j)
  local place = self:place(member, i, j)
  return self.values[place], self.values[place + 1]
end

local single = ffi.new "float[2]"

-- Stores what the batch's type would hold.
function Batch:set(member, i, j, re, im)
  im = lu.is_complex(self.dtype) and im or 0
  if lu.is_single(self.dtype) then
    single[0], single[1] = re, im
    re, im = single[0], single[1]
  end
  local place = self:place(member, i, j)
  self.values[place], self.values[place + 1] = re, im
end

-- Sets each element of one member to fn(i, j, re, im).
function Batch:update(member, fn)
  for i = 1, self.rows do
    for j = 1, self.columns do
      self:set(member, i, j, fn(i, j, self:get(member, i, j)))
    end
  end
end

-- A batch of `count` whose member m is a copy of member source(m).
function Batch:picked(count, source)
  local result, bytes = lu.zeros(self.dtype, count, self.rows, self.columns), 16 * self.rows * self.columns
  for member = 1, count do
    ffi.copy(result.values + result:place(member, 1, 1), self.values + self:place(source(member), 1, 1), bytes)
  end
  return result
end

-- The matrices as trans "N", "T" or "C" has them.
function Batch:under(trans)
  if trans == "N" then
    return self
  end
  local result = lu.zeros(self.dtype, self.count, self.columns, self.rows)
  for member = 1, self.count do
    result:update(member, function(i, j)
      local re, im = self:get(member, j, i)
      return re, trans == "C" and -im or im
    end)
  end
  return result
end

-- A pointer to the components of an array on the CPU, and how many each element has.
function lu.parts_of(host)
  local ctype = host.dtype == "i32" and "int32_t *" or lu.is_single(host.dtype) and "float *" or "double *"
  return ffi.cast(ctype, ffi.cast("uintptr_t", address(host))), lu.is_complex(host.dtype) and 2 or 1
end

-- A row-major array on the default device, of shape (count, rows, columns) unless another is given.
function Batch:array(shape)
  local host = lm.empty(shape or { self.count, self.rows, self.columns }, { dtype = self.dtype, device = "cpu" })
  assert(host.size == self.count * self.rows * self.columns)
  local parts, width = lu.parts_of(host)
  for k = 0, host.size * width - 1 do
    parts[k] = self.values[width == 2 and k or 2 * k]
  end
  return host:to(lm.device())
end

function Batch:vectors()
  return self:array { self.count, self.rows }
end

-- The elements of an array, or of a list of them, as matrices of this size.
function lu.read(source, rows, columns)
  local arrays = type(source) == "table" and source or { source }
  local batch = lu.zeros(arrays[1].dtype, #arrays * arrays[1].size / (rows * columns), rows, columns)
  for index, array in ipairs(arrays) do
    local host = array:to("cpu"):reshape({ array.size }):copy()
    local parts, width = lu.parts_of(host)
    local values = batch.values + 2 * (index - 1) * array.size
    for k = 0, array.size * width - 1 do
      values[width == 2 and k or 2 * k] = parts[k]
    end
    host:free()
  end
  return batch
end

-- Test matrices ---------------------------------------------------------------------------------------------------

function lu.random(dtype, count, rows, columns, seed)
  local batch, rounds = lu.zeros(dtype, count, rows, columns), lu.is_single(dtype)
  local values, state = batch.values, checks.generator(seed or 7919 * rows + columns)(1, 2 ^ 31 - 2)
  for k = 0, 2 * count * rows * columns - 1, lu.is_complex(dtype) and 1 or 2 do
    state = state * 48271 % 2147483647
    single[0] = state / 2 ^ 30 - 1
    values[k] = rounds and single[0] or state / 2147483647 * 2 - 1
  end
  return batch
end

-- A random order of 1..n, and its sign.
function lu.permutation(n, random)
  local order, sign = {}, 1
  for i = 1, n do
    local other = random(1, i)
    order[i] = order[other]
    order[other] = i
    sign = other == i and sign or -sign
  end
  return order, sign
end

-- Plain random matrices, which need pivoting. Of every seven, one is a permutation, one huge and one tiny.
function lu.mixed(dtype, count, n)
  local batch, random = lu.random(dtype, count, n, n, n), checks.generator(n + 1000)
  local huge = lu.is_single(dtype) and 1e25 or 1e200
  for member = 1, count do
    local scale = ({ [2] = huge, [5] = 1 / huge })[member % 7]
    local order = member % 7 == 3 and lu.permutation(n, random)
    if scale or order then
      batch:update(member, function(i, j, re, im)
        if order then
          return order[i] == j and 1 or 0, 0
        end
        return re * scale, im * scale
      end)
    end
  end
  return batch
end

-- Matrices that are safe with no pivoting. Pivoting would still swap their first two rows.
function lu.dominant(dtype, count, n)
  local batch = lu.random(dtype, count, n, n, n + 2000)
  for member = 1, count do
    for i = 1, n do
      batch:set(member, i, i, 2 * n + 1, 1)
    end
    if n > 1 then
      batch:set(member, 2, 1, 2 * n + 2, 0)
      batch:set(member, 2, 2, 4 * n + 4, 1)
    end
  end
  return batch
end

function lu.identity(dtype, count, n)
  local batch = lu.zeros(dtype, count, n, n)
  for member = 1, count do
    for i = 1, n do
      batch:set(member, i, i, 1, 0)
    end
  end
  return batch
end

-- The code of a member that holds NaN or infinity.
lu.NOT_FINITE = -1

local POISONS = { { 0 / 0, 0 }, { math.huge, 0 }, { -math.huge, 0 }, { 1, 0 / 0 }, { 1, math.huge } }

-- Makes one element NaN or infinite, in a way that `turn` chooses.
function lu.poison(batch, member, i, j, turn)
  local choice = POISONS[turn % (lu.is_complex(batch.dtype) and 5 or 3) + 1]
  batch:set(member, i, j, choice[1], choice[2])
end

function lu.clear_column(A, member, column)
  for i = 1, A.rows do
    A:set(member, i, column, 0, 0)
  end
end

-- Judges ----------------------------------------------------------------------------------------------------------

-- Judging every column of more than this many products would take too long, so a mix of all columns is judged.
local MOST_PRODUCTS = 3e7

-- The 1-norm of a member, or of one of its columns, with |re| + |im| as the size of an element.
local function norm(batch, member, column)
  local largest = 0
  for j = column or 1, column or batch.columns do
    local sum = 0
    for i = 1, batch.rows do
      local re, im = batch:get(member, i, j)
      sum = sum + abs(re) + abs(im)
    end
    largest = sum ~= sum and math.huge or max(largest, sum)
  end
  return largest
end

-- The product of two members, as a batch of one. `span(i)` gives the columns of A that count in row i.
local function multiply(A, a_member, B, b_member, span)
  local product = lu.zeros("c128", 1, A.rows, B.columns)
  local a, b, step = A.values, B.values, 2 * B.columns
  for i = 1, A.rows do
    local first, last = 1, A.columns
    if span then
      first, last = span(i)
    end
    for j = 1, B.columns do
      local re, im, p, q = 0, 0, A:place(a_member, i, first), B:place(b_member, first, j)
      for _ = first, last do
        re, im = re + a[p] * b[q] - a[p + 1] * b[q + 1], im + a[p] * b[q + 1] + a[p + 1] * b[q]
        p, q = p + 2, q + step
      end
      product:set(1, i, j, re, im)
    end
  end
  return product
end

local function accumulate(target, source, member, factor)
  local values = source.values + source:place(member, 1, 1)
  for k = 0, 2 * target.rows * target.columns - 1 do
    target.values[k] = target.values[k] + factor * values[k]
  end
  return target
end

-- A column of weights from 1/2 to 1.
local function weights(n)
  local column, random = lu.zeros("f64", 1, n, 1), checks.generator(n)
  column:update(1, function()
    return (1 + random()) / 2
  end)
  return column
end

local function assert_small(ratio, what, member)
  if ratio ~= ratio or ratio >= 30 then
    error(("member %d: %s is %g"):format(member, what, ratio), 0)
  end
end

local function judge_columns(A, B, X, member, roundoff)
  local residual, size = accumulate(multiply(A, member, X, member), B, member, -1), norm(A, member)
  for j = 1, X.columns do
    local ratio = norm(residual, 1, j) / (size * norm(X, member, j) * roundoff)
    assert_small(ratio, "the scaled residual of column " .. j, member)
  end
end

local function judge_mix(A, B, X, member, roundoff)
  local mix, x_size = weights(X.columns), 0
  local residual = accumulate(multiply(A, member, multiply(X, member, mix, 1), 1), multiply(B, member, mix, 1), 1, -1)
  for j = 1, X.columns do
    x_size = x_size + norm(X, member, j) * mix:get(1, j, 1)
  end
  assert_small(norm(residual, 1) / (norm(A, member) * x_size * roundoff), "the scaled residual", member)
end

local function assert_all_nan(batch, member)
  local values = batch.values + batch:place(member, 1, 1)
  for k = 0, 2 * batch.rows * batch.columns - 1, lu.is_complex(batch.dtype) and 1 or 2 do
    if values[k] == values[k] then
      error(("member %d has failed, but holds %g"):format(member, values[k]), 0)
    end
  end
end

lu.norm, lu.multiply, lu.accumulate, lu.assert_small = norm, multiply, accumulate, assert_small

-- Calls judge(member), except that a member with a code other than 0 must be all NaN.
local function each_member(result, codes, judge)
  for member = 1, result.count do
    if codes and codes[member] ~= 0 then
      assert_all_nan(result, member)
    else
      judge(member)
    end
  end
end

lu.each_member, lu.assert_all_nan = each_member, assert_all_nan

-- A X = B, by LAPACK's test: |b - A x| / (|A| |x| eps) < 30. `result` is an array or a list.
function lu.assert_solves(A, B, result, codes)
  local X = lu.read(result, B.rows, B.columns)
  assert.same({ A.dtype, A.count, A.count }, { X.dtype, B.count, X.count })
  local in_full = B.columns == 1 or A.count * A.rows ^ 2 * B.columns <= MOST_PRODUCTS
  each_member(X, codes, function(member)
    (in_full and judge_columns or judge_mix)(A, B, X, member, lu.roundoff(A.dtype))
  end)
end

function lu.assert_inverts(A, result, codes)
  lu.assert_solves(A, lu.identity(A.dtype, A.count, A.rows), result, codes)
end

-- Swaps the rows of `matrix` as a member's pivots say, and checks that those made no multiplier large.
local function apply_pivots(matrix, factors, pivots, member)
  local n, slack = factors.rows, 1 + 8 * lu.roundoff(factors.dtype)
  local bound = lu.is_complex(factors.dtype) and 2 * slack or 1 -- complex pivots are chosen by |re| + |im|
  for k = 1, n do
    local row = pivots:get(member, k, 1)
    if row < k or row > n then
      error(("member %d: pivot %d is %d"):format(member, k, row), 0)
    end
    for j = 1, matrix.columns do
      local re, im = matrix:get(1, k, j)
      matrix:set(1, k, j, matrix:get(1, row, j))
      matrix:set(1, row, j, re, im)
    end
    for j = 1, k - 1 do
      local re, im = factors:get(member, k, j)
      if re * re + im * im > bound then
        error(("member %d: L(%d, %d) is %g%+gi"):format(member, k, j, re, im), 0)
      end
    end
  end
end

-- P A = L U, by LAPACK's test: |L U - P A| / (n |A| eps) < 30. `swaps` is nil with no pivoting.
function lu.assert_factors(A, result, swaps, codes)
  local n = A.rows
  local factors, pivots = lu.read(result, n, n), swaps and lu.read(swaps, n, 1)
  assert.same({ A.dtype, A.count }, { factors.dtype, factors.count })
  local probe = A.count * n ^ 3 <= MOST_PRODUCTS and lu.identity("f64", 1, n) or weights(n)
  each_member(factors, codes, function(member)
    local upper = multiply(factors, member, probe, 1, function(i)
      return i, n
    end)
    local lower = multiply(factors, member, upper, 1, function(i)
      return 1, i - 1
    end)
    local expected = multiply(A, member, probe, 1)
    if pivots then
      apply_pivots(expected, factors, pivots, member)
    end
    local difference = accumulate(accumulate(lower, upper, 1, 1), expected, 1, -1)
    assert_small(norm(difference, 1) / (n * norm(A, member) * lu.roundoff(A.dtype)), "the error of L U", member)
  end)
end

-- The array or list holds exactly the batch's values.
function lu.assert_holds(batch, source)
  local found = lu.read(source, batch.rows, batch.columns)
  assert.equal(batch.count, found.count)
  for k = 0, 2 * batch.count * batch.rows * batch.columns - 1 do
    local a, b = batch.values[k], found.values[k]
    if a ~= b and (a == a or b == b) then
      error(("element %d is %.17g, not %.17g"):format(math.floor(k / 2) + 1, b, a), 0)
    end
  end
end

-- A table of `count` zeros, the codes of members that have not failed.
function lu.no_codes(count)
  local codes = {}
  for member = 1, count do
    codes[member] = 0
  end
  return codes
end

-- An array for `info`, filled with a number that is no code.
function lu.new_info(shape)
  return lm.full(shape, -99, { dtype = "i32" })
end

return lu
