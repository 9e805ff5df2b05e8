-- Lists of triplets as a plain model of sparse matrices: { rows, cols, values, shape }.
local assert = require "luassert"
local lm = require "lumat"

local triplets = {}

triplets.formats = { "csr", "csc" }

-- `count` triplets in any order, with duplicates. The values are small whole numbers, zeros among them.
function triplets.random(random, shape, count)
  local list = { rows = {}, cols = {}, values = {}, shape = shape }
  for k = 1, shape[1] * shape[2] > 0 and count or 0 do
    list.rows[k], list.cols[k], list.values[k] = random(1, shape[1]), random(1, shape[2]), random(-3, 3)
  end
  return list
end

-- Of any small shape, empty ones too, and from nearly empty to full.
function triplets.small(random)
  local shape = { random(0, 12), random(0, 12) }
  return triplets.random(random, shape, random(0, 1) == 0 and random(0, 10) or random(0, 4 * shape[1] * shape[2]))
end

function triplets.matrix(list, options)
  return lm.sparse.coo(list.rows, list.cols, list.values, list.shape, options)
end

-- The stored entries in a format's order. `move(row, col, value)` may give each another place, or none.
function triplets.entries(list, format, move)
  local found, keys, width = {}, {}, 2 ^ 26
  for k, value in ipairs(list.values) do
    local row, col = list.rows[k], list.cols[k]
    if move then
      row, col = move(row, col, value)
    end
    if row and col then
      local key = format == "csc" and col * width + row or row * width + col
      if not found[key] then
        keys[#keys + 1], found[key] = key, { row, col, 0 }
      end
      found[key][3] = found[key][3] + value
    end
  end
  table.sort(keys)
  local result = { rows = {}, cols = {}, values = {}, shape = list.shape }
  for k, key in ipairs(keys) do
    result.rows[k], result.cols[k], result.values[k] = unpack(found[key])
  end
  return result
end

function triplets.dense(list)
  local dense = {}
  for row = 1, list.shape[1] do
    dense[row] = {}
    for col = 1, list.shape[2] do
      dense[row][col] = 0
    end
  end
  for k, value in ipairs(list.values) do
    dense[list.rows[k]][list.cols[k]] = dense[list.rows[k]][list.cols[k]] + value
  end
  return dense
end

-- Asserts that the matrix stores exactly these entries, in this order.
function triplets.assert_stored(expected, S, shape)
  local rows, cols, values = S:triplets()
  assert.same(shape or expected.shape, S.shape)
  assert.equal(#expected.values, S.nnz)
  for name, array in pairs { rows = rows, cols = cols, values = values } do
    for k, actual in ipairs(array:totable()) do
      if actual ~= expected[name][k] then
        error(("%s[%d] is %s, not %s"):format(name, k, actual, expected[name][k]), 2)
      end
    end
  end
end

return triplets
