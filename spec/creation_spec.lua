local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"
local raises = checks.raises

describe("constant arrays", function()
  it("come in every type", function()
    for _, dtype in ipairs(nested.types) do
      local zeros, ones = lm.zeros({ 1, 2 }, { dtype = dtype }), lm.ones(2, { dtype = dtype })
      assert.same({ dtype, dtype }, { zeros.dtype, lm.empty({}, { dtype = dtype }).dtype })
      assert.same(nested.values(lm.array({ 0, 0 }, { dtype = dtype })), nested.values(zeros))
      assert.same(nested.values(lm.array({ 1, 1 }, { dtype = dtype })), nested.values(ones))
    end
  end)

  it("take the type of their value", function()
    assert.same({ "f64", "bool" }, { lm.full(1, 3).dtype, lm.full(1, true).dtype })
    assert.same({ 1, 2, 1, 2 }, nested.values(lm.full(2, lm.complex(1, 2))))
    local from_device = lm.full({ 2 }, lm.range(4, 5):at(2))
    assert.same({ "i64", { 5, 5 } }, { from_device.dtype, from_device:totable() })
  end)

  it("refuse bad shapes and options", function()
    for _, extent in ipairs { -1, 1.5, 0 / 0, math.huge, 2 ^ 63, "2", {} } do
      raises(function() lm.zeros { 2, extent } end, "creation_spec.lua:", "zeros: each extent of the shape")
    end
    raises(function() lm.zeros { 2 ^ 40, 2 ^ 40 } end, "out of memory")
    raises(function() lm.zeros { 1, 1, 1, 1, 1, 1, 1, 1, 1 } end, "more than 8 axes")
    raises(function() lm.zeros(2, 3) end, "the extents go into one table, as in lm.zeros { 2, 3 }")
    raises(function() lm.zeros(2, { type = "f32" }) end, "unknown option 'type'")
    raises(function() lm.zeros(2, { order = "R" }) end, "order must be one of")
    raises(function() lm.zeros(2, { align = 0 }) end, "align must be")
    raises(function() lm.full(2) end, "the value must be a number")
    raises(function() lm.full(2, 300, { dtype = "u8" }) end, "u8 cannot hold")
  end)
end)

describe("range and linspace", function()
  it("count as Lua's for does, ends included #sanitize", function()
    for _, case in ipairs { { 1, 5, 1 }, { 5, -5, -3 }, { 2, 2, 7 }, { 1, 0, 1 }, { 1, 0, 5 }, { 0, 9001, 1 } } do
      local expected = {}
      for value = case[1], case[2], case[3] do
        expected[#expected + 1] = value
      end
      assert.same(expected, lm.range(unpack(case)):totable())
    end
    assert.same({ 1, 0.75, 0.5 }, lm.range(1, 0.3, -0.25):totable())
  end)

  it("give i64 for whole numbers, exactly", function()
    assert.same({ "i64", "f64" }, { lm.range(1, 3).dtype, lm.range(1, 3, 0.5).dtype })
    assert.same({ -2 ^ 53, -1, 2 ^ 53 - 2 }, lm.range(-2 ^ 53, 2 ^ 53, 2 ^ 53 - 1):totable())
    local narrow = lm.range(253, 256, 2, { dtype = "u8" })
    assert.same({ "u8", { 253, 255 } }, { narrow.dtype, narrow:totable() })
    assert.equal("f32", lm.range(1, 2, { dtype = "f32" }).dtype)
  end)

  it("reach an end that only rounding would miss, and never pass it", function()
    assert.same({ 0, 0.1, 0.2, 0.3 }, lm.range(0, 0.3, 0.1):totable())
    assert.equal(3, #lm.range(0, 0.2999999, 0.1))
  end)

  it("space numbers evenly, with exact ends", function()
    local expected = nested.build({ 11 }, function(at) return -1 + (at[1] - 1) * 0.2 end)
    assert.same(expected, lm.linspace(-1, 1, 11):totable())
    assert.same({ 50, 1 }, { #lm.linspace(0, 1), lm.linspace(0, 1)[50] })
    assert.same({ { 3 }, {} }, { lm.linspace(3, 4, 1):totable(), lm.linspace(3, 4, 0):totable() })
  end)

  it("refuse what has no end or does not fit", function()
    raises(function() lm.range(1, 2, 0) end, "range: ", "step not 0")
    raises(function() lm.range(1, math.huge) end, "finite")
    raises(function() lm.range(0 / 0, 1) end, "finite")
    raises(function() lm.range(0, 1, 1e-300) end, "more than 2^53")
    raises(function() lm.range(1, 2 ^ 50) end, "out of memory")
    raises(function() lm.range(1) end, "last must be a number")
    raises(function() lm.range(1, 200, { dtype = "i8" }) end, "i8 cannot hold")
    raises(function() lm.range(1, 2, 0.5, { dtype = "i32" }) end, "i32 cannot hold")
    raises(function() lm.linspace(0, 1, -1) end, "count must be 0 or more")
    raises(function() lm.linspace(0, 0 / 0, 2) end, "finite")
  end)
end)

describe("eye and diag", function()
  it("put values on any diagonal", function()
    assert.same({ { 1, 0 }, { 0, 1 } }, lm.eye(2, { order = "F" }):totable())
    assert.same({ { 0, 1, 0 }, { 0, 0, 1 } }, lm.eye(2, 3, { k = 1 }):totable())
    assert.same({ 0, 0 }, lm.eye(0).shape)
    assert.same({ { 0, 0, 0 }, { 5, 0, 0 }, { 0, 6, 0 } }, lm.diag(lm.range(5, 6), -1):totable())
    raises(function() lm.eye(-1) end, "eye: n must be 0 or more")
    raises(function() lm.diag(lm.zeros { 1, 1, 1 }) end, "a vector or a matrix")
  end)

  it("copy a matrix's diagonal", function()
    local A = lm.array { { 1, 2 }, { 3, 4 } }
    local main = A:diag()
    A:fill(0)
    assert.same({ 1, 4 }, main:totable())
  end)
end)

describe("tril and triu", function()
  it("keep one side of any diagonal in each member", function()
    local shape = { 2, 3, 4 }
    local data = nested.counting(shape)
    for _, order in ipairs { "C", "F" } do
      local A = lm.array(data, { order = order })
      for _, k in ipairs { -2 ^ 53, -3, -1, 0, 2, 4, 2 ^ 53 } do
        local lower = nested.build(shape, function(at) return at[3] - at[2] <= k and nested.get(data, at) or 0 end)
        local upper = nested.build(shape, function(at) return at[3] - at[2] >= k and nested.get(data, at) or 0 end)
        assert.same(lower, A:tril(k):totable())
        assert.same(upper, lm.triu(A, { k = k }):totable())
      end
    end
  end)

  it("keep the type, and drop NaN with the rest", function()
    assert.same({ { true, false }, { true, true } }, lm.full({ 2, 2 }, true):tril():totable())
    assert.same({ { 1, 0 } }, lm.array({ { 1, 0 / 0 } }, { dtype = "f16" }):tril():totable())
    assert.same({ 0, 2 ^ 40 }, lm.zeros { 0, 2 ^ 40 }:triu().shape)
    raises(function() lm.ones(3):tril() end, "tril: A has shape (3), but needs at least 2 axes")
    raises(function() lm.eye(2):triu(0.5) end, "triu: k must be a whole number")
  end)
end)

describe("make_diagonally_dominant", function()
  local function modulus(z)
    return type(z) == "number" and math.abs(z) or math.sqrt(z.re ^ 2 + z.im ^ 2)
  end

  it("changes only the diagonal of a copy, which then outweighs its row", function()
    for _, dtype in ipairs { "bf16", "f32", "f64", "c64" } do
      local A = lm.random({ 3, 9, 9 }, { dtype = dtype, order = "F", seed = 1 })
      local D = lm.make_diagonally_dominant(A)
      assert.same({ dtype, A.strides }, { D.dtype, D.strides })
      for _, matrix in ipairs(D:totable()) do
        for i, row in ipairs(matrix) do
          local others = 0
          for j, entry in ipairs(row) do
            others = others + (i == j and 0 or modulus(entry))
          end
          assert.is_true(modulus(row[i]) > others)
        end
      end
      D:diagonal():assign(A:diagonal())
      assert.same(nested.values(lm.random({ 3, 9, 9 }, { dtype = dtype, seed = 1 })), nested.values(D))
    end
  end)

  it("is strict at any scale", function()
    local D = lm.array { { 0, -1e200 }, { 0, 0 } }:make_diagonally_dominant()
    assert.is_true(D:get(1, 1) > 1e200 and D:get(2, 2) > 0)
    assert.same({ 4, 0, 0 }, lm.zeros { 4, 0, 0 }:make_diagonally_dominant().shape)
  end)

  it("needs square matrices that are not integers", function()
    raises(function() lm.ones { 2, 3 }:make_diagonally_dominant() end, "make_diagonally_dominant: ", "square")
    raises(function() lm.eye(2, { dtype = "i32" }):make_diagonally_dominant() end, "A has type i32")
  end)
end)

describe("stack and concat", function()
  it("join along any axis, in the promoted type", function()
    local A = lm.array({ { 1, 2 }, { 3, 4 } }, { dtype = "i8" })
    local B = lm.array({ { 5, 7 }, { 6, 8 } }, { dtype = "f32" }).T
    assert.same({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, lm.concat { A, B:slice { 1, 0 }, B:slice { 1, 1 } }:totable())
    assert.same({ { 1, 2, 5, 6 }, { 3, 4, 7, 8 } }, lm.concat({ A, B }, { axis = -1 }):totable())
    assert.same({ A:totable(), B:totable() }, lm.stack { A, B }:totable())
    assert.same({ { 1, 5 }, { 2, 6 } }, lm.stack({ A[1], B[1] }, { axis = 2 }):totable())
    assert.same({ 4, 8 }, lm.stack { A:at(2, 2), B:at(2, 2) }:totable())
    assert.equal("f32", lm.stack { A, B }.dtype)
  end)

  it("name the member that does not fit", function()
    local A = lm.zeros { 2, 3 }
    raises(function() lm.stack { A, A, A.T } end, "stack: arrays[3] has shape (3, 2), but arrays[1] has (2, 3)")
    raises(function() lm.concat { A, A[1] } end, "arrays[2] has shape (3)")
    raises(function() lm.concat { A, 1 } end, "arrays[2] must be an array")
    raises(function() lm.concat({ A }, { axis = 3 }) end, "axis 3 is out of range")
    raises(function() lm.concat { A:at(1, 1) } end, "use lm.stack")
    raises(function() lm.stack {} end, "at least one")
    raises(function() lm.stack(A) end, "a list of arrays")
    raises(function() lm.stack { A:reshape(1, 1, 1, 1, 1, 1, 2, 3) } end, "more than 8 axes")
  end)
end)
