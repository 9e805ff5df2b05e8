-- Operators, promotion, conversion and the values at the edges of each type.
local checks = require "spec.support.checks"
local lm = require "lumat"
local model = require "spec.support.model"
local nested = require "spec.support.nested"

local inf, nan = math.huge, 0 / 0

local function of(dtype, values)
  return lm.array(values, { dtype = dtype })
end

local function assert_values(expected, array, tolerance)
  local got = nested.values(array)
  assert.equal(#expected, #got)
  for i, value in ipairs(expected) do
    assert(model.close(model.parts(got[i]), model.parts(value), tolerance or 0),
      ("entry %d is %s, not %s"):format(i, got[i], value))
  end
end

describe("the operators", function()
  it("are elementwise and broadcast #sanitize", function()
    local A, row, column = lm.array { { 1, 2, 3 }, { 4, 5, 6 } }, lm.array { 10, 20, 30 }, lm.array { { 2 }, { -4 } }
    assert.same({ { 11, 22, 33 }, { 14, 25, 36 } }, (A + row):totable())
    assert.same({ { 9, 18, 27 }, { 6, 15, 24 } }, (row - A):totable())
    assert.same({ { 20, 40, 60 }, { -40, -80, -120 } }, (column * row):totable())
    assert.same({ { 0.5, 1, 1.5 }, { -1, -1.25, -1.5 } }, (A / column):totable())
    assert.same({ { 1, 0, 1 }, { 0, -3, -2 } }, (A % column):totable())
    assert.same({ { 2, 4, 8 }, { 16, 32, 64 } }, (2 ^ A):totable())
    assert.same({ -10, -20, -30 }, (-row):totable())
    assert.same({ 100, 400, 900 }, row:multiply(row):totable())
  end)

  it("take empty and 0-d arrays, and never wait", function()
    local x, results = lm.array { 1, 2, 4 }, nil
    assert.equal(0, checks.counted("waits", function()
      results = { x:at(3) / x:at(2), x * x:at(2), lm.zeros { 0, 1 } + x }
    end))
    assert.same({ {}, 2 }, { results[1].shape, results[1]:item() })
    assert.same({ 2, 4, 8 }, results[2]:totable())
    assert.same({ 0, 3 }, results[3].shape)
  end)

  it("keep column-major operands column-major", function()
    local F, C = lm.ones({ 2, 3, 4 }, { order = "F" }), lm.ones { 2, 3, 4 }
    assert.same(F.strides, (F + F).strides)
    assert.same(F.strides, (F * lm.ones { 3, 1 }).strides)
    assert.same(C.strides, (F + C).strides)
  end)

  it("give the conjugate transpose", function()
    local Z = lm.array { { lm.complex(1, 2), lm.complex(3, -4) } }
    assert.same({ 2, 1 }, Z.H.shape)
    assert.same({ 1, -2, 3, 4 }, nested.values(Z.H))
    assert.same({ 1, 2, 3, -4 }, nested.values(Z))
    assert.same({ { 1 }, { 2 } }, lm.array({ { 1, 2 } }).H:totable())
  end)

  it("work on lm.complex", function()
    local z = lm.complex(3, -4)
    assert.is_true(z * z + 1 == lm.complex(-6, -24))
    assert.is_true(25 / z == lm.conj(z) and -z == lm.complex(-3, 4) and z ^ 2 == z * z and z ~= -z)
    assert.same({ "3-4i", "0.5+0i", 5 }, { tostring(z), tostring(lm.complex(0.5, 0)), lm.abs(z) })
    assert.same({ 6, -8 }, nested.values(z * lm.array { 2 }))
    checks.raises(function() return z < z end, "no order")
    checks.raises(function() return z % 2 end, "mod: ", "real")
  end)
end)

describe("promotion", function()
  local function empty(dtype)
    return lm.zeros(0, { dtype = dtype })
  end

  it("of two arrays is NumPy's", function()
    for left, right, result in ([[bool i8 i8  i8 u8 i32  i32 u32 i64  u8 f16 f16  i32 f16 f64  f16 bf16 f32  i64 f32 f64
      i8 c64 c64  f64 c64 c128  i32 c64 c128  bool bool bool]]):gmatch "(%w+)%s+(%w+)%s+(%w+)" do
      assert.same({ result, result }, { (empty(left) + empty(right)).dtype, (empty(right) * empty(left)).dtype })
    end
    assert.equal("f64", (empty "f32" * lm.ones {}).dtype)
  end)

  it("gives a number the array's type where it fits", function()
    for _, case in ipairs {
      { "f32", 0.1, "f32" }, { "f16", 3, "f16" }, { "i8", -128, "i8" }, { "u8", true, "u8" }, { "c64", 0.5, "c64" },
      { "u8", 256, "i32" }, { "u8", -1, "i32" }, { "u32", -1, "i64" }, { "i32", 2 ^ 31, "i64" }, { "bool", 1, "i64" },
      { "i32", 0.5, "f64" }, { "i64", 2 ^ 63, "f64" }, { "i8", nan, "f64" },
      { "f32", lm.complex(0, 1), "c64" }, { "f16", lm.complex(0, 1), "c64" }, { "i8", lm.complex(1, 0), "c128" },
    } do
      assert.equal(case[3], (empty(case[1]) + case[2]).dtype)
    end
    assert_values({ 550 }, of("u8", { 250 }) + 300)
    assert_values({ true }, of("u8", { 250 }):gt(-1))
    assert_values({ 0.25 }, of("i32", { 2 }) ^ -2)
    assert.equal("f64", lm.where(empty "bool", 1, 0).dtype)
  end)

  it("computes half types in f32", function()
    local big = of("f16", { 60000 })
    assert_values({ 60000 }, lm.broadcast(function(x) return x * x / x end, big))
    assert_values({ inf }, big * big)
    assert_values({ 1024 }, of("f16", { 2 ^ -10 }) * 2 ^ 20)
    assert_values({ true }, of("f16", { 0.1 }):eq(0.1))
  end)
end)

describe("integers", function()
  it("wrap around, also inside a fused function", function()
    assert_values({ 4 }, of("u8", { 250 }) + 10)
    assert_values({ 2 }, lm.broadcast(function(x) return lm.floor_divide(x + 10, 2) end, of("u8", { 250 })))
    assert_values({ 1 }, lm.square(of("u32", { 2 ^ 32 - 1 })))
    assert_values({ -2 ^ 31 }, lm.abs(of("i32", { -2 ^ 31 })))
  end)

  it("survive division by zero and the least value over -1", function()
    for dtype, least in pairs { i8 = -128, i32 = -2 ^ 31, i64 = -2 ^ 63 } do
      local rest, quotient, truncated = lm.broadcast(function(a, b)
        return a % b, lm.floor_divide(a, b), lm.fmod(a, b)
      end, of(dtype, { 7, least, -7, 7 }), of(dtype, { 0, -1, 2, -2 }))
      assert_values({ 0, 0, 1, -1 }, rest)
      assert_values({ 0, least, -4, -4 }, quotient)
      assert_values({ 0, 0, -1, 1 }, truncated)
    end
    assert_values({ inf, nan }, of("i32", { 1, 0 }) / 0)
  end)

  it("keep all 64 bits", function()
    assert_values({ 1 }, (of("i64", { 2 ^ 62 }) + 1) % 2)
    assert_values({ 0, 0, 2 ^ 62 }, lm.lshift(1, of("i64", { 64, -1, 62 })))
  end)
end)

describe("reals", function()
  for _, dtype in ipairs { "f32", "f64" } do
    it("have exact small powers in " .. dtype, function()
      local x = of(dtype, { -3, -0.5, 0, 5, 7 })
      for power = -1, 7 do
        local expected = { (-3) ^ power, (-0.5) ^ power, 0 ^ power, 5 ^ power, 7 ^ power }
        assert_values(expected, x ^ power, power < 0 and lm.dtype(dtype).eps or 0)
      end
      assert_values({ 9, -0.125, 1, 15625, 7 }, x ^ of(dtype, { 2, 3, 0, 6, 1 }))
      assert_values({ nan, 3 }, of(dtype, { -1, 9 }) ^ 0.5)
      assert_values({ -512, 0.5 ^ 9 }, of(dtype, { -2, 0.5 }) ^ 9, 1e-6)
    end)

    it("pass NaN and infinity on in " .. dtype, function()
      local results = { lm.broadcast(function(x)
        return lm.exp(x), lm.log(x), lm.sin(x), lm.tanh(x), lm.minimum(1, x), lm.fmax(x, 1), lm.sign(x), x % 3
      end, of(dtype, { nan, inf, -inf, 0 })) }
      for i, expected in ipairs {
        { nan, inf, 0, 1 }, { nan, inf, nan, -inf }, { nan, nan, nan, 0 }, { nan, 1, -1, 0 },
        { nan, 1, -inf, 0 }, { 1, inf, 1, 1 }, { nan, 1, -1, 0 }, { nan, nan, nan, 0 },
      } do
        assert_values(expected, results[i])
      end
    end)
  end

  it("get the same bits wherever they are in an array", function()
    local x = lm.random(100, { seed = 3, dtype = "f32" })
    assert.same(lm.exp(x):slice({ 92, 100 }):totable(), lm.exp(x:slice { 92, 100 }):totable())
  end)
end)

describe("complex functions", function()
  it("take the side of a branch cut from the sign of zero, and do not overflow early", function()
    local z = lm.array { lm.complex(-4, 0), lm.complex(-4, -1 / inf), lm.complex(1e308, 1e308) }
    local root, logarithm, tangent = lm.broadcast(function(w) return lm.sqrt(w), lm.log(w), lm.tanh(w * 1e-300) end, z)
    local size, log4 = 2 ^ 0.25 * 1e154, math.log(4)
    assert_values({ 0, 2, 0, -2, size * math.cos(math.pi / 8), size * math.sin(math.pi / 8) }, root, 1e-14)
    assert_values({ log4, math.pi, log4, -math.pi, math.log(1e308) + log4 / 4, math.pi / 4 }, logarithm, 1e-14)
    assert_values({ 0, 0, 0, 0, 1, 0 }, tangent, 1e-14)
  end)

  it("have exact whole powers", function()
    assert_values({ -4, -4, 0, 0 }, lm.array { lm.complex(1, 1), lm.complex(0, 0) } ^ 5)
  end)
end)

describe("conversion", function()
  it("from reals to integers truncates and saturates", function()
    for _, from in ipairs { "f32", "f64" } do
      local targets = { "i8", "u8", "i32", "u32", "i64" }
      local results = { lm.broadcast(function(x)
        return x:astype "i8", x:astype "u8", x:astype "i32", x:astype "u32", x:astype "i64", x:astype "bool"
      end, of(from, { 2.9, -2.9, nan, inf, -inf, 1e30, 0 })) }
      for i, dtype in ipairs(targets) do
        local low, high = unpack(model.ranges[dtype])
        assert_values({ 2, math.max(low, -2), 0, high, low, high, 0 }, results[i])
      end
      assert_values({ 1, 1, 1, 1, 1, 1, 0 }, results[6])
    end
  end)

  it("wraps integers, and rounds to a half type once", function()
    assert_values({ 44, 255 }, of("i32", { 300, -1 }):astype "u8")
    assert_values({ 1 + 2 ^ -10, 1, inf }, of("f64", { 1 + 2 ^ -11 + 2 ^ -40, 1 + 2 ^ -11, 1e300 }):astype "f16")
  end)

  it("works between all types #sweep", function()
    for _, from in ipairs(nested.types) do
      local values = from == "bool" and { 0, 1, 1 } or { 0, 1, 100 }
      local targets = from:match "^c" and { "bool", "c64", "c128" } or nested.types
      for first = 1, #targets, 6 do
        local results = { lm.broadcast(function(x)
          local converted = {}
          for i = first, math.min(first + 5, #targets) do
            converted[#converted + 1] = x:astype(targets[i])
          end
          return unpack(converted)
        end, of(from, values)) }
        for i, result in ipairs(results) do
          local dtype, got = targets[first + i - 1], result:totable()
          assert.same({ dtype, 0, 1, dtype == "bool" and 1 or values[3], 0 },
            { result.dtype, model.parts(got[1]), model.parts(got[2]), model.parts(got[3]) })
        end
      end
    end
  end)

  it("does not drop an imaginary part", function()
    local Z = lm.ones(2, { dtype = "c64" })
    checks.raises(function() Z:astype "f32" end, "astype: ", "lm.real", "lm.abs")
    checks.raises(function() lm.zeros(2):assign(Z) end, "assign: ", "lm.real")
  end)
end)

describe("out", function()
  it("is written and returned", function()
    local x, out = lm.array { 1, 4 }, lm.zeros(2)
    assert.is_true(rawequal(out, lm.sqrt(x, { out = out })))
    assert.same({ 1, 2 }, out:totable())
    assert.same({ 3, 3 }, lm.add(1, 2, { out = out }):totable())
  end)

  it("needs no temporary when it is the very same view", function()
    local x = lm.ones(1000)
    assert.equal(0, checks.peak_bytes(function() x:add(x, { out = x }) end))
    assert.equal(2, x[1000])
  end)

  it("may overlap an input", function()
    local x, A = lm.array { 1, 2, 3, 4 }, lm.array { { 1, 2 }, { 3, 4 } }
    lm.add(x:slice { 1, 3 }, 10, { out = x:slice { 2, 4 } })
    assert.same({ 1, 11, 12, 13 }, x:totable())
    lm.sub(x, x:at(2), { out = x })
    assert.same({ -10, 0, 1, 2 }, x:totable())
    assert.same({ 2, 1, 0, -10 }, x:assign(x:slice { 4, 1, -1 }):totable())
    assert.same({ { 2, 5 }, { 5, 8 } }, lm.add(A, A.T, { out = A }):totable())
  end)
end)

describe("bad input", function()
  it("gives a clear error and changes nothing", function()
    local A, out, freed = lm.ones { 2, 3 }, lm.zeros { 3, 2 }, lm.ones(3)
    freed:free()
    checks.raises(function() return A + lm.ones(4) end, "_spec.lua:", "add: operand 2 has shape (4)", "(2, 3)")
    checks.raises(function() lm.exp(A, { out = out }) end, "exp: out has shape (3, 2), but needs (2, 3)")
    checks.raises(function() lm.lt(A, 1, { out = out.T }) end, "lt: out has type f64, but needs bool")
    checks.raises(function() lm.exp(A, { out = out.T[1]:expand { 2, 3 } }) end, "exp: out is an expanded view")
    checks.raises(function() lm.exp(A, { out = 1 }) end, "exp: out must be an array")
    checks.raises(function() lm.exp(A, { output = out }) end, "exp: unknown option 'output'")
    checks.raises(function() lm.exp(A, A) end, "exp: ", "options")
    checks.raises(function() lm.where(A, 1) end, "where: operand 3 must be an array or a number, not nil")
    checks.raises(function() return A * { 1, 2, 3 } end, "mul: operand 2 must be an array or a number, not a table")
    checks.raises(function() return "2" * A end, "mul: operand 1 must be")
    checks.raises(function() return A + freed end, "add: operand 2 has been freed")
    checks.raises(function() return lm.ones(1):expand { 2 ^ 40 } + 1 end, "add: out of memory")
    assert.same({ 0, 0, 0, 0, 0, 0 }, nested.values(out))
  end)

  it("includes Lua's comparisons", function()
    local x, y = lm.ones(2), lm.ones(2)
    checks.raises(function() return x < y end, "lt")
    checks.raises(function() return x >= y end, "ge")
    checks.raises(function() return x == y end, "eq", "allclose")
  end)

  if checks.on_gpu then
    it("includes operands on two devices", function()
      local here, there = lm.ones(2), lm.ones(2, { device = "cpu" })
      checks.raises(function() return here + there end, "add: operand 2 is on cpu")
      checks.raises(function() lm.exp(here, { out = there }) end, "exp: out is on cpu")
    end)
  end
end)
