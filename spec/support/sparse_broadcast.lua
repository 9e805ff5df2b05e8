-- A plain Lua model of sparse broadcasts. A model matrix maps the key (i - 1) * cols + j of each stored entry to its
-- value, and a model function takes the key and gives the expected value.
local assert = require "luassert"
local lm = require "lumat"

local model = {}

model.NAN, model.INF = 0 / 0, math.huge

function model.place(shape, key)
  return math.floor((key - 1) / shape[2]) + 1, (key - 1) % shape[2] + 1
end

-- `count` entries or fewer, at the places that place() gives, with values drawn from the list.
function model.entries(random, shape, count, values, place)
  local entries = {}
  for _ = 1, count do
    local i, j = random(1, shape[1]), random(1, shape[2])
    if place then
      i, j = place(i, j)
    end
    entries[(i - 1) * shape[2] + j] = values[random(1, #values)]
  end
  return entries
end

function model.matrix(entries, shape, format, dtype)
  local rows, cols, values = {}, {}, {}
  for key, value in pairs(entries) do
    local n = #rows + 1
    rows[n], cols[n] = model.place(shape, key)
    values[n] = value
  end
  return lm.sparse.coo(rows, cols, lm.array(values, { dtype = dtype }), shape, { format = format })
end

function model.union(list)
  local keys = {}
  for _, entries in ipairs(list) do
    for key in pairs(entries) do
      keys[key] = true
    end
  end
  return keys
end

local function same(a, b)
  return a == b or (a ~= a and b ~= b)
end

local function fail(shape, key, got, expected)
  local i, j = model.place(shape, key)
  error(("at (%d, %d): got %s, expected %s"):format(i, j, tostring(got), tostring(expected)))
end

-- Asserts that S is sorted and stores exactly the `keys`, less those whose value is zero unless `keeps_zeros`.
function model.check_sparse(S, keys, expected, keeps_zeros)
  assert.is_true(lm.is_sparse(S))
  local shape, by_rows, count, previous = S.shape, S.format == "csr", 0, 0
  for key in pairs(keys) do
    count = count + ((keeps_zeros or expected(key) ~= 0) and 1 or 0)
  end
  assert.equal(count, S.nnz)
  local rows, cols, values = S:triplets()
  rows, cols, values = rows:totable(), cols:totable(), values:totable()
  for n = 1, count do
    local key = (rows[n] - 1) * shape[2] + cols[n]
    local order = by_rows and key or (cols[n] - 1) * shape[1] + rows[n]
    local wanted = keys[key] and (keeps_zeros or expected(key) ~= 0) and expected(key)
    if order <= previous or not same(values[n], wanted) then
      fail(shape, key, values[n], wanted)
    end
    previous = order
  end
end

function model.check_dense(D, shape, expected)
  assert.is_true(lm.is_array(D))
  assert.same(shape, D.shape)
  for i, row in ipairs(D:totable()) do
    for j, value in ipairs(row) do
      local key = (i - 1) * shape[2] + j
      if not same(value, expected(key)) then
        fail(shape, key, value, expected(key))
      end
    end
  end
end

return model
