local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"
local raises = checks.raises

describe("lm.array", function()
  it("reads nested tables and gives them back", function()
    local A = lm.array { { 1, 2, 3 }, { 4, 5, 6.5 } }
    assert.same({ { 1, 2, 3 }, { 4, 5, 6.5 } }, A:totable())
    assert.same({ { 2, 3 }, { 3, 1 } }, { A.shape, A.strides })
    assert.same({ 2, 6, 2, "f64", lm.device() }, { A.ndim, A.size, #A, A.dtype, A.device })
    assert.is_true(lm.is_array(A))
    assert.is_false(lm.is_array {})
  end)

  it("holds each type's extreme values", function()
    local extremes = {
      bool = { false, true },
      i8 = { -128, 127 },
      u8 = { 0, 255 },
      i32 = { -2 ^ 31, 2 ^ 31 - 1 },
      u32 = { 0, 2 ^ 32 - 1 },
      i64 = { -2 ^ 63, 2 ^ 53 },
      f16 = { 2 ^ -24, 65504, -math.huge },
      bf16 = { 2 ^ -133, 255 * 2 ^ 120 },
      f32 = { 2 ^ -149, 1 + 2 ^ -23 },
      f64 = { 2 ^ -1074, 1 + 2 ^ -52 },
    }
    for dtype, values in pairs(extremes) do
      assert.same(values, lm.array(values, { dtype = dtype }):totable())
    end
    for _, dtype in ipairs { "c64", "c128" } do
      assert.same({ 1, 0, 2, -3 }, nested.values(lm.array({ 1, lm.complex(2, -3) }, { dtype = dtype })))
    end
  end)

  it("chooses bool, f64 or c128 from all the values", function()
    assert.equal("bool", lm.array { true, false }.dtype)
    assert.same({ 1, 2 }, lm.array { true, 2 }:totable())
    local Z = lm.array { { true, 2 }, { 3, lm.complex(0, 1) } }
    assert.equal("c128", Z.dtype)
    assert.same({ 1, 0, 2, 0, 3, 0, 0, 1 }, nested.values(Z))
  end)

  it("makes 0-d and empty arrays", function()
    local x = lm.array(7)
    assert.same({ {}, 1, 7, 7, 7 }, { x.shape, x.size, x:item(), x:get(), x:totable() })
    raises(function() return #x end, "0-d")
    assert.same({ 0 }, lm.array {}.shape)
    assert.same({ {}, {} }, lm.array { {}, {} }:totable())
  end)

  it("lays matrices out by order and align", function()
    local data = nested.counting { 2, 3, 5 }
    for _, case in ipairs {
      { { order = "F" }, { 15, 1, 3 } },
      { { align = 8 }, { 24, 8, 1 } },
      { { order = "F", align = 4 }, { 20, 1, 4 } },
    } do
      for _, A in ipairs { lm.array(data, case[1]), lm.array(data):copy(case[1]), lm.array(lm.array(data), case[1]) } do
        assert.same(case[2], A.strides)
        assert.same(data, A:totable())
      end
    end
  end)

  it("names what is wrong with a table", function()
    local cycle, deep = {}, 1
    cycle[1] = cycle
    for _ = 1, 9 do
      deep = { deep }
    end
    raises(function() lm.array { { 1, 2 }, { 3 } } end, "arrays_spec.lua:", "array: data[2] has 1 entry", "has 2")
    raises(function() lm.array { { 1 }, { 2, 3 } } end, "data[2] has 2 entries")
    raises(function() lm.array { { 1 }, 2 } end, "data[2] must be a table, not 2")
    raises(function() lm.array { 1, { 2 } } end, "data[2] must be a number, not a table")
    raises(function() lm.array { { 1, "2" } } end, "data[1][2] must be a number, not '2'")
    raises(function() lm.array { 1, nil, 3 } end, "hole")
    raises(function() lm.array { 1, dtype = "f32" } end, "has the key 'dtype'")
    raises(function() lm.array { lm.ones(1) } end, "lm.stack")
    raises(function() lm.array(cycle) end, "contains itself")
    raises(function() lm.array(deep) end, "more than 8 deep")
    raises(function() lm.array "1" end, "data must be a nested table")
  end)

  it("refuses at once a small table that stands for a huge array", function()
    for _, case in ipairs { { 1, "out of memory" }, { {}, "empty rows" } } do
      local level = case[1]
      for _ = 1, 7 do
        local below = level
        level = nested.build({ 1000 }, function() return below end)
      end
      raises(function() lm.array(level) end, case[2])
    end
  end)

  it("refuses values that the type cannot hold", function()
    for _, case in ipairs { { 1.5, "i32" }, { 256, "u8" }, { -1, "u32" }, { 0 / 0, "i64" }, { 2 ^ 63, "i64" } } do
      raises(function() lm.array({ 0, case[1] }, { dtype = case[2] }) end, "data[2] is", case[2] .. " cannot hold")
    end
    raises(function() lm.array({ lm.complex(1, 1) }, { dtype = "f32" }) end, "is complex")
  end)
end)

describe("elements", function()
  it("are read by index, from either end, with one wait", function()
    local A = lm.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ 6, 4, 5, 3 }, { A[2][3], A[-1][-3], A:get(2, 2), lm.get(A, 1, -1) })
    assert.equal(1, checks.counted("waits", function() return A[1][1] end))
    assert.equal(1, checks.counted("waits", function() return A.T:totable() end))
    assert.equal(0, checks.counted("waits", function() return A[1], A:at(1, 1) end))
    assert.equal(5, lm.pointer_mode("device", function() return A[2][2] end))
  end)

  it("are written from numbers, tables and arrays, with no wait", function()
    local A, row = lm.zeros { 3, 2 }, lm.array({ 3, 4 }, { dtype = "i32" })
    assert.equal(0, checks.counted("waits", function()
      A[1] = { 1, 2 }
      A[2] = row
      A[3][1] = 5
      A:set(3, 2, row:at(1))
    end))
    assert.same({ { 1, 2 }, { 3, 4 }, { 5, 3 } }, A:totable())
    assert.same({ { 3, 4 }, { 3, 4 }, { 3, 4 } }, A:assign(row:reshape(1, 1, 2)):totable())
    assert.same({ { 9, 4 }, { 9, 4 }, { 9, 4 } }, A.T[1]:fill(9) and A:totable())
    assert.same({ 4, 4 }, A:fill(row:at(2))[1]:totable())
  end)

  it("are assigned rightly from a view that overlaps", function()
    local v, A = lm.range(1, 5), lm.array { { 1, 2 }, { 3, 4 } }
    v:slice { 2, 5 }:assign(v:slice { 1, 4 })
    assert.same({ 1, 1, 2, 3, 4 }, v:totable())
    assert.same({ { 1, 3 }, { 2, 4 } }, A:assign(A.T):totable())
  end)

  it("are copied and converted into new memory", function()
    local A = lm.array { 1.75, -2.5 }
    local copy, same, moved = A:copy(), A:astype "f64", A:to(A.device)
    assert.same({ 1, -2 }, A:astype "i32":totable())
    A:fill(0)
    assert.same({ { 1.75, -2.5 }, { 1.75, -2.5 }, { 1.75, -2.5 } }, { copy:totable(), same:totable(), moved:totable() })
  end)

  it("refuse bad indices and values, and stay as they were", function()
    local A = lm.array({ { 1, 2 }, { 3, 4 } }, { dtype = "i32" })
    raises(function() return A[0] end, "arrays_spec.lua:", "A[i]: index 0", "count from 1")
    raises(function() return A:get(1, 3) end, "get: index 3 is out of range for axis 2 of extent 2")
    for _, index in ipairs { 3, -3, 1.5, 0 / 0, math.huge, 2 ^ 62, -2 ^ 53, true, {}, A } do
      raises(function() return A[index] end, "index")
      raises(function() A[index] = 0 end, "index")
      raises(function() A:set(1, index, 0) end, "index")
    end
    raises(function() A:get(1) end, "an index for each axis")
    raises(function() A:at(1, 1, 1) end, "got 3 indices")
    raises(function() A:item() end, "exactly one element")
    raises(function() return A.shpe end, "arrays_spec.lua:", "no field or method 'shpe'")
    raises(function() return A:flatten() end, "no field or method 'flatten'; use A:reshape(-1)")
    raises(function() return A:sum(1) end, "a table of options (axis, keepdims, out), not 1")
    raises(function() A.shape = {} end, "cannot be set")
    raises(function() A[1] = nil end, "not nil")
    raises(function() A:fill(0.5) end, "i32 cannot hold")
    raises(function() A:fill(A) end, "must be a number")
    raises(function() A:assign { { 0, 0 }, { 0, 0.5 } } end, "B[2][2]")
    raises(function() A:assign(lm.zeros(3)) end, "B has shape (3), which does not broadcast to (2, 2)")
    raises(function() A:copy { dtype = "f32" } end, "unknown option 'dtype'")
    raises(function() A.copy() end, "A must be an array, not nil")
    assert.same({ { 1, 2 }, { 3, 4 } }, A:totable())
  end)

  it("are not turned into a table beyond its limit", function()
    raises(function() lm.zeros(1):expand(2 ^ 40):totable() end, "2^27")
    raises(function() lm.zeros { 2 ^ 40, 0 }:totable() end, "2^27")
  end)
end)

describe("lm.complex", function()
  it("has two parts that cannot change", function()
    local z = lm.complex(1.5, -2)
    assert.same({ 1.5, -2, 0 }, { z.re, z.im, lm.complex(3).im })
    raises(function() z.re = 0 end)
    raises(function() return z.real end, "'re', 'im'")
    raises(function() lm.complex("1", 2) end, "complex: re must be a number")
  end)
end)

describe("lm.dtype", function()
  it("describes a type by either name", function()
    local c64 = { name = "c64", cuda_name = "CUDA_C_32F", size = 8, alignment = 8, eps = 2 ^ -23, real = "f32" }
    assert.same(c64, lm.dtype "c64")
    assert.same(c64, lm.dtype "CUDA_C_32F")
    assert.same(c64, lm.dtype(c64))
    assert.same({ name = "bool", size = 1, alignment = 1, eps = 0, real = "bool" }, lm.dtype "bool")
    assert.same({ 2 ^ -10, 2 ^ -7, 2 ^ -52 }, { lm.dtype "f16".eps, lm.dtype "bf16".eps, lm.dtype "f64".eps })
    assert.equal("bf16", lm.zeros(1, { dtype = lm.dtype "CUDA_R_16BF" }).dtype)
    raises(function() lm.dtype "float" end, "dtype: ", "'float'")
  end)

  it("knows every real and complex CUDA type, and refuses by name those with no arrays", function()
    for _, code in ipairs { "16F", "16BF", "32F", "64F", "8I", "8U", "32I", "32U", "64I" } do
      local real, complex = lm.dtype("CUDA_R_" .. code), lm.dtype("CUDA_C_" .. code)
      local bytes = tonumber(code:match "%d+") / 8
      assert.same({ bytes, 2 * bytes, 2 * bytes }, { real.size, complex.size, complex.alignment })
      assert.same({ "CUDA_C_" .. code, real.name, real.eps }, { complex.cuda_name, complex.real, complex.eps })
      assert.equal(real.name, lm.empty(1, { dtype = real.cuda_name }).dtype)
      if code ~= "32F" and code ~= "64F" then
        raises(function() lm.zeros(1, { dtype = complex }) end, "an array type", complex.cuda_name)
      end
    end
  end)
end)
