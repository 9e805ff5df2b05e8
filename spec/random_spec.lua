local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"

local types = { "f16", "bf16", "f32", "f64", "c64", "c128" }

-- Philox4x32-10 in plain Lua. The counter is (block, draw) and the key is the seed.
local function philox(seed, draw, block)
  local a, b, c, d, low_key, high_key = block, 0, draw, 0, seed % 2 ^ 32, math.floor(seed / 2 ^ 32)
  local function halves(product)
    return tonumber(product / 2 ^ 32), tonumber(product % 2 ^ 32)
  end
  for _ = 1, 10 do
    local first_high, first_low = halves(0xd2511f53ULL * a)
    local second_high, second_low = halves(0xcd9e8d57ULL * c)
    a, b = bit.bxor(second_high, b, low_key) % 2 ^ 32, second_low
    c, d = bit.bxor(first_high, d, high_key) % 2 ^ 32, first_low
    low_key, high_key = (low_key + 0x9e3779b9) % 2 ^ 32, (high_key + 0xbb67ae85) % 2 ^ 32
  end
  return { a, b, c, d }
end

-- The top bits of a word as a signed fraction.
local function fraction(word, digits)
  return bit.arshift(word, 31 - digits) / 2 ^ digits
end

-- Uniform value `place`, from 0, of a real type.
local function uniform(real, seed, draw, place)
  local in_block = 16 / lm.dtype(real).size
  local words, i = philox(seed, draw, math.floor(place / in_block)), place % in_block
  if real == "f64" then
    return fraction(words[2 * i + 1], 31) + bit.rshift(words[2 * i + 2], 10) / 2 ^ 53
  elseif real == "f32" then
    return fraction(words[i + 1], 24)
  end
  return fraction(bit.lshift(words[math.floor(i / 2) + 1], i % 2 * 16), real == "f16" and 11 or 8)
end

local function mean(values, term)
  local sum = 0
  for i, value in ipairs(values) do
    sum = sum + term(value, values[i % #values + 1])
  end
  return sum / #values
end

describe("lm.random", function()
  it("is modelled by a Philox that gives the published answer", function()
    assert.same({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, philox(0, 0, 0))
  end)

  it("gives exactly the model's numbers, to the last element #sanitize", function()
    for _, dtype in ipairs(types) do
      local seed = 2 ^ 40 + 5
      local values = nested.values(lm.random({ 3, 23333 }, { dtype = dtype, seed = seed }))
      for place = #values, 1, -331 do
        assert.equal(uniform(lm.dtype(dtype).real, seed, 0, place - 1), values[place])
      end
    end
  end)

  it("fills [-1, 1) evenly and never reaches 1", function()
    for _, dtype in ipairs(types) do
      local values = nested.values(lm.random(40000, { dtype = dtype, seed = 1 }))
      assert.equal(1, mean(values, function(x) return x >= -1 and x < 1 and 1 or 0 end))
      assert.near(0, mean(values, function(x) return x end), 0.015)
      assert.near(1 / 3, mean(values, function(x) return x * x end), 0.008)
      assert.near(0, mean(values, function(x, following) return x * following end), 0.008)
    end
  end)

  it("moves on with each draw, except one with its own seed", function()
    lm.seed(7)
    assert.equal(uniform("f64", 7, 0, 0), lm.random {}:item())
    assert.equal(uniform("f64", 8, 0, 0), lm.random({}, { seed = 8 }):item())
    assert.equal(uniform("f64", 7, 1, 0), lm.random(1)[1])
    assert.same({ 0, 3 }, lm.random { 0, 3 }.shape)
  end)

  it("refuses integer types and fractional seeds", function()
    checks.raises(function() lm.random(2, { dtype = "i32" }) end, "random: dtype must be", "not i32")
    checks.raises(function() lm.randn(2, { seed = 0.5 }) end, "randn: seed must be a whole number")
    checks.raises(function() lm.seed() end, "seed: the seed must be a whole number")
  end)
end)

describe("lm.randn", function()
  it("has the moments of a normal distribution, with a variance of 1 in all", function()
    for _, dtype in ipairs(types) do
      local values = nested.values(lm.randn(40000, { dtype = dtype, seed = 2 }))
      local variance = 40000 / #values
      assert.near(0, mean(values, function(x) return x end), 0.025)
      assert.near(1, mean(values, function(x) return x ^ 2 / variance end), 0.035)
      assert.near(3, mean(values, function(x) return x ^ 4 / variance ^ 2 end), 0.25)
      assert.near(0, mean(values, function(x, following) return x * following end), 0.025)
    end
  end)
end)

describe("random arrays", function()
  it("hold the same numbers in every layout #sanitize", function()
    for _, draw in ipairs { lm.random, lm.randn } do
      for _, dtype in ipairs(types) do
        local plain = nested.values(draw({ 3, 29, 31 }, { dtype = dtype, seed = 3 }))
        for _, options in ipairs { { order = "F" }, { align = 32 } } do
          options.dtype, options.seed = dtype, 3
          assert.same(plain, nested.values(draw({ 3, 29, 31 }, options)))
        end
      end
    end
  end)
end)
