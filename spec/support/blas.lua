-- A plain model of BLAS, and operands in every layout. Entries are small whole numbers, real or complex, and a model
-- matrix is a table of rows; a vector is one column.
local assert = require "luassert"
local lm = require "lumat"
local checks = require "spec.support.checks"

local blas = {}

blas.types = { "f32", "f64", "c64", "c128" }
blas.vector_layouts = { "plain", "strided", "reversed" }
blas.matrix_layouts = { "rows", "columns", "padded rows", "padded columns", "scattered" }

local random = checks.generator(3)
local GUARD = 77

function blas.conj(z)
  return type(z) == "number" and z or lm.complex(z.re, -z.im)
end

function blas.real(z)
  return (checks.parts(z))
end

function blas.is_complex(dtype)
  return dtype:sub(1, 1) == "c"
end

-- Never zero.
function blas.number(dtype)
  local re = random(1, 3) * (2 * random(0, 1) - 1)
  return blas.is_complex(dtype) and lm.complex(re, random(-3, 3)) or re
end

function blas.pick(list)
  return list[random(1, #list)]
end

function blas.build(rows, columns, entry)
  local M = { rows = rows, columns = columns }
  for i = 1, rows do
    M[i] = {}
    for j = 1, columns do
      M[i][j] = entry(i, j)
    end
  end
  return M
end

function blas.random(dtype, rows, columns)
  return blas.build(rows, columns or 1, function() return blas.number(dtype) end)
end

function blas.op(trans, M)
  return trans == "N" and M or blas.build(M.columns, M.rows, function(i, j)
    return trans == "C" and blas.conj(M[j][i]) or M[j][i]
  end)
end

-- alpha A B + beta C, where beta and C may be left out.
function blas.product(alpha, A, B, beta, C)
  return blas.build(A.rows, B.columns, function(i, j)
    local sum = 0
    for k = 1, A.columns do
      sum = sum + A[i][k] * B[k][j]
    end
    return alpha * sum + (C and beta * C[i][j] or 0)
  end)
end

local function stored(uplo, i, j)
  return i == j or (uplo == "U") == (i < j)
end

-- The triangle of M, and `other`'s entries in the rest.
function blas.merge(uplo, M, other)
  return blas.build(M.rows, M.rows, function(i, j) return (stored(uplo, i, j) and M or other)[i][j] end)
end

-- The full matrix that M's triangle stands for.
function blas.mirrored(uplo, M, hermitian)
  local full = blas.merge(uplo, M, blas.op(hermitian and "C" or "T", M))
  for i = 1, hermitian and M.rows or 0 do
    full[i][i] = blas.real(full[i][i])
  end
  return full
end

function blas.triangular(uplo, diag, M)
  return blas.build(M.rows, M.rows, function(i, j)
    return i == j and diag == "U" and 1 or stored(uplo, i, j) and M[i][j] or 0
  end)
end

-- A square matrix whose triangles solve with no rounding: the diagonal holds powers of two, some times i.
function blas.solvable(dtype, n)
  local M = blas.random(dtype, n, n)
  for i = 1, n do
    M[i][i] = blas.pick { 2, -2, blas.is_complex(dtype) and lm.complex(0, 2) or 4 }
  end
  return M
end

function blas.packed(uplo, M)
  local column = { columns = 1 }
  for j = 1, M.rows do
    for i = uplo == "U" and 1 or j, uplo == "U" and j or M.rows do
      column[#column + 1] = { M[i][j] }
    end
  end
  column.rows = #column
  return column
end

-- Operands ------------------------------------------------------------------------------------------------------

-- For each layout: whether the memory holds the transpose, then the steps between its rows and between its columns,
-- and a margin around them.
local PLACEMENTS = {
  plain = { false, 1, 1, 0 },
  strided = { false, 3, 1, 0 },
  reversed = { false, -2, 1, 0 },
  rows = { false, 1, 1, 0 },
  columns = { true, 1, 1, 0 },
  ["padded rows"] = { false, 1, 1, 1 },
  ["padded columns"] = { true, 1, 1, 1 },
  scattered = { false, -1, 2, 1 },
}

-- The extent that holds `count` places `step` apart, and their range in it.
local function spread(count, step, margin)
  local last = margin + (count - 1) * math.abs(step) + 1
  return last + margin, step > 0 and { margin + 1, last, step } or { last, margin + 1, step }
end

-- M among guard values, and the ranges that select it.
local function surrounded(M, layout)
  local transposed, down, across, margin = unpack(PLACEMENTS[layout])
  M = blas.op(transposed and "T" or "N", M)
  local rows, row_range = spread(M.rows, down, margin)
  local columns, column_range = spread(M.columns, across, margin)
  local whole = blas.build(rows, columns, function() return GUARD end)
  for i = 1, M.rows do
    for j = 1, M.columns do
      whole[row_range[1] + (i - 1) * down][column_range[1] + (j - 1) * across] = M[i][j]
    end
  end
  return whole, row_range, column_range
end

local function assert_equal(model, values, label)
  for i = 1, model.rows do
    for j = 1, model.columns do
      local re, im = checks.parts(model[i][j] - values[i][j])
      if re ~= 0 or im ~= 0 then
        assert(false, ("%s: (%d, %d) is %s, not %s"):format(label, i, j, values[i][j], model[i][j]))
      end
    end
  end
end

-- A view that holds M, and a function that asserts what it holds now and that the memory around it is unchanged.
function blas.operand(M, dtype, layout)
  local is_vector = layout == "plain" or layout == "strided" or layout == "reversed"
  if M.rows * M.columns == 0 then
    local empty = lm.zeros(is_vector and { 0 } or { M.rows, M.columns }, { dtype = dtype })
    return empty, function(expected) assert.equal(expected.rows * expected.columns, empty.size) end
  end
  local whole, row_range, column_range = surrounded(M, layout)
  local parent = lm.array({ unpack(whole) }, { dtype = dtype })
  local view = parent:slice(row_range, is_vector and 1 or column_range)
  return PLACEMENTS[layout][1] and view.T or view, function(expected, label)
    assert_equal(surrounded(expected, layout), parent:totable(), ("%s %s, %s"):format(dtype, layout, label or ""))
  end
end

-- The value as it is, or as a 0-d array.
function blas.scalar(value, dtype)
  return random(0, 1) == 0 and value or lm.full({}, value, { dtype = dtype })
end

-- Calls fn with each way to choose one item from each list.
function blas.each(lists, fn, ...)
  local list = lists[select("#", ...) + 1]
  if not list then
    return fn(...)
  end
  for _, item in ipairs(list) do
    local chosen = { ... }
    chosen[#chosen + 1] = item
    blas.each(lists, fn, unpack(chosen))
  end
end

return blas
