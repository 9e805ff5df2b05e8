local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"
local raises = checks.raises

local index_types = { "i8", "u8", "i32", "u32", "i64" }

local function integers(data)
  return lm.array(data, { dtype = "i32" })
end

local function random_shape(random, least_axes, most_axes)
  local shape = {}
  for axis = 1, random(least_axes, most_axes) do
    shape[axis] = random(1, 4)
  end
  return shape
end

-- An array of this data in a random layout, sometimes with its first axis running backwards in memory.
local function laid_out(random, data, dtype)
  local A = lm.array(data, { dtype = dtype, order = random() < 0.3 and "F" or "C", align = random(1, 2) })
  if A.ndim == 0 or random() < 0.7 then
    return A
  end
  return A:slice { -1, 1, -1 }:copy():slice { -1, 1, -1 }
end

-- A random selection: the array's shape, the axis, the indices, the selected shape, and a function from a place in
-- that shape to the array's place.
local function random_case(random)
  local shape, index_shape = random_shape(random, 1, 3), random_shape(random, 0, 2)
  local axis, index_type = random(1, #shape), index_types[random(1, #index_types)]
  local data = nested.build(index_shape, function()
    return random(1, shape[axis]) * (index_type:find "i" and random() < 0.3 and -1 or 1)
  end)
  local function join(outer, middle, inner_start)
    return nested.flatten { { unpack(outer, 1, axis - 1) }, middle, { unpack(outer, inner_start) } }
  end
  return shape, axis, laid_out(random, data, index_type), join(shape, index_shape, axis + 1), function(at)
    local index = nested.get(data, { unpack(at, axis, axis + #index_shape - 1) })
    return join(at, index < 0 and index + shape[axis] + 1 or index, axis + #index_shape)
  end
end

describe("take", function()
  it("agrees with plain Lua on random shapes, axes and layouts #sanitize", function()
    local random = checks.generator(3)
    for round = 1, 150 do
      local shape, axis, indices, selected, source = random_case(random)
      local dtype, data = ({ "u8", "f16", "f32", "f64" })[round % 4 + 1], nested.counting(shape)
      local taken = lm.take(laid_out(random, data, dtype), indices, { axis = axis })
      assert.equal(dtype, taken.dtype)
      assert.same(nested.build(selected, function(at) return nested.get(data, source(at)) end), taken:totable())
    end
  end)

  it("moves every type", function()
    for _, dtype in ipairs(nested.types) do
      local taken = lm.array({ 0, 1 }, { dtype = dtype }):take(integers { 2, 1, 2 })
      assert.same(nested.values(lm.array({ 1, 0, 1 }, { dtype = dtype })), nested.values(taken))
    end
  end)

  it("reaches the last of many indices", function()
    local count = 70001
    local reversed = lm.range(1, count):take(lm.range(count, 1, -1))
    assert.same(nested.build({ count }, function(at) return count + 1 - at[1] end), reversed:totable())
  end)

  it("waits only in host mode, and only for indices in an array", function()
    local A, indices = lm.array { { 1, 2 }, { 3, 4 } }, integers { 2 }
    assert.equal(1, checks.counted("waits", function() A:take(indices) end))
    assert.equal(0, checks.counted("waits", function() lm.pointer_mode("device", lm.take, A, indices) end))
    assert.equal(0, checks.counted("waits", function() A:take { 2, 1 } end))
    assert.same({ 2, 4 }, A:take(-1, { axis = -1 }):totable())
    assert.same({ 0, 2 }, A:take {}.shape)
  end)

  it("reports each bad index once #sanitize", function()
    local A, bad = lm.ones { 3, 2, 4 }, lm.array({ { 1, 0 }, { 2 ^ 62, -2 ^ 63 } }, { dtype = "i64" })
    raises(function() A:take(bad, { axis = 2 }) end, "indexing_spec.lua:", "take: entry (1, 2)", "3 bad indices")
    raises(function() lm.ones { 2, 0 }:take(integers { 1, 3 }) end, "entry 2", "1 bad index")
    raises(function() lm.ones(0):take(integers(1)) end, "out of range")
    raises(function() A:take { 1, 4 } end, "take: index 4 is out of range for axis 1 of extent 3")
    local taken = lm.pointer_mode("device", lm.take, lm.array { 5, 6 }, integers { 2, -3 })
    raises(lm.sync, "take: entry 2")
    assert.same({ 6, 0 }, taken:totable())
  end)

  it("refuses indices that are not integers", function()
    local A = lm.ones(2)
    raises(function() A:take(lm.ones(1)) end, "indices has type f64, but needs an integer type")
    raises(function() A:take(lm.array { true }) end, "has type bool")
    raises(function() A:take { 1.5 } end, "indices[1] is 1.5")
    raises(function() A:take "1" end, "indices must be")
    raises(function() A:take(1, { axis = 2 }) end, "axis 2 is out of range")
    raises(function() A:at(1):take(1) end, "0-d")
    raises(function() A:reshape(1, 1, 1, 1, 1, 1, 1, 2):take { { 1 } } end, "more than 8 axes")
  end)
end)

describe("scatter_add", function()
  it("agrees with plain Lua on random shapes, axes and layouts #sanitize", function()
    local random = checks.generator(4)
    for round = 1, 150 do
      local shape, axis, indices, selected, target = random_case(random)
      local dtype, expected = ({ "i32", "i64", "f32", "f64" })[round % 4 + 1], nested.counting(shape)
      local A = laid_out(random, expected, dtype)
      local values = nested.build(selected, function(at)
        local value, place = random(-9, 9), target(at)
        local column = table.remove(place)
        local row = nested.get(expected, place)
        row[column] = row[column] + value
        return value
      end)
      lm.scatter_add(A, indices, laid_out(random, values, dtype), { axis = axis })
      assert.same(expected, A:totable())
    end
  end)

  it("sums duplicates in every type", function()
    for _, dtype in ipairs(nested.types) do
      local A = lm.zeros(3, { dtype = dtype }):scatter_add(integers { 3, 1, 3 }, 1)
      local expected = lm.array({ 1, 0, dtype == "bool" and 1 or 2 }, { dtype = dtype })
      assert.same(nested.values(expected), nested.values(A))
    end
  end)

  it("adds both parts of complex values #sanitize", function()
    for _, dtype in ipairs { "c64", "c128" } do
      local A = lm.ones(2, { dtype = dtype }):scatter_add({ 2, 2 }, { lm.complex(1, 2), lm.complex(3, -5) })
      assert.same({ 1, 0, 5, -3 }, nested.values(A))
    end
  end)

  it("loses nothing when all indices meet, sums half types in f32, and wraps bytes", function()
    local same = integers(1):expand(40960)
    for dtype, total in pairs { f64 = 40960, u32 = 40960, f16 = 40960, bf16 = 40960, u8 = 0 } do
      assert.equal(total, lm.zeros(1, { dtype = dtype }):scatter_add(same, 1)[1])
    end
  end)

  it("takes device scalars with no wait, and broadcasts values", function()
    local A, v = lm.zeros { 2, 2 }, integers { 2, 5 }
    assert.equal(0, checks.counted("waits", function()
      lm.pointer_mode("device", lm.scatter_add, A, v:at(1), v:at(2))
      A:scatter_add({ 1, 1 }, v)
    end))
    assert.same({ { 4, 10 }, { 5, 5 } }, A:totable())
  end)

  it("reads values and indices that overlap the array before it writes", function()
    local v = integers { 2, 3, 1 }
    assert.same({ 3, 5, 4 }, v:scatter_add(v, v):totable())
  end)

  it("changes nothing for a bad index in host mode, and skips it in device mode #sanitize", function()
    local A, indices = lm.zeros(2), integers { 1, 3, 2 }
    raises(function() A:scatter_add(indices, 1) end, "scatter_add: entry 2 of the indices is out of range")
    raises(function() A:scatter_add({ 1, 0 }, 1) end, "index 0")
    assert.same({ 0, 0 }, A:totable())
    lm.pointer_mode("device", lm.scatter_add, A, indices, 1)
    raises(function() A:totable() end, "scatter_add: entry 2")
    assert.same({ 1, 1 }, A:totable())
  end)

  it("refuses values that do not fit", function()
    local A = integers { 1, 2 }
    raises(function() A:scatter_add({ 1, 2 }, integers { 1, 2, 3 }) end, "values has shape (3)", "broadcast to (2)")
    raises(function() A:scatter_add(1, lm.ones {}) end, "values has type f64", "A of type i32")
    raises(function() A:scatter_add(1, 0.5) end, "i32 cannot hold")
    raises(function() A:scatter_add(1) end, "values must be")
    raises(function() A:expand(2, 2):scatter_add(1, 1) end, "expanded view")
    assert.same({ 1, 2 }, A:totable())
  end)
end)
