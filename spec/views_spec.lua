local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"
local raises = checks.raises
local address = require("lumat.core").internal.address

local function copy(list)
  return { unpack(list) }
end

local function size_of(shape)
  local size = 1
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  return size
end

-- Each step gives a view, its shape, and a function from its indices to those of the array before it.
local steps = {}

function steps.slice(A, shape, random)
  local arguments, sliced, places = {}, {}, {}
  for axis, extent in ipairs(shape) do
    local first, last, step = random(1, extent), random(1, extent), random(1, 2)
    step = first > last and -step or step
    places[axis] = {}
    for place = first, last, step do
      table.insert(places[axis], place)
    end
    local written = random() < 0.5 and first or first - extent - 1
    arguments[axis] = random() < 0.15 and written or { written, last, step }
    if type(arguments[axis]) == "table" then
      table.insert(sliced, #places[axis])
    end
  end
  return A:slice(unpack(arguments)), sliced, function(indices)
    local before = {}
    for axis = #shape, 1, -1 do
      before[axis] = places[axis][type(arguments[axis]) == "table" and table.remove(indices) or 1]
    end
    return before
  end
end

function steps.permute(A, shape, random)
  local axes, permuted = {}, {}
  for axis = 1, #shape do
    table.insert(axes, random(1, axis), axis)
  end
  for i, axis in ipairs(axes) do
    permuted[i] = shape[axis]
  end
  return A:permute(axes), permuted, function(indices)
    local before = {}
    for i, axis in ipairs(axes) do
      before[axis] = indices[i]
    end
    return before
  end
end

function steps.repeat_along_new_axis(A, shape, random)
  local axis, wider = random(1, #shape + 1), copy(shape)
  table.insert(wider, axis, random(1, 2))
  return A:unsqueeze(axis):expand(wider), wider, function(indices)
    table.remove(indices, axis)
    return indices
  end
end

function steps.diagonal(A, shape, random)
  if #shape < 2 then
    return steps.permute(A, shape, random)
  end
  local shorter = copy(shape)
  local columns, rows = table.remove(shorter), table.remove(shorter)
  local offset = random(1 - rows, columns - 1)
  local down, right = math.max(-offset, 0), math.max(offset, 0)
  table.insert(shorter, math.min(rows - down, columns - right))
  return A:diagonal(offset), shorter, function(indices)
    local place = table.remove(indices)
    indices[#shape - 1], indices[#shape] = place + down, place + right
    return indices
  end
end

function steps.reshape(A, shape, random)
  local left, other = size_of(shape), {}
  for axis = 1, random(0, 3) do
    repeat
      other[axis] = random(1, math.min(left, 6))
    until left % other[axis] == 0
    left = left / other[axis]
  end
  table.insert(other, left)
  return A:reshape(other), other, function(indices)
    local place, before = 0, {}
    for axis, extent in ipairs(other) do
      place = place * extent + indices[axis] - 1
    end
    for axis = #shape, 1, -1 do
      before[axis], place = place % shape[axis] + 1, math.floor(place / shape[axis])
    end
    return before
  end
end

local function random_view(random, names)
  local shape = {}
  for axis = 1, random(1, 4) do
    shape[axis] = random(1, 6)
  end
  local model = nested.counting(shape)
  local base = lm.array(model, { order = random() < 0.5 and "C" or "F", align = random(1, 3) })
  local view = base
  for _ = 1, 4 do
    local before, source = model
    view, shape, source = steps[names[random(1, #names)]](view, shape, random)
    model = nested.build(shape, function(indices) return nested.get(before, source(indices)) end)
  end
  return view, shape, model, base
end

describe("views", function()
  it("agree with plain Lua through random chains", function()
    local random = checks.generator(1)
    for _ = 1, 300 do
      local view, shape, model =
        random_view(random, { "slice", "permute", "repeat_along_new_axis", "diagonal", "reshape" })
      assert.same(shape, view.shape)
      assert.same(model, view:totable())
    end
  end)

  it("write to exactly their own elements", function()
    local random = checks.generator(2)
    for _ = 1, 100 do
      local view, _, model, base = random_view(random, { "slice", "permute", "diagonal" })
      local expected = nested.values(base)
      for _, place in ipairs(nested.flatten(model)) do
        expected[place] = 0
      end
      view:fill(0)
      assert.same(expected, nested.values(base))
    end
  end)

  it("take ranges with open, negative and clamped ends", function()
    local v = lm.range(1, 5)
    for _, case in ipairs {
      { {}, { 1, 2, 3, 4, 5 } },
      { { 4 }, { 4, 5 } },
      { { nil, -4 }, { 1, 2 } },
      { { nil, nil, -2 }, { 5, 3, 1 } },
      { { -9, 9, 3 }, { 1, 4 } },
      { { 9, 4, -1 }, { 5, 4 } },
      { { 2, 5, 2 ^ 53 }, { 2 } },
      { { 1, 0 }, {} },
      { { 6, 5 }, {} },
      { { 0, 1, -1 }, {} },
    } do
      assert.same(case[2], v:slice(case[1]):totable())
    end
  end)

  it("transpose the last two axes and squeeze", function()
    local A = lm.zeros { 1, 3, 1, 2 }
    assert.same({ 1, 3, 2, 1 }, A.T.shape)
    assert.same({ 3 }, lm.zeros(3).T.shape)
    assert.same({ 3, 2 }, A:squeeze().shape)
    assert.same({ 1, 3, 2 }, A:squeeze(-2).shape)
    assert.same({ 1, 3, 1, 2, 1 }, A:unsqueeze { axis = -1 }.shape)
    assert.same({ 2, 1, 3, 1 }, A:permute(-1, 3, 2, 1).shape)
    assert.same({ 1, 3, 0 }, A:diagonal { offset = 7 }.shape)
  end)

  it("alias one element with at", function()
    local A = lm.zeros { 2, 2 }
    local element = A:at(2, 1)
    A:set(2, 1, 5)
    assert.same({ {}, 5 }, { element.shape, element:item() })
    element:fill(7)
    assert.equal(7, A:get(2, 1))
  end)

  it("reshape with a copy only if they must", function()
    local A = lm.zeros { 4, 6 }
    local function shares(view, ...)
      return address(view:reshape(...)) == address(view)
    end
    assert.is_true(shares(A, 2, -1, 3))
    assert.is_true(shares(A.T, 3, 2, 1, 2, 2))
    assert.is_true(shares(A:slice({}, { 1, 6, 2 }), 12))
    assert.is_true(shares(A:slice({ 4, 1, -1 }, { 6, 1, -1 }), 24))
    assert.is_false(shares(A.T, 24))
    assert.is_false(shares(A:slice({}, { 1, 4 }), 2, 8))
    assert.same({ 0, 5 }, lm.zeros { 3, 0 }:reshape(-1, 5).shape)
    assert.same({}, lm.zeros { 1, 1 }:reshape {}.shape)
  end)

  it("cannot be written while they repeat an element", function()
    local row = lm.array { 1, 2 }
    local wide = row:expand { 3, 2 }
    assert.same({ 0, 1 }, wide.strides)
    raises(function() wide:fill(0) end, "fill: A is an expanded view")
    raises(function() wide:set(1, 1, 0) end, "expanded view")
    raises(function() wide[1] = 0 end, "expanded view")
    raises(function() wide.T[1]:assign(0) end, "expanded view")
    wide[3]:fill(5)
    assert.same({ 5, 5 }, row:totable())
  end)

  it("refuse what does not fit", function()
    local A = lm.zeros { 2, 3 }
    raises(function() A:slice { 0, 1 } end, "views_spec.lua:", "slice: ", "count from 1")
    raises(function() A:slice { 1, 2, 0 } end, "step")
    raises(function() A:slice { 1.5 } end, "whole number")
    raises(function() A:slice { first = 1 } end, "{first, last, step}")
    raises(function() A:slice(1, 4) end, "axis 2 of extent 3")
    raises(function() A[lm.range(1, 2):at(1)] = 0 end, "take and scatter_add take arrays")
    raises(function() A:slice({}, {}, {}) end, "3 indices")
    raises(function() A:permute(1, 1) end, "axis 1 is given twice")
    raises(function() A:permute { 1 } end, "each axis once")
    raises(function() A:reshape(4, -1) end, "(2, 3), which cannot become (4, -1)")
    raises(function() A:reshape(-1, -1) end, "one extent of -1")
    raises(function() A:reshape(2 ^ 53, 2 ^ 53, 6) end, "cannot become")
    raises(function() A:reshape(1, 1, 1, 1, 1, 1, 1, 2, 3) end, "at most 8")
    raises(function() A:reshape() end, "the shape must be")
    raises(function() lm.zeros(0):reshape(0, -1) end, "cannot become")
    raises(function() lm.zeros(0):reshape(0, 2 ^ 40, 2 ^ 40) end, "too large")
    raises(function() A:expand(2, 4) end, "does not broadcast")
    raises(function() A:expand(-1, 2, 3) end, "0 or more")
    raises(function() A:expand(2 ^ 40, 2 ^ 40, 2, 3) end, "too large")
    raises(function() A:squeeze(1) end, "extent 1")
    raises(function() A:unsqueeze(4) end, "axis 4 is out of range")
    raises(function() A:reshape(1, 1, 1, 1, 1, 1, 2, 3):unsqueeze(1) end, "more than 8 axes")
    raises(function() A[1]:diagonal() end, "at least 2 axes")
  end)
end)
