-- The elementwise functions in plain Lua, which the specs judge by.
local bit = require "bit"

local model = {}

local abs, floor, exp, log, sqrt, huge, pi = math.abs, math.floor, math.exp, math.log, math.sqrt, math.huge, math.pi

model.ranges = {
  bool = { 0, 1 }, i8 = { -128, 127 }, u8 = { 0, 255 }, i32 = { -2 ^ 31, 2 ^ 31 - 1 }, u32 = { 0, 2 ^ 32 - 1 },
  i64 = { -2 ^ 63, 2 ^ 63 },
}

-- A whole number as an integer type holds it.
function model.wrap(value, dtype)
  if dtype == "bool" or dtype == "i64" then
    return dtype == "i64" and value or value ~= 0 and 1 or 0
  end
  local low, high = unpack(model.ranges[dtype])
  return (value - low) % (high - low + 1) + low
end

-- Any element as its real and imaginary parts.
function model.parts(value)
  if type(value) == "userdata" then
    return value.re, value.im
  end
  return value == true and 1 or value or 0, 0
end

-- Whether x is within tolerance * max(1, |expected|); NaN and the infinities match only themselves.
function model.close(x, expected, tolerance)
  if expected ~= expected or abs(expected) == huge then
    return x == expected or (x ~= x and expected ~= expected)
  end
  return abs(x - expected) <= tolerance * math.max(1, abs(expected))
end

local function same(a) return a end
local function trunc(a) return (math.modf(a)) end
local function negative(a) return a < 0 or 1 / a < 0 end
local function round(a)
  local nearest = floor(a + 0.5)
  return nearest - a == 0.5 and nearest % 2 == 1 and nearest - 1 or nearest
end

local function erf(x)
  local term, sum = x, x
  for n = 1, 200 do
    term = term * 2 * x * x / (2 * n + 1)
    sum = sum + term
  end
  return 2 / sqrt(pi) * exp(-x * x) * sum
end

-- name = { operands, function }; a boolean result marks a mask.
model.real = {
  add = { 2, function(a, b) return a + b end },
  sub = { 2, function(a, b) return a - b end },
  mul = { 2, function(a, b) return a * b end },
  div = { 2, function(a, b) return a / b end },
  mod = { 2, function(a, b) return a % b end },
  pow = { 2, function(a, b) return a ^ b end },
  neg = { 1, function(a) return -a end },
  floor_divide = { 2, function(a, b) return floor(a / b) end },
  fmod = { 2, math.fmod },
  square = { 1, function(a) return a * a end },
  reciprocal = { 1, function(a) return 1 / a end },
  abs = { 1, abs },
  sign = { 1, function(a) return a > 0 and 1 or a < 0 and -1 or 0 end },
  copysign = { 2, function(a, b) return negative(b) and -abs(a) or abs(a) end },
  conj = { 1, same },
  real = { 1, same },
  imag = { 1, function() return 0 end },
  angle = { 1, function(a) return negative(a) and pi or 0 end },
  sqrt = { 1, sqrt },
  cbrt = { 1, function(a) return a < 0 and -(-a) ^ (1 / 3) or a ^ (1 / 3) end },
  hypot = { 2, function(a, b) return sqrt(a * a + b * b) end },
  exp = { 1, exp },
  exp2 = { 1, function(a) return 2 ^ a end },
  expm1 = { 1, function(a) return exp(a) - 1 end },
  log = { 1, log },
  log2 = { 1, function(a) return log(a) / log(2) end },
  log10 = { 1, math.log10 },
  log1p = { 1, function(a) return log(1 + a) end },
  logaddexp = { 2, function(a, b) return log(exp(a) + exp(b)) end },
  sin = { 1, math.sin },
  cos = { 1, math.cos },
  tan = { 1, math.tan },
  asin = { 1, math.asin },
  acos = { 1, math.acos },
  atan = { 1, math.atan },
  atan2 = { 2, math.atan2 },
  sinh = { 1, math.sinh },
  cosh = { 1, math.cosh },
  tanh = { 1, math.tanh },
  asinh = { 1, function(a) return (a < 0 and -1 or 1) * log(abs(a) + sqrt(a * a + 1)) end },
  acosh = { 1, function(a) return a < 1 and 0 / 0 or log(a + sqrt(a * a - 1)) end },
  atanh = { 1, function(a) return log((1 + a) / (1 - a)) / 2 end },
  deg2rad = { 1, math.rad },
  rad2deg = { 1, math.deg },
  erf = { 1, erf },
  erfc = { 1, function(a) return 1 - erf(a) end },
  floor = { 1, floor },
  ceil = { 1, math.ceil },
  trunc = { 1, trunc },
  round = { 1, round },
  minimum = { 2, math.min },
  maximum = { 2, math.max },
  fmin = { 2, math.min },
  fmax = { 2, math.max },
  clip = { 3, function(a, low, high) return math.min(math.max(a, low), high) end },
  where = { 3, function(a, b, c) return a ~= 0 and b or c end },
  isnan = { 1, function(a) return a ~= a end },
  isinf = { 1, function(a) return abs(a) == huge end },
  isfinite = { 1, function(a) return abs(a) < huge end },
  signbit = { 1, negative },
  eq = { 2, function(a, b) return a == b end },
  ne = { 2, function(a, b) return a ~= b end },
  lt = { 2, function(a, b) return a < b end },
  le = { 2, function(a, b) return a <= b end },
  gt = { 2, function(a, b) return a > b end },
  ge = { 2, function(a, b) return a >= b end },
  land = { 2, function(a, b) return a ~= 0 and b ~= 0 end },
  lor = { 2, function(a, b) return a ~= 0 or b ~= 0 end },
  lxor = { 2, function(a, b) return (a ~= 0) ~= (b ~= 0) end },
  lnot = { 1, function(a) return a == 0 end },
}

-- What integers alone have, or do otherwise, before the result wraps into its type.
model.integer = {
  mod = { 2, function(a, b) return b == 0 and 0 or a % b end },
  fmod = { 2, function(a, b) return b == 0 and 0 or math.fmod(a, b) end },
  floor_divide = { 2, function(a, b) return b == 0 and 0 or floor(a / b) end },
  pow = { 2, function(a, b) return a == 0 and b < 0 and 0 or trunc(a ^ b) end },
  band = { 2, bit.band },
  bor = { 2, bit.bor },
  bxor = { 2, bit.bxor },
  bnot = { 1, bit.bnot },
  lshift = { 2, function(a, b) return b < 0 and 0 or a * 2 ^ b end },
  rshift = { 2, function(a, b) return floor(a / 2 ^ (b < 0 and 64 or b)) end },
}

-- Complex numbers as {re, im}, by the textbook formulas, which hold away from the branch cuts.
local ONE, I = { 1, 0 }, { 0, 1 }
local function add(z, w) return { z[1] + w[1], z[2] + w[2] } end
local function scale(z, k) return { k * z[1], k * z[2] } end
local function sub(z, w) return add(z, scale(w, -1)) end
local function mul(z, w) return { z[1] * w[1] - z[2] * w[2], z[1] * w[2] + z[2] * w[1] } end
local function size(z) return sqrt(z[1] ^ 2 + z[2] ^ 2) end
local function div(z, w) return scale(mul(z, { w[1], -w[2] }), 1 / size(w) ^ 2) end
local function cexp(z) return scale({ math.cos(z[2]), math.sin(z[2]) }, exp(z[1])) end
local function clog(z) return { log(size(z)), math.atan2(z[2], z[1]) } end
local function csqrt(z) return cexp(scale(clog(z), 0.5)) end
local function sinh(z) return scale(sub(cexp(z), cexp(scale(z, -1))), 0.5) end
local function cosh(z) return scale(add(cexp(z), cexp(scale(z, -1))), 0.5) end
local function tanh(z) return div(sinh(z), cosh(z)) end
local function asinh(z) return clog(add(z, csqrt(add(mul(z, z), ONE)))) end
local function atanh(z) return scale(clog(div(add(ONE, z), sub(ONE, z))), 0.5) end
local function circular(hyperbolic)
  return function(z) return div(hyperbolic(mul(z, I)), I) end
end

model.complex = {
  add = { 2, add },
  sub = { 2, sub },
  mul = { 2, mul },
  div = { 2, div },
  pow = { 2, function(z, w) return cexp(mul(w, clog(z))) end },
  neg = { 1, function(z) return scale(z, -1) end },
  square = { 1, function(z) return mul(z, z) end },
  reciprocal = { 1, function(z) return div(ONE, z) end },
  abs = { 1, size },
  sign = { 1, function(z) return scale(z, 1 / size(z)) end },
  conj = { 1, function(z) return { z[1], -z[2] } end },
  real = { 1, function(z) return z[1] end },
  imag = { 1, function(z) return z[2] end },
  angle = { 1, function(z) return clog(z)[2] end },
  sqrt = { 1, csqrt },
  exp = { 1, cexp },
  exp2 = { 1, function(z) return cexp(scale(z, log(2))) end },
  expm1 = { 1, function(z) return sub(cexp(z), ONE) end },
  log = { 1, clog },
  log2 = { 1, function(z) return scale(clog(z), 1 / log(2)) end },
  log10 = { 1, function(z) return scale(clog(z), 1 / log(10)) end },
  log1p = { 1, function(z) return clog(add(z, ONE)) end },
  sin = { 1, circular(sinh) },
  cos = { 1, function(z) return cosh(mul(z, I)) end },
  tan = { 1, circular(tanh) },
  asin = { 1, circular(asinh) },
  acos = { 1, function(z) return sub({ pi / 2, 0 }, circular(asinh)(z)) end },
  atan = { 1, circular(atanh) },
  sinh = { 1, sinh },
  cosh = { 1, cosh },
  tanh = { 1, tanh },
  asinh = { 1, asinh },
  acosh = { 1, function(z) return clog(add(z, mul(csqrt(add(z, ONE)), csqrt(sub(z, ONE))))) end },
  atanh = { 1, atanh },
  round = { 1, function(z) return { round(z[1]), round(z[2]) } end },
  where = { 3, function(z, w, v) return size(z) ~= 0 and w or v end },
  isnan = { 1, function(z) return size(z) ~= size(z) end },
  isinf = { 1, function(z) return size(z) == huge end },
  isfinite = { 1, function(z) return size(z) < huge end },
  eq = { 2, function(z, w) return size(sub(z, w)) == 0 end },
  ne = { 2, function(z, w) return size(sub(z, w)) ~= 0 end },
  land = { 2, function(z, w) return size(z) ~= 0 and size(w) ~= 0 end },
  lor = { 2, function(z, w) return size(z) ~= 0 or size(w) ~= 0 end },
  lxor = { 2, function(z, w) return (size(z) ~= 0) ~= (size(w) ~= 0) end },
  lnot = { 1, function(z) return size(z) == 0 end },
}

-- The keys of some tables, sorted.
function model.names(...)
  local seen, names = {}, {}
  for _, rows in ipairs { ... } do
    for name in pairs(rows) do
      names[#names + 1] = not seen[name] and name or nil
      seen[name] = true
    end
  end
  table.sort(names)
  return names
end

return model
