-- Sparse operands for the model in spec/support/blas.lua, whose small whole numbers make every sum exact.
local assert = require "luassert"
local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"

local products = {}

products.formats = { "csr", "csc" }
products.ops = { "N", "T", "C" }

local random = checks.generator(11)

-- About this share of the entries is not zero, and the second row has none.
function products.random(dtype, rows, columns, density)
  return blas.build(rows, columns, function(i)
    return i ~= 2 and random() < (density or 0.4) and blas.number(dtype) or 0
  end)
end

-- The model's entries that are not the number 0.
function products.sparse(M, dtype, format)
  local rows, columns, values = {}, {}, {}
  for i = 1, M.rows do
    for j = 1, M.columns do
      if M[i][j] ~= 0 then
        rows[#rows + 1], columns[#columns + 1], values[#values + 1] = i, j, M[i][j]
      end
    end
  end
  local function vector(list, type)
    return #list > 0 and lm.array(list, { dtype = type }) or lm.zeros({ 0 }, { dtype = type })
  end
  return lm.sparse.coo(
    vector(rows, "i32"), vector(columns, "i32"), vector(values, dtype), { M.rows, M.columns }, { format = format }
  )
end

-- Asserts that a dense matrix, or a vector as one column, holds exactly the model's values.
function products.holds(M, array, label)
  assert.same(array.ndim == 1 and { M.rows } or { M.rows, M.columns }, array.shape)
  local values = (array.ndim == 1 and array:unsqueeze(2) or array):totable()
  for i = 1, M.rows do
    for j = 1, M.columns do
      if lm.abs(M[i][j] - values[i][j]) ~= 0 then
        error(("%s: (%d, %d) is %s, not %s"):format(label or "result", i, j, values[i][j], M[i][j]), 2)
      end
    end
  end
end

return products
