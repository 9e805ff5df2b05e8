local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local raises = checks.raises

-- H M H for the reflection H in a fixed vector, as a batch of one.
local function reflected(M)
  local n, H = M.rows, lu.zeros("c128", 1, M.rows, M.rows)
  local squares = n * (n + 1) * (2 * n + 1) / 6
  H:update(1, function(i, j)
    return (i == j and 1 or 0) - 2 * i * j / squares, 0
  end)
  return lu.multiply(lu.multiply(H, 1, M, 1), 1, H, 1)
end

-- A full matrix of about this size and its exponential, from blocks [z c; 0 z], which give e^z [1 c; 0 1].
local function known_pair(n, size, complex, random)
  local M, E = lu.zeros("c128", 1, n, n), lu.zeros("c128", 1, n, n)
  for i = 1, n, 2 do
    local re, im, c = math.min(size, 1) - (i > 1 and size * random() or 0), complex and size * random() or 0, random()
    local e_re, e_im = math.exp(re) * math.cos(im), math.exp(re) * math.sin(im)
    for k = i, math.min(i + 1, n) do
      M:set(1, k, k, re, im)
      E:set(1, k, k, e_re, e_im)
    end
    if i < n then
      M:set(1, i, i + 1, c, 0)
      E:set(1, i, i + 1, c * e_re, c * e_im)
    end
  end
  return reflected(M), reflected(E)
end

-- Members whose sizes differ, so that neighbours need different numbers of squarings.
local function known_batch(dtype, count, n)
  local A, E, random = lu.zeros(dtype, count, n, n), lu.zeros("c128", count, n, n), checks.generator(n)
  for member = 1, count do
    local size = ({ 1e-3, 40, 1, 1000, 5 })[member % 5 + 1]
    local matrix, exponential = known_pair(n, size, lu.is_complex(dtype), random)
    A:update(member, function(i, j) return matrix:get(1, i, j) end)
    E:update(member, function(i, j) return exponential:get(1, i, j) end)
  end
  return A, E
end

-- The condition of an exponential is at least the norm of its matrix.
local function assert_exponentials(A, E, result, codes)
  local X = lu.read(result, A.rows, A.rows)
  assert.same({ A.dtype, A.count }, { X.dtype, X.count })
  lu.each_member(X, codes, function(member)
    local off = lu.accumulate(lu.accumulate(lu.zeros("c128", 1, A.rows, A.rows), X, member, 1), E, member, -1)
    local unit = lu.norm(E, member) * math.max(1, lu.norm(A, member)) * lu.roundoff(A.dtype)
    lu.assert_small(lu.norm(off, 1) / unit, "the scaled error", member)
  end)
end

describe("expm", function()
  for place, n in ipairs { 1, 2, 3, 4, 5, 6, 8, 9, 12, 13, 16, 17, 24, 31, 32, 33, 48, 64, 65, 100, 130 } do
    local dtype, count = lu.types[place % 4 + 1], n <= 8 and 131 or n <= 32 and 11 or 6
    it(("is right for %d of %dx%d in %s #sweep"):format(count, n, n, dtype), function()
      local A, E = known_batch(dtype, count, n)
      assert_exponentials(A, E, lm.expm(A:array()))
    end)
  end

  for _, case in ipairs { { "f32", 67, 3 }, { "f64", 11, 16 }, { "c64", 6, 31 }, { "f32", 6, 70 } } do
    local dtype, count, n = unpack(case)
    local label = (" for %dx%d in %s"):format(n, n, dtype)

    it("marks members that are not finite or overflow, with no wait" .. label .. " #sanitize", function()
      local A, E = known_batch(dtype, count, n)
      local codes, info = lu.no_codes(count), lu.new_info { count }
      lu.poison(A, 2, n, 1, n)
      A:set(count, 1, 1, 2000, 0)
      codes[2], codes[count] = lu.NOT_FINITE, lu.NOT_FINITE
      local a, x = A:array(), nil
      assert.equal(0, checks.counted("waits", function() x = lm.expm(a, { info = info }) end))
      assert_exponentials(A, E, x, codes)
      assert.same(codes, info:totable())
      raises(function() lm.expm(a) end, "expm: ", "member 2 ", "not finite")
    end)

    it("takes any strides, lists, itself as out, and recording" .. label, function()
      local A, E = known_batch(dtype, count, n)
      local a, list = A:array(), {}
      for member = 1, count do
        list[member] = a[member]:copy()
      end
      assert_exponentials(A, E, lm.expm(list))
      local by_columns = a.T:copy().T
      assert_exponentials(A, E, by_columns:expm { out = by_columns })
      local later = lm.zeros(a.shape, { dtype = dtype })
      local step = lm.record(function() return lm.expm(later) end)
      later:assign(a)
      assert_exponentials(A, E, step())
    end)
  end

  it("gives the identity for zero, and rotations for skew matrices", function()
    assert.same({ { 1, 0 }, { 0, 1 } }, lm.expm(lm.zeros { 2, 2 }):totable())
    local X = lm.expm(lm.array { { 0, -30 }, { 30, 0 } })
    assert.near(math.cos(30), X:get(1, 1), 1e-13)
    assert.near(math.sin(30), X:get(2, 1), 1e-13)
  end)

  it("does not scale by the norm of a matrix that is far from normal", function()
    local X = lm.expm(lm.array { { 1, 1e17 }, { 0, -1 } })
    assert.near(math.exp(1), X:get(1, 1), 1e-9)
    local Y = lm.expm(lm.array { { 0, 1e200 }, { 0, 0 } })
    assert.same({ { 1, 1e200 }, { 0, 1 } }, Y:totable())
  end)

  it("takes the ends of the range", function()
    for _, case in ipairs { { "f64", 1e200, 2 }, { "f32", 1e30, 3 }, { "f32", 1e30, 70 } } do
      local dtype, huge, n = unpack(case)
      local identity = lm.eye(n, { dtype = dtype })
      assert.equal(0, lm.abs(lm.expm(identity * -huge)):max())
      assert.equal(0, lm.abs(lm.expm(identity / huge) - identity):max())
    end
  end)

  it("takes empty shapes, and refuses what is not square", function()
    local info = lu.new_info { 2 }
    assert.same({ 2, 0, 0 }, lm.expm(lm.zeros { 2, 0, 0 }, { info = info }).shape)
    assert.same({ 0, 0 }, info:totable())
    assert.same({ 0, 3, 3 }, lm.expm(lm.zeros { 0, 3, 3 }).shape)
    raises(function() lm.expm(lm.zeros { 2, 3 }) end, "expm: ", "square")
  end)
end)
