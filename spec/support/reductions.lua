-- Reductions in plain Lua, and seeded operands whose sums are exact, so that one lost element shows.
local assert = require "luassert"
local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"

local model = {}

local function is_complex(dtype) return dtype:sub(1, 1) == "c" end
local function is_whole(dtype) return lm.dtype(dtype).eps == 0 end

-- An array of small multiples of 1/2, or of what the type holds.
function model.operand(random, shape, dtype)
  local size, flat = 1, {}
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  local low, unit = dtype:sub(1, 1) == "u" and 0 or -7, is_whole(dtype) and 1 or 0.5
  for i = 1, size do
    if dtype == "bool" then
      flat[i] = random(0, 1) == 1
    else
      flat[i] = is_complex(dtype) and lm.complex(random(-3, 3) / 2, random(-3, 3) / 2) or random(low, 7) * unit
    end
  end
  return size > 0 and lm.array(flat, { dtype = dtype }):reshape(shape) or lm.zeros(shape, { dtype = dtype })
end

-- The real and imaginary parts of an array or a Lua value, in row-major order.
function model.parts(value)
  local re, im = {}, {}
  for i, entry in ipairs(lm.is_array(value) and nested.flatten(value:totable()) or { value }) do
    if type(entry) == "userdata" then
      re[i], im[i] = entry.re, entry.im
    else
      re[i], im[i] = entry == true and 1 or entry or 0, 0
    end
  end
  return re, im
end

-- The row-major offsets of all places along the chosen axes, and their extents.
local function offsets(shape, chosen)
  local list, stride, extents = { 0 }, 1, {}
  for axis = #shape, 1, -1 do
    if chosen(axis) then
      local longer = {}
      for i = 0, shape[axis] - 1 do
        for _, offset in ipairs(list) do
          longer[#longer + 1] = offset + i * stride
        end
      end
      list = longer
      table.insert(extents, 1, shape[axis])
    end
    stride = stride * shape[axis]
  end
  return list, extents
end

-- Where each result's elements start, their offsets from there, and the shape of the result.
local function groups(shape, options)
  local reduced, axis_option = {}, options.axis
  for _, axis in ipairs(type(axis_option) == "table" and axis_option or { axis_option }) do
    reduced[axis < 0 and #shape + 1 + axis or axis] = true
  end
  local function is_reduced(axis) return axis_option == nil or reduced[axis] end
  local starts, kept = offsets(shape, function(axis) return not is_reduced(axis) end)
  for axis = 1, options.keepdims and #shape or 0 do
    kept[axis] = is_reduced(axis) and 1 or shape[axis]
  end
  return starts, (offsets(shape, is_reduced)), kept
end

local function modulus(a, b) return math.sqrt(a * a + b * b) end
local function add(re, im, a, b) return re + a, im + b end
local function greater(a, b, re, im) return a > re or a == re and b > im end

-- Each has a start, a step over one element (and one of y), and perhaps a last step.
local rules = {
  sum = { 0, add },
  mean = { 0, add, function(re, im, count) return re / count, im / count end },
  prod = { 1, function(re, im, a, b) return re * a - im * b, re * b + im * a end },
  any = { 0, function(re, _, a, b) return (a ~= 0 or b ~= 0) and 1 or re, 0 end },
  all = { 1, function(re, _, a, b) return (a ~= 0 or b ~= 0) and re or 0, 0 end },
  dot = { 0, function(re, im, a, b, c, d) return re + a * c + b * d, im + a * d - b * c end },
  allclose = { 1, function(re, _, a, b, c, d) return a == c and b == d and re or 0, 0 end },
  norm1 = { 0, function(re, _, a, b) return re + modulus(a, b), 0 end },
  norm2 = { 0, function(re, _, a, b) return re + a * a + b * b, 0 end, function(re) return math.sqrt(re), 0 end },
  norminf = { 0, function(re, _, a, b) return math.max(re, modulus(a, b)), 0 end },
}

local function fold(rule, x, y, start, places)
  local re, im = rule[1], 0
  for _, place in ipairs(places) do
    local at = start + place + 1
    re, im = rule[2](re, im, x.re[at], x.im[at], y.re[at], y.im[at])
  end
  if rule[3] then
    return rule[3](re, im, #places)
  end
  return re, im
end

local function extreme(name, x, start, places)
  local sign, best, best_at = name:sub(-3) == "max" and 1 or -1, 1, start + 1
  for i, place in ipairs(places) do
    local at = start + place + 1
    if greater(sign * x.re[at], sign * x.im[at], sign * x.re[best_at], sign * x.im[best_at]) then
      best, best_at = i, at
    end
  end
  if name:sub(1, 3) == "arg" then
    return best, 0
  end
  return x.re[best_at], x.im[best_at]
end

local function read(value)
  local re, im = model.parts(value)
  return { re = re, im = im }
end

local function describe(name, A, options)
  local axis = type(options.axis) == "table" and table.concat(options.axis, ",") or tostring(options.axis)
  local shape, strides = table.concat(A.shape, ","), table.concat(A.strides, ",")
  return ("%s of %s (%s), strides (%s), axis %s"):format(name, A.dtype, shape, strides, axis)
end

local function compare(got, i, re, im, tolerance, label)
  local both_nan = re ~= re and got.re[i] ~= got.re[i]
  local close = modulus(got.re[i] - re, got.im[i] - im) <= tolerance * modulus(re, im)
  if not (both_nan or close) then
    error(("%s: result %d is %.17g%+gi, not %.17g%+gi"):format(label, i, got.re[i], got.im[i], re, im), 3)
  end
end

-- Exact sums are only rounded to a half type; quotients, roots and moduli round a few times.
local function tolerance_of(name, dtype)
  local eps = lm.dtype(dtype).eps
  return lm.dtype(dtype).size == 2 and eps or (name == "mean" or name == "norm" or name == "prod") and 16 * eps or 0
end

-- Runs lm[name] on A, or on A and a B that broadcasts to it, checks every result, and returns them.
function model.check(name, A, options, B)
  local result = lm.pointer_mode("device", lm[name], A, B or options, B and options)
  local starts, places, shape = groups(A.shape, options)
  local label, tolerance = describe(name, A, options), tolerance_of(name, result.dtype)
  assert.same(shape, result.shape, label)
  local x, got = read(A), read(result)
  local y = B and read(B:expand(A.shape)) or x
  local rule = rules[name == "norm" and name .. (options.ord or 2) or name]
  for i, start in ipairs(starts) do
    local re, im
    if rule then
      re, im = fold(rule, x, y, start, places)
    else
      re, im = extreme(name, x, start, places)
    end
    compare(got, i, re, im, tolerance, label)
  end
  return result
end

function model.check_cumsum(A, options)
  local x = read(A)
  local result = lm.cumsum(A, options)
  local label, tolerance = describe("cumsum", A, options), tolerance_of("cumsum", result.dtype)
  assert.same((options.axis or options.keepdims) and A.shape or { A.size }, result.shape, label)
  local got, starts, places = read(result), groups(A.shape, options)
  for _, start in ipairs(starts) do
    local re, im = 0, 0
    for _, place in ipairs(places) do
      local at = start + place + 1
      re, im = re + x.re[at], im + x.im[at]
      compare(got, at, re, im, tolerance, label)
    end
  end
  return result
end

-- A view of up to four axes that are sliced, reversed, stretched and shuffled.
function model.view(random, dtype)
  local shape, slices, order = {}, {}, {}
  for axis = 1, random(1, 4) do
    local extent = ({ 1, 2, 3, 4, 5, 8, 12, 21 })[random(1, 8)]
    shape[axis] = extent
    slices[axis] = ({ {}, {}, {}, { extent, 1, -1 }, { 1, extent, 2 }, { math.min(2, extent), extent } })[random(1, 6)]
    table.insert(order, random() < 0.7 and axis or random(1, axis), axis)
  end
  local view = model.operand(random, shape, dtype):slice(unpack(slices)):permute(unpack(order))
  shape = view.shape
  for axis, extent in ipairs(shape) do
    shape[axis] = extent == 1 and random(1, 3) or extent
  end
  return view:expand(shape)
end

-- No axis, one counted from either end, or a list; with or without keepdims.
function model.options(random, ndim)
  local list = {}
  for axis = 1, ndim do
    if random() < 0.5 then
      table.insert(list, random(1, #list + 1), random() < 0.5 and axis or axis - ndim - 1)
    end
  end
  local axes = { list, list, random(1, ndim), -random(1, ndim) }
  return { axis = axes[random(1, 5)], keepdims = random() < 0.3 }
end

-- Every reduction of one type, for NumPy's result type and plain Lua's values.
function model.check_type(dtype)
  local random, whole = checks.generator(dtype:byte(-1)), lm.dtype(dtype).eps == 0
  local A, B = model.operand(random, { 40, 4 }, dtype), model.operand(random, { 40, 4 }, dtype)
  local total, size = whole and "i64" or dtype, whole and "f64" or lm.dtype(dtype).real
  local results = {
    sum = total, prod = total, mean = whole and "f64" or dtype, min = dtype, max = dtype,
    argmin = "i64", argmax = "i64", any = "bool", all = "bool",
  }
  for name, result in pairs(results) do
    assert.equal(result, model.check(name, A, { axis = 2 }).dtype, name)
  end
  for _, ord in ipairs { 1, 2, math.huge } do
    assert.equal(size, model.check("norm", A, { axis = 2, ord = ord }).dtype)
  end
  B:slice { 1, 20 }:assign(A:slice { 1, 20 })
  assert.equal("bool", model.check("allclose", A, { axis = 2 }, B).dtype)
  local ones = lm.ones({ 4 }, { dtype = dtype })
  if dtype == "bool" then
    assert.same(A:any { axis = 2 }:totable(), A:dot(ones, { axis = 2 }):totable())
  else
    assert.equal(dtype, model.check("dot", A, { axis = 2 }, whole and ones or B).dtype)
  end
end

return model
