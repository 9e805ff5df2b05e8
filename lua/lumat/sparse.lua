-- The parts of sparse matrices that are written in Lua.
local core = require "lumat.core"
local meta, methods, properties = core.sparse_meta, core.sparse_methods, core.sparse_properties
local lm, raise = core.lm, core.internal.raise

local sparse = {}

meta.__index = require "lumat.fields" {
  noun = "a sparse matrix",
  methods = methods,
  properties = properties,
  subscript = function() raise "S[i]: a sparse matrix cannot be indexed; use slice, triplets or todense" end,
  instead = {
    transpose = "S.T", toarray = "S:todense()", data = "S.values", tocoo = "S:triplets()", dot = "S:matmul",
    eliminate_zeros = "S:prune()", solve = "S:cg, S:gmres or S:todense():solve", lasso = "S:todense():lasso",
    totable = "S:todense():totable() or S:triplets()", size = "S.nnz or S.shape",
  },
}

function meta.__newindex()
  raise "S[i] = v: the pattern of a sparse matrix never changes; write to the array S.values"
end

local SHOWN_ENTRIES = 10

---A heading, then the first entries with their places.
---@param matrix lumat.Sparse
---@return string
function meta.__tostring(matrix)
  local alive, dtype = pcall(properties.dtype, matrix)
  if not alive then
    return "freed sparse matrix"
  end
  local shape, count = matrix.shape, matrix.nnz
  local lines = {
    ("%s %s matrix (%d, %d) on %s, %d stored %s"):format(
      dtype, matrix.format, shape[1], shape[2], matrix.device, count, count == 1 and "entry" or "entries"
    ),
  }
  local function texts(array)
    return require("lumat.printing").format_values(core.internal.exact_table(array), array.dtype)
  end
  local rows, cols = core.internal.first_coordinates(matrix, SHOWN_ENTRIES)
  local row_texts, col_texts = texts(rows), texts(cols)
  for i, value in ipairs(texts(matrix.values:slice { 1, SHOWN_ENTRIES })) do
    lines[i + 1] = ("  (%s, %s)  %s"):format(row_texts[i], col_texts[i], value)
  end
  lines[#lines + 1] = count > SHOWN_ENTRIES and "  ..." or nil
  return require("lumat.printing").hand_over(table.concat(lines, "\n"))
end

-- Lua calls a comparison's metamethod only if both operands have the very same one.
meta.__lt, meta.__le, meta.__eq = core.array_meta.__lt, core.array_meta.__le, core.array_meta.__eq

---lm.allclose with a sparse operand. It looks for elements that are apart, since two zeros are not, and so the mask
---of two sparse matrices is sparse too.
---@param x any
---@param y any
---@param options? lumat.CloseOptions
---@param rtol number
---@param atol number
---@param broadcast function this and the next two are those of `lm`, but their errors say allclose
---@param any function
---@param lnot function
---@return any
function sparse.allclose(x, y, options, rtol, atol, broadcast, any, lnot)
  options = options or {}
  local apart = broadcast(function(a, b)
    local distance = lm.abs(a / 1 - b / 1) -- a quotient is never an integer, which could wrap
    local close = lm.lor(lm.land(lm.le(distance, atol + rtol * lm.abs(b / 1)), lm.isfinite(distance)), lm.eq(a, b))
    return lm.lnot(options.equal_nan and lm.lor(close, lm.land(lm.isnan(a), lm.isnan(b))) or close)
  end, x, y)
  local any_apart = any(apart, { axis = options.axis, keepdims = options.keepdims })
  if not lm.is_recording() then
    apart:free()
  end
  return (lnot(any_apart, { out = options.out }))
end

return sparse
