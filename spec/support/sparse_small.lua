-- Small matrices written out in full, and assertions about them.
local assert = require "luassert"
local lm = require "lumat"

local function sparse(rows, format)
  return lm.sparse(lm.array(rows), { format = format })
end

-- As text, in which NaN equals NaN and the sign of zero does not count.
local function text_of(rows)
  local lines = {}
  for i, row in ipairs(rows) do
    local cells = {}
    for j, value in ipairs(row) do
      cells[j] = value ~= value and "NaN" or value == 0 and "0" or tostring(value)
    end
    lines[i] = table.concat(cells, " ")
  end
  return table.concat(lines, "; ")
end

local function is_sparse(rows, count, S)
  assert.is_true(lm.is_sparse(S))
  assert.equal(text_of(rows), text_of(S:todense():totable()))
  assert.equal(count, S.nnz)
end

local function is_dense(rows, D)
  assert.is_true(lm.is_array(D))
  assert.equal(text_of(rows), text_of(D:totable()))
end

return { sparse = sparse, is_sparse = is_sparse, is_dense = is_dense }
