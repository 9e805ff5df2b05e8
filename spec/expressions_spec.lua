-- Random expressions over random shapes, strides and types, against plain Lua.
local checks = require "spec.support.checks"
local lm = require "lumat"
local model = require "spec.support.model"
local nested = require "spec.support.nested"

-- These keep whole numbers whole, so that every result is exact.
local NAMES = { "add", "sub", "mul", "neg", "abs", "minimum", "maximum", "where", "clip", "sign" }
local TYPES = { "i32", "i64", "f32", "f64" }
local STORED = { "i8", "u8", "i32", "u32", "i64", "f16", "bf16", "f32", "f64" }

-- A view of this shape with its axes in a random order in memory, and random steps along them.
local function random_view(random, shape, dtype)
  local order, inverse, padded, slices = {}, {}, {}, {}
  for axis = 1, #shape do
    table.insert(order, random(1, axis), axis)
  end
  for place, axis in ipairs(order) do
    local step, first = ({ 1, 1, -1, 2, -3 })[random(1, 5)], random(1, 2)
    local last = first + (shape[axis] - 1) * math.abs(step)
    inverse[axis], padded[place] = place, last + random(0, 1)
    slices[place] = step > 0 and { first, last, step } or { last, first, step }
  end
  local whole = lm.zeros(padded, { dtype = dtype })
  return #shape == 0 and whole or whole:slice(unpack(slices)):permute(unpack(inverse))
end

-- An operand that broadcasts to the shape, and a function from the result's indices to its entry.
local function random_operand(random, shape, whole)
  local own, dtype = {}, STORED[random(1, #STORED)]
  local dropped = whole and 0 or random(0, #shape)
  for axis = dropped + 1, #shape do
    own[axis - dropped] = (whole or random() < 0.7) and shape[axis] or 1
  end
  local entries = nested.build(own, function() return random(dtype:match "^u" and 0 or -3, 3) end)
  return random_view(random, own, dtype):assign(lm.array(entries, { dtype = dtype })), function(indices)
    local entry = entries
    for axis, extent in ipairs(own) do
      entry = entry[math.min(indices[axis + dropped], extent)]
    end
    return entry
  end
end

-- A function of a table of functions and a list of operands.
local function random_expression(random, depth, count, may_be_number)
  if may_be_number and random() < 0.25 then
    local number = random(-3, 3)
    return function() return number end
  elseif depth == 0 then
    local index = random(1, count)
    return function(_, operands) return operands[index] end
  end
  local name, parts = NAMES[random(1, #NAMES)], {}
  for i = 1, model.real[name][1] do
    parts[i] = random_expression(random, random(0, depth - 1), count, i > 1)
  end
  return function(functions, operands)
    local values = {}
    for i, part in ipairs(parts) do
      values[i] = part(functions, operands)
    end
    return functions[name](unpack(values))
  end
end

local plain = setmetatable({}, { __index = function(_, name) return model.real[name][2] end })

local function check_case(seed, eagerly)
  local random, shape = checks.generator(seed), {}
  local ndim = random(0, 5)
  for axis = 1, ndim do
    shape[axis] = random(1, ({ 1500, 50, 12, 6, 4 })[ndim])
  end
  local arrays, entries, types = {}, {}, {}
  for i = 1, random(1, 3) do
    arrays[i], entries[i] = random_operand(random, shape, i == 1)
    types[i] = TYPES[random(1, #TYPES)]
  end
  local expression = random_expression(random, 3, #arrays)
  local function f(...)
    local operands = {}
    for i, operand in ipairs { ... } do
      operands[i] = operand:astype(types[i])
    end
    return expression(lm, operands) + operands[1]
  end
  local expected = nested.build(shape, function(indices)
    local operands = {}
    for i, entry in ipairs(entries) do
      operands[i] = entry(indices)
    end
    return expression(plain, operands) + operands[1]
  end)
  local result = eagerly and f(unpack(arrays)) or lm.broadcast(f, unpack(arrays))
  assert.same(expected, result:totable(), "seed " .. seed)
  local out = random_view(random, shape, result.dtype)
  arrays[#arrays + 1] = { out = out }
  assert.same(expected, lm.broadcast(f, unpack(arrays)):totable(), "seed " .. seed)
end

describe("random expressions", function()
  -- On a GPU each case compiles kernels of its own.
  it("are right when fused #sweep", function()
    for seed = 1, (checks.on_gpu or os.getenv "LUMAT_COMPILE_FOR") and 16 or 150 do
      check_case(seed, false)
    end
  end)

  it("are right one operator at a time #sweep", function()
    for seed = 1001, (checks.on_gpu or os.getenv "LUMAT_COMPILE_FOR") and 1004 or 1050 do
      check_case(seed, true)
    end
  end)
end)
