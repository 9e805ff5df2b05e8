-- Random functions of sparse and dense operands, judged by plain Lua. All values are small multiples of a power of two,
-- so every type computes them exactly.
local assert = require "luassert"
local busted = require "busted"
local checks = require "spec.support.checks"
local lm = require "lumat"
local model = require "spec.support.sparse_broadcast"

local NAN, INF = model.NAN, model.INF
local SPARSE_VALUES = { i32 = { -2, -1, 0, 1, 2, 3 }, real = { -2, -2, -1, -1, 0, 1, 1, 2, 2, 0.5, 3, NAN, INF } }
local DENSE_VALUES = { i32 = { -2, -1, 0, 1, 4 }, real = { -2, -1, 0, 0.5, 1, 2, 4, NAN, INF } }

local function pick(random, list)
  return list[random(1, #list)]
end

-- Each rule joins parts that are zero where their sparse operands are, and perhaps a dense operand, into another such
-- part. It has a traced form and a plain one. `scales` marks those under which an entry that is not stored stays zero.
local function add(a, b) return a + b end
local function subtract(a, b) return a - b end
local function multiply(a, b) return a * b end
local function triple(a) return -3 * a end
local function shifted(a, b) return (a + 1) * (b - 1) + 1 end
local function divide(a, b) return a / b end
local JOINS = {
  { add, add }, { subtract, subtract }, { multiply, multiply }, { shifted, shifted },
  { lm.maximum, function(a, b) return (a > b or a ~= a) and a or b end },
  { function(a, b, d) return lm.where(d:gt(0), a, b) end, function(a, b, d) return d > 0 and a or b end },
}
local WRAPS = {
  { triple, triple }, { lm.abs, math.abs },
  { multiply, multiply, scales = true }, { divide, divide, scales = true },
  { function(a, d) return (d + 1) * a end, function(a, d) return (d + 1) * a end, scales = true },
}

-- A tree over the sparse operands from `first` to `last`.
local function random_tree(random, first, last, dense_count)
  local tree = { leaf = first }
  if first < last then
    local middle = random(first, last - 1)
    tree = {
      random_tree(random, first, middle, dense_count), random_tree(random, middle + 1, last, dense_count),
      rule = pick(random, JOINS), dense = random(1, dense_count),
    }
  end
  return random() < 0.5 and tree or { tree, rule = pick(random, WRAPS), dense = random(1, dense_count) }
end

local function trace(tree, sparse, dense)
  if tree.leaf then
    return sparse[tree.leaf]
  end
  local a, d = trace(tree[1], sparse, dense), dense[tree.dense]
  if tree[2] then
    local b = trace(tree[2], sparse, dense)
    return tree.rule[1] == lm.maximum and lm.maximum(a, b) or tree.rule[1](a, b, d)
  end
  return tree.rule.scales and tree.rule[1](a, d) or tree.rule[1](a)
end

-- The value at a key. `stored` tells whether any sparse operand of the whole function stores it.
local function evaluate(tree, sparse, dense, key, stored)
  if tree.leaf then
    return sparse[tree.leaf][key] or 0
  end
  local a, d = evaluate(tree[1], sparse, dense, key, stored), dense[tree.dense](key)
  if tree[2] then
    return tree.rule[2](a, evaluate(tree[2], sparse, dense, key, stored), d)
  end
  return tree.rule.scales and not stored and 0 or tree.rule[2](a, d)
end

-- A dense operand of one kind, and its value by key.
local function random_dense(random, shape, kind, dtype)
  local by_row, by_column = kind ~= "row" and kind ~= "scalar", kind ~= "column" and kind ~= "scalar"
  local rows = {}
  for i = 1, by_row and shape[1] or 1 do
    rows[i] = {}
    for j = 1, by_column and shape[2] or 1 do
      rows[i][j] = pick(random, DENSE_VALUES[dtype] or DENSE_VALUES.real)
    end
  end
  local array = lm.array(rows, { dtype = dtype, order = kind == "column-major" and "F" or nil })
  return kind == "row" and array[1] or kind == "scalar" and array:at(1, 1) or array, function(key)
    local i, j = model.place(shape, key)
    return rows[by_row and i or 1][by_column and j or 1]
  end
end

local PATTERNS = {
  { shape = { 7, 9 }, most = 50 },
  { shape = { 4, 5 }, most = 0 },
  { shape = { 40, 30 }, most = 900 },
  { shape = { 3, 900 }, most = 800, place = function(i, j) return j % 50 == 0 and i or 2, j end },
  { shape = { 900, 3 }, most = 30 },
}

local function random_operands(random, signature, pattern)
  local operands, sparse, dense = {}, {}, {}
  for n, operand in ipairs(signature.sparse) do
    local values = SPARSE_VALUES[operand.dtype] or SPARSE_VALUES.real
    local count = random() < 0.15 and 0 or random(0, pattern.most)
    sparse[n] = model.entries(random, pattern.shape, count, values, pattern.place)
    operands[n] = model.matrix(sparse[n], pattern.shape, operand.format, operand.dtype)
  end
  for n, operand in ipairs(signature.dense) do
    operands[#operands + 1], dense[n] = random_dense(random, pattern.shape, operand.kind, operand.dtype)
  end
  return operands, sparse, dense
end

local function random_signature(random, sparse_count)
  local types, signature = { "f32", "f32", "f64", "i32" }, { sparse = {}, dense = {} }
  for n = 1, sparse_count do
    signature.sparse[n] = { format = pick(random, { "csr", "csc" }), dtype = pick(random, types) }
  end
  for n = 1, random(1, 2) do
    local kind = pick(random, { "row", "column", "scalar", "row-major", "column-major" })
    signature.dense[n] = { kind = kind, dtype = pick(random, types) }
  end
  signature.out_format = pick(random, { "csr", "csc" })
  return signature
end

-- Checks one seeded function on several patterns. `result` is "sparse", "out" or "dense".
local function check_function(seed, sparse_count, result)
  local random = checks.generator(seed)
  local signature = random_signature(random, sparse_count)
  local tree = random_tree(random, 1, sparse_count, #signature.dense)
  local offset = result == "sparse" and 0 or 1
  local function f(...)
    local value = trace(tree, { ... }, { select(sparse_count + 1, ...) })
    return offset == 0 and value or (value + offset):astype "f64"
  end
  for _, pattern in ipairs(PATTERNS) do
    local shape = pattern.shape
    local operands, sparse, dense = random_operands(random, signature, pattern)
    local function run(options)
      operands[sparse_count + #dense + 1] = options
      return lm.broadcast(f, unpack(operands))
    end
    local union = model.union(sparse)
    local function expected(key)
      return evaluate(tree, sparse, dense, key, union[key] ~= nil) + offset
    end
    if result == "dense" then
      model.check_dense(run(), shape, expected)
    elseif result == "out" then
      local keys = model.entries(random, shape, pattern.most, { 7 }, pattern.place)
      model.check_sparse(run { out = model.matrix(keys, shape, signature.out_format, "f64") }, keys, expected, true)
    else
      assert.equal(signature.sparse[1].format, run().format)
      model.check_sparse(run(), union, expected, sparse_count == 1)
      model.check_sparse(run { keep_zeros = true }, union, expected, true)
    end
  end
end

-- Declares a spec for each seed. They are spread over several files, since each compiles its own kernels.
return function(result, first_seed, last_seed)
  busted.describe(("a random function (%s result)"):format(result), function()
    for seed = first_seed, last_seed do
      local operands = seed % 4 + 1
      busted.it(("matches plain Lua for seed %d, with %d sparse operands"):format(seed, operands), function()
        check_function(seed, operands, result)
      end)
    end
  end)
end
