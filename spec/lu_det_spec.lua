local checks = require "spec.support.checks"
local failures = require "spec.support.lu_failures"
local lm = require "lumat"
local lu = require "spec.support.lu"

local function times(a, b, c, d)
  return a * c - b * d, a * d + b * c
end

-- Sets a member to the rows, in a random order, of D (I + u v'), whose determinant is prod(D) (1 + v'u).
-- Returns that as a sign and the logarithm of a size. `scale(i)` multiplies D(i).
local function plant(A, member, random, scale)
  local n, complex = A.rows, lu.is_complex(A.dtype)
  local order, re = lu.permutation(n, random)
  local im, logabs, u, v, inner = 0, 0, {}, {}, 1
  for i = 1, n do
    u[i], v[i] = (random() - 0.5) / math.sqrt(n), (random() - 0.5) / math.sqrt(n)
    inner = inner + u[i] * v[i]
  end
  for i = 1, n do
    local size, angle = 2 ^ (2 * random() - 1) * scale(i), 2 * math.pi * random()
    local cos, sin = complex and math.cos(angle) or 2 * random(0, 1) - 1, complex and math.sin(angle) or 0
    logabs = logabs + math.log(size)
    re, im = times(re, im, cos, sin)
    for j = 1, n do
      local element = size * ((i == j and 1 or 0) + u[i] * v[j])
      A:set(member, order[i], j, element * cos, element * sin)
    end
  end
  return { re = re, im = im, logabs = logabs + math.log(inner) }
end

local function planted(dtype, count, n, scale)
  local A, random, expected = lu.zeros(dtype, count, n, n), checks.generator(n), {}
  for member = 1, count do
    expected[member] = plant(A, member, random, scale)
  end
  return A:array(), expected
end

local function assert_det(expected, result, tolerance)
  local found = lu.read(result, 1, 1)
  for member, det in ipairs(expected) do
    local size, re, im = math.exp(det.logabs), found:get(member, 1, 1)
    assert.near(det.re, re / size, tolerance)
    assert.near(det.im, im / size, tolerance)
  end
end

local function unscaled()
  return 1
end

describe("det", function()
  lu.each_case(0, function(dtype, n, count, label)
    it("is right: " .. label .. (n <= 100 and " #sanitize" or ""), function()
      local A, expected = planted(dtype, count, n, unscaled)
      local det = A:det()
      assert.same({ dtype, { count } }, { det.dtype, det.shape })
      assert_det(expected, det, 30 * n * lu.roundoff(dtype))
    end)

    it("does not overflow or underflow on the way: " .. label, function()
      local huge = lu.is_single(dtype) and 2 ^ 100 or 2 ^ 900
      local A, half = lu.zeros(dtype, count, n, n), math.floor(n / 2)
      for member = 1, count do
        local first = member % 2 == 1 and huge or 1 / huge
        for i = 1, n do
          A:set(member, i, i, i <= half and first or i <= 2 * half and 1 / first or 1)
        end
      end
      lu.assert_holds(lu.identity(dtype, count, 1), A:array():det())
    end)
  end)

  it("gives a Lua number for one matrix, with one wait", function()
    local A, det = lm.array { { 1, 2 }, { 4, 2 } }, nil
    local waits = checks.counted("waits", function()
      det = lm.det(A)
    end)
    assert.same({ -6, 1 }, { det, waits })
    local z = lm.det(lm.array { { lm.complex(0, 2), 0 }, { 0, 3 } })
    assert.same({ 0, 6 }, { z.re, z.im })
  end)

  it("gives a device scalar in device mode, or fills out", function()
    local A, det = lm.array { { 1, 2 }, { 4, 2 } }, nil
    local waits = checks.counted("waits", function()
      det = lm.pointer_mode("device", lm.det, A)
    end)
    assert.same({ 0, {}, -6 }, { waits, det.shape, det:item() })
    assert.is_true(rawequal(A:det { out = det }, det))
    A:det { out = A:at(1, 1) }
    assert.equal(-6, A:get(1, 1))
  end)

  it("is 0 for a singular matrix, infinite past the range, and an error for NaN", function()
    assert.equal(0, lm.det(lm.array { { 1, 2 }, { 2, 4 } }))
    assert.equal(-math.huge, lm.det(lm.array { { 0, 1e200 }, { 1e200, 0 } }))
    checks.raises(function()
      lm.det(lm.array { { 1, 0 / 0 }, { 0, 1 } })
    end, "det: member 1 is not finite")
  end)
end)

describe("slogdet", function()
  lu.each_case(1, function(dtype, n, count, label)
    it("is right far outside the range of det: " .. label .. (n <= 32 and " #sanitize" or ""), function()
      local scale = (lu.is_single(dtype) and 1e25 or 1e200) ^ (n % 2 == 0 and 1 or -1)
      local A, expected = planted(dtype, count, n, function()
        return scale
      end)
      local sign, logabs = A:slogdet()
      assert.same({ dtype, lu.is_single(dtype) and "f32" or "f64" }, { sign.dtype, logabs.dtype })
      local signs, logs, tolerance = lu.read(sign, 1, 1), logabs:totable(), 30 * n * lu.roundoff(dtype)
      for member, det in ipairs(expected) do
        local re, im = signs:get(member, 1, 1)
        assert.near(det.re, re, lu.is_complex(dtype) and tolerance or 0)
        assert.near(det.im, im, tolerance)
        assert.near(det.logabs, logs[member], tolerance * math.abs(math.log(scale)))
      end
    end)
  end)

  it("gives two Lua numbers for one matrix, with one wait", function()
    local A, sign, logabs = lm.array { { 1, 2 }, { 4, 2 } }, nil, nil
    local waits = checks.counted("waits", function()
      sign, logabs = lm.slogdet(A)
    end)
    assert.same({ -1, 1 }, { sign, waits })
    assert.near(math.log(6), logabs, 1e-15)
    assert.same({ 0, -math.huge }, { lm.slogdet(lm.array { { 1, 2 }, { 2, 4 } }) })
    sign, logabs = lm.pointer_mode("device", lm.slogdet, A)
    assert.same({ {}, {}, -1 }, { sign.shape, logabs.shape, sign:item() })
  end)
end)

describe("failed members", function()
  failures.with_spoiled("of det are 0 if singular", 0, lu.mixed, function(A, codes, info)
    local found = lu.read(lm.det(A:array(), { info = info }), 1, 1)
    assert.same(codes, info:totable())
    for member, code in ipairs(codes) do
      local re, im = found:get(member, 1, 1)
      assert.equal(code == lu.NOT_FINITE, re ~= re)
      assert.is_true(code <= 0 or re == 0 and im == 0)
    end
  end, " #sanitize")
end)
