-- Packed triangles, whose columns follow one another as in BLAS. Each function gathers by indices that are
-- computed on the array's device, so it takes any type and batch. Their bindings have checked the arguments.
local core = require "lumat.core"
local lm, internal = core.lm, core.internal

local packed = {}

local MOST_ROWS, EDGE = 32, 3

---The indices are in range, so there is no failure to wait for.
---@param array lumat.Array
---@param indices lumat.Array
---@return lumat.Array
local function gather(array, indices)
  return (lm.pointer_mode("device", lm.take, array, indices, { axis = -1 }))
end

---Where entry (i, j) or its mirror image is stored. Read backwards, a lower triangle is an upper one.
---@param rows lumat.Array
---@param columns lumat.Array
---@param n integer
---@param lower boolean
---@return lumat.Array
local function places(rows, columns, n, lower)
  return lm.broadcast(function(i, j)
    if lower then
      i, j = n + 1 - i, n + 1 - j
    end
    local column = lm.maximum(i, j)
    local place = lm.minimum(i, j) + (column * (column - 1) / 2):astype "i64"
    return lower and n * (n + 1) / 2 + 1 - place or place
  end, rows:unsqueeze(-1), columns)
end

---@param A lumat.Array
---@param n integer
---@param lower boolean
---@return lumat.Array
function packed.pack(A, n, lower)
  local count, shape, strides = n * (n + 1) / 2, A.shape, A.strides
  local by_columns = strides[#shape - 1] == 1
  local down, across = by_columns and 1 or n, by_columns and n or 1
  local steps = lower and lm.range(count - 1, 0, -1, { device = A.device })
    or lm.range(0, count - 1, 1, { device = A.device })
  local indices = lm.broadcast(function(k)
    local column = lm.floor((lm.sqrt(8 * k + 1) - 1) / 2)
    local offset = (k - column * (column + 1) / 2) * down + column * across
    return (lower and n * n - offset or offset + 1):astype "i64"
  end, steps)
  table.remove(shape)
  shape[#shape] = n * n
  return gather((by_columns and A.T or A):reshape(shape), indices)
end

---@param AP lumat.Array
---@param n integer
---@param lower boolean
---@param fill? "zero"|"symmetric"|"hermitian"
---@return lumat.Array
function packed.unpack(AP, n, lower, fill)
  local numbers = lm.range(1, n, 1, { device = AP.device })
  local A = gather(AP, places(numbers, numbers, n, lower))
  if fill == "symmetric" or (fill == "hermitian" and lm.dtype(A.dtype).real == A.dtype) then
    return A
  elseif fill ~= "hermitian" then
    return lower and lm.tril(A) or lm.triu(A)
  end
  return lm.broadcast(function(a, i, j)
    return lm.where(lm.eq(i, j), lm.real(a), lm.where((lower and lm.gt or lm.lt)(i, j), a, lm.conj(a)))
  end, A, numbers:unsqueeze(-1), numbers, { out = A })
end

---@param n integer
---@return integer[] the rows and columns that are shown
local function shown_numbers(n)
  local numbers = {}
  for i = 1, n > MOST_ROWS and 2 * EDGE or n do
    numbers[i] = n > MOST_ROWS and i > EDGE and n - 2 * EDGE + i or i
  end
  return numbers
end

---@param AP lumat.Array
---@param numbers integer[]
---@param n integer
---@param lower boolean
---@return string[] the shown entries of the symmetric matrix, row after row, in one width
local function shown_texts(AP, numbers, n, lower)
  local chosen = lm.array(numbers, { dtype = "i64", device = AP.device })
  local values = internal.exact_table(gather(AP, places(chosen, chosen, n, lower):reshape { -1 }))
  return require("lumat.printing").format_values(values, AP.dtype)
end

---@param AP lumat.Array
---@param n integer
---@param lower boolean
---@return string
function packed.format_packed(AP, n, lower)
  if n == 0 then
    return ""
  end
  local numbers = shown_numbers(n)
  local texts, lines = shown_texts(AP, numbers, n, lower), {}
  for i = 1, #numbers do
    local cells = {}
    for j = 1, lower and i or #numbers do
      local stored = lower or j >= i
      if n > MOST_ROWS and j == EDGE + 1 then
        cells[#cells + 1] = (lower or i < j) and "..." or "   "
      end
      cells[#cells + 1] = stored and texts[(i - 1) * #numbers + j] or (" "):rep(#texts[1])
    end
    lines[i] = table.concat(cells, "  ")
  end
  if n > MOST_ROWS then
    table.insert(lines, EDGE + 1, "...")
  end
  return table.concat(lines, "\n")
end

return packed
