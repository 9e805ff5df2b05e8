-- Arrays that are large enough for packs, tiles and threads, in the layouts that choose among them.
-- Each is a view of one vector, so plain Lua knows every entry from the strides.
local internal = require("lumat.core").internal
local lm = require "lumat"
local nested = require "spec.support.nested"

local PERIOD, LENGTH = 127, 150000

local function entry(offset)
  return offset % PERIOD
end

local function vector(dtype)
  return (lm.range(0, LENGTH - 1) % PERIOD):astype(dtype)
end

local function shaped(base, shape, first)
  local size = 1
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  first = first or 1
  return base:slice({ first, first + size - 1 }):reshape(shape)
end

-- The offsets in `base` of a view's elements, in row-major order.
local function offsets(base, view)
  local list = { (internal.address(view) - internal.address(base)) / lm.dtype(base.dtype).size }
  local strides = view.strides
  for axis, extent in ipairs(view.shape) do
    local longer = {}
    for _, offset in ipairs(list) do
      for i = 0, extent - 1 do
        longer[#longer + 1] = offset + i * strides[axis]
      end
    end
    list = longer
  end
  return list
end

local function assert_entries(array, expected)
  local step = array.dtype:match "^c" and 2 or 1
  local got = nested.values(array)
  for i = 1, array.size do
    if got[(i - 1) * step + 1] ~= expected(i) then
      error(("entry %d of (%s) in %s is %s, not %s"):format(i, table.concat(array.shape, ", "), array.dtype,
        got[(i - 1) * step + 1], expected(i)))
    end
  end
end

-- The target has guard elements after it.
local function check_copy(base, view)
  local whole = lm.full(view.size + 64, PERIOD, { dtype = base.dtype })
  shaped(whole, view.shape):assign(view)
  local from = offsets(base, view)
  assert_entries(whole, function(i) return from[i] and entry(from[i]) or PERIOD end)
end

local function check_difference(base, a, b)
  local result = a - b
  local left, right = offsets(base, a:expand(result.shape)), offsets(base, b:expand(result.shape))
  assert_entries(result, function(i) return entry(left[i]) - entry(right[i]) end)
end

describe("a large copy", function()
  for _, dtype in ipairs { "i8", "f16", "f32", "f64", "c128" } do
    it("transposes in " .. dtype .. (dtype == "f32" and " #sanitize" or ""), function()
      local base = vector(dtype)
      for _, shape in ipairs { { 261, 259 }, { 35, 33, 31 }, { 3, 11003 }, { 11003, 3 }, { 2, 100, 170 } } do
        check_copy(base, shaped(base, shape).T)
      end
    end)
  end

  it("transposes small matrices and permutes any axes", function()
    local base = vector "f32"
    check_copy(base, shaped(base, { 601, 8, 8 }).T)
    check_copy(base, shaped(base, { 4001, 3, 3 }).T)
    check_copy(base, shaped(base, { 3, 128, 128 }).T)
    check_copy(base, shaped(base, { 7, 30, 5, 41 }):permute(4, 1, 3, 2))
    check_copy(base, shaped(base, { 4, 3, 4, 5, 3, 4, 5, 3 }):permute(8, 3, 1, 5, 7, 2, 6, 4))
    check_copy(base, shaped(base, { 400, 300 }):slice({ -1, 1, -1 }, { -2, 1, -2 }).T)
  end)

  it("writes only the elements of a strided target", function()
    local base, whole = vector "f32", lm.full({ 300, 256 }, -1, { dtype = "f32" })
    whole:slice({}, { 5, 132 }):assign(shaped(base, { 300, 128 }))
    whole:slice({}, { 133, 256, 2 }):fill(-2)
    assert_entries(whole, function(i)
      local row, column = math.floor((i - 1) / 256), (i - 1) % 256
      return column >= 132 and column % 2 - 2 or column >= 4 and entry(row * 128 + column - 4) or -1
    end)
  end)

  it("transposes a matrix onto itself", function()
    local A = shaped(vector "f32", { 200, 200 })
    assert_entries(A:assign(A.T), function(i) return entry((i - 1) % 200 * 200 + math.floor((i - 1) / 200)) end)
  end)
end)

describe("a large operation", function()
  for _, dtype in ipairs { "i8", "f16", "f32", "f64" } do
    it("takes tails, offsets, rows and columns in " .. dtype .. (dtype == "f32" and " #sanitize" or ""), function()
      local base = vector(dtype)
      local A = shaped(base, { 131, 272 })
      check_difference(base, shaped(base, { 36871 }), shaped(base, { 36871 }, 17))
      check_difference(base, shaped(base, { 36871 }, 2), base:at(9))
      check_difference(base, A, shaped(base, { 272 }, 33))
      check_difference(base, A, shaped(base, { 131, 1 }, 4))
    end)
  end

  it("takes odd rows, short rows, reversed and transposed operands", function()
    local base = vector "f32"
    local A = shaped(base, { 190, 190 })
    check_difference(base, shaped(base, { 131, 271 }), shaped(base, { 271 }, 6))
    check_difference(base, shaped(base, { 12001, 3 }), shaped(base, { 3 }, 6))
    check_difference(base, shaped(base, { 40000 }), base:slice { 120000, 1, -3 })
    check_difference(base, A, A.T)
    check_difference(base, A.T, shaped(base, { 190, 190 }, 8).T)
  end)

  it("writes several outputs of different types and orders from staged inputs", function()
    local base = vector "f32"
    local a, b = shaped(base, { 190, 201 }).T, shaped(base, { 190, 201 }, 5).T
    local sum, mask = lm.zeros { 201, 190 }, lm.zeros({ 201, 190 }, { dtype = "u8", order = "F" })
    lm.broadcast(function(x, y) return x:astype "f64" + y, x:lt(y):astype "u8" end, a, b, { out = { sum, mask } })
    local left, right = offsets(base, a), offsets(base, b)
    assert_entries(sum, function(i) return entry(left[i]) + entry(right[i]) end)
    assert_entries(mask, function(i) return entry(left[i]) < entry(right[i]) and 1 or 0 end)
  end)

  it("reaches every one of more than 2^31 elements #large", function()
    local n = 46400
    local index = lm.range(0, n - 1)
    local down, across = (index % 101):astype("u8"):unsqueeze(2), (index % 53):astype "u8"
    local A = down + across
    lm.add(A, 1, { out = A })
    local function check_row(row, i, own_period, other_period)
      assert_entries(row, function(j) return (i - 1) % own_period + (j - 1) % other_period + 1 end)
    end
    for _, i in ipairs { 1, math.ceil(2 ^ 31 / n), n } do
      check_row(A[i], i, 101, 53)
      check_row(A.T[i]:copy(), i, 53, 101)
    end
    local B = lm.empty({ n, n }, { dtype = "u8" }):assign(A.T)
    A:free()
    for _, i in ipairs { 1, math.ceil(2 ^ 31 / n), n } do
      check_row(B[i], i, 53, 101)
    end
    B:free()
  end)
end)
