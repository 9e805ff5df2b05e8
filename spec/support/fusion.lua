-- Random bodies for the fusion pass, each with a model in plain Lua. All values are small whole
-- numbers, so that every sum is exact in any order.
local assert = require "luassert"
local checks = require "spec.support.checks"
local internal = require("lumat.core").internal
local lm = require "lumat"

local fusion = {}

local MODULUS = 13

-- How many commands a recording of fn has; a loop in it counts as its body.
function fusion.commands(fn)
  return internal.command_count(internal.record(function()
    lm.pointer_mode("device", fn)
  end))
end

-- A view is `count` elements of one of the stores, or a 0-d array if it has no count.
local function array_of(stores, view)
  local store = stores[view.store]
  if not view.count then
    return store:at(view.first)
  end
  return store:slice { view.first, view.first + (view.count - 1) * view.step, view.step }
end

local function element(stores, view, i)
  return stores[view.store][view.first + (view.count and (i - 1) * view.step or 0)]
end

-- Every result is computed before the first is written, as overlapping operands require.
local function model_map(stores, target, formula, inputs)
  local results = {}
  for i = 1, target.count or 1 do
    results[i] = formula(element(stores, inputs[1], i), element(stores, inputs[2], i), element(stores, inputs[3], i))
  end
  for i, result in ipairs(results) do
    stores[target.store][target.first + (i - 1) * (target.step or 0)] = result
  end
end

local function combine(a, b, c)
  return (a * b + c) % MODULUS
end

local folds = {
  sum = function(total, x)
    return total + x
  end,
  dot = function(total, x, y)
    return total + x * y
  end,
  max = function(total, x)
    return math.max(total, x)
  end,
}

-- Each makes one step, as its two forms: on arrays and on tables.
local makers = {}

function makers.broadcast(target, inputs)
  return function(get)
    lm.broadcast(combine, get(inputs[1]), get(inputs[2]), get(inputs[3]), { out = get(target) })
  end, function(stores)
    model_map(stores, target, combine, inputs)
  end
end

function makers.operators(target, inputs)
  return function(get)
    get(target):assign(combine(get(inputs[1]), get(inputs[2]), get(inputs[3])))
  end, function(stores)
    model_map(stores, target, combine, inputs)
  end
end

function makers.copy(target, inputs)
  return function(get)
    get(target):assign(get(inputs[2]))
  end, function(stores)
    model_map(stores, target, function(_, b)
      return b
    end, inputs)
  end
end

-- Its alpha is a scalar, and its x is like the target.
function makers.axpy(target, inputs)
  return function(get)
    lm.blas.axpy(get(inputs[1]), get(inputs[2]), get(target))
    lm.mod(get(target), MODULUS, { out = get(target) })
  end, function(stores)
    model_map(stores, target, combine, { inputs[1], inputs[2], target })
  end
end

local function make_reduction(name, target, x, y)
  return function(get)
    lm.mod(name == "dot" and lm.dot(get(x), get(y)) or lm[name](get(x)), MODULUS, { out = get(target) })
  end, function(stores)
    local total = 0
    for i = 1, x.count do
      total = folds[name](total, element(stores, x, i), element(stores, y, i))
    end
    stores[target.store][target.first] = total % MODULUS
  end
end

-- Stores 1 to 3 hold vectors and 4 holds scalars. Most views are plain, so that runs of steps fuse;
-- the rest are shifted, reversed, interleaved or shorter, or are scalars inside a vector's store.
local function view_makers(random, count)
  local function vector(length)
    local layouts = { { 2, 1 }, { length, -1 }, { 1, 2 }, { 2, 2 }, { length + 1, 1 } }
    local layout = layouts[random(1, 4 * #layouts)] or { 1, 1 }
    return { store = random(1, 3), first = layout[1], step = layout[2], count = length }
  end
  local function scalar()
    local places = { 1, 2, count, 2 * count }
    local store = random() < 0.8 and 4 or random(1, 3)
    return { store = store, first = store == 4 and random(1, 4) or places[random(1, 4)] }
  end
  return vector, scalar
end

local function random_step(random, count)
  local vector, scalar = view_makers(random, count)
  local length, kind = random() < 0.9 and count or count - 1, random(1, 10)
  local name = ({ "broadcast", "operators", "copy", "axpy" })[random(1, kind <= 3 and 3 or 4)]
  if kind <= 3 then
    return makers[name](scalar(), { scalar(), scalar(), scalar() })
  elseif kind <= 7 then
    return makers[name](vector(length), { scalar(), vector(length), random() < 0.7 and vector(length) or scalar() })
  end
  return make_reduction(({ "sum", "dot", "max" })[kind - 7], scalar(), vector(length), vector(length))
end

local function random_stores(random, count)
  local stores = {}
  for store = 1, 4 do
    stores[store] = {}
    for i = 1, store == 4 and 4 or 2 * count do
      stores[store][i] = random(0, MODULUS - 1)
    end
  end
  return stores
end

local function assert_equal(model, arrays, label)
  for store, expected in ipairs(model) do
    local actual = arrays[store]:totable()
    for i = 1, #expected do
      if actual[i] ~= expected[i] then
        assert(false, ("%s: element %d of store %d is %g, not %g"):format(label, i, store, actual[i], expected[i]))
      end
    end
  end
end

-- Runs a random body of `steps` steps eagerly, replayed and in lm.loop.
function fusion.check_random_body(seed, count, steps, dtype)
  local random = checks.generator(seed)
  local model, on_arrays, on_tables = random_stores(random, count), {}, {}
  for i = 1, steps do
    on_arrays[i], on_tables[i] = random_step(random, count)
  end
  local stores = {}
  for i, values in ipairs(model) do
    stores[i] = lm.array(values, { dtype = dtype })
  end
  local always = lm.array(true)
  local function body()
    for _, step in ipairs(on_arrays) do
      step(function(view)
        return array_of(stores, view)
      end)
    end
    return always
  end
  local replay = lm.record(body)
  local function check_rounds(way, rounds, run)
    run()
    for i = 0, rounds * steps - 1 do
      on_tables[i % steps + 1](model)
    end
    assert_equal(model, stores, ("seed %d, %s"):format(seed, way))
  end
  check_rounds("replayed", 1, replay)
  check_rounds("eager", 1, function()
    lm.pointer_mode("device", body)
  end)
  check_rounds("replayed again", 1, replay)
  check_rounds("in a loop", 2, function()
    lm.loop(body, { max = 2 })
  end)
end

return fusion
