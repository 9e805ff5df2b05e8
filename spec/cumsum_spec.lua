local lm = require "lumat"
local checks = require "spec.support.checks"
local model = require "spec.support.reductions"
local nested = require "spec.support.nested"

describe("cumsum", function()
  it("runs along an axis, or over all elements in row-major order", function()
    local A = lm.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ { 1, 2, 3 }, { 5, 7, 9 } }, A:cumsum { axis = 1 }:totable())
    assert.same({ { 1, 3, 6 }, { 4, 9, 15 } }, lm.cumsum(A, { axis = -1 }):totable())
    assert.same({ 1, 5, 7, 12, 15, 21 }, A.T:cumsum():totable())
    assert.same({ { 1, 3, 6 }, { 10, 15, 21 } }, A:cumsum { keepdims = true }:totable())
  end)

  it("accepts empty and 0-d arrays", function()
    assert.same({ 3, 0 }, lm.zeros { 3, 0 }:cumsum { axis = 1 }.shape)
    assert.same({ 0 }, lm.zeros { 3, 0 }:cumsum().shape)
    assert.same({ 7 }, lm.array { 7 }:at(1):cumsum():totable())
  end)

  it("sums every type, integers in i64 and halves in f32", function()
    for seed, dtype in ipairs(nested.types) do
      local A = model.operand(checks.generator(seed), { 300, 20 }, dtype)
      model.check_cumsum(A, { axis = 1 })
      assert.equal(lm.dtype(dtype).eps == 0 and "i64" or dtype, model.check_cumsum(A, {}).dtype)
    end
    local halves = lm.array({ 40000, 40000, -40000, -40000 }, { dtype = "f16" })
    assert.same({ 40000, math.huge, 40000, 0 }, halves:cumsum():totable())
  end)

  it("carries sums through long lines, few or many #sanitize", function()
    local random = checks.generator(1)
    for _, shape in ipairs { { 1, 33 }, { 3, 9001 }, { 9, 4097 }, { 40, 129 }, { 1030, 5 } } do
      local A = model.operand(random, shape, "f32")
      model.check_cumsum(A, { axis = 1 })
      model.check_cumsum(A, { axis = 2 })
    end
    model.check_cumsum(model.operand(random, { 8300, 9 }, "f32"), { axis = 1 })
  end)

  it("carries sums through several levels of segments", function()
    local count = 2 ^ 23 + 2 ^ 12 + 5
    local sums = lm.ones({ 1 }, { dtype = "i8" }):expand { count }:cumsum()
    assert.is_true(sums:allclose(lm.range(1, count), { rtol = 0, atol = 0 }))
  end)

  it("agrees with plain Lua on random views", function()
    local random = checks.generator(2)
    for _ = 1, 150 do
      local A = model.view(random, "f64")
      local axis = random(0, A.ndim)
      model.check_cumsum(A, { axis = axis > 0 and axis or nil, keepdims = random() < 0.3 })
    end
  end)

  it("writes to an out that is strided, is the operand or overlaps it", function()
    local random = checks.generator(3)
    local x, A = model.operand(random, { 9001 }, "f32"), model.operand(random, { 40, 40 }, "f32")
    model.check_cumsum(x:slice { 1, 9000 }, { out = x:slice { 2, 9001 } })
    model.check_cumsum(A, { out = lm.zeros({ 3200 }, { dtype = "f32" }):slice { -1, 1, -2 } })
    model.check_cumsum(A, { keepdims = true, out = A:copy().T })
    model.check_cumsum(A, { axis = 1, out = A.T })
    x = model.operand(random, { 9001 }, "f32")
    assert.is_true(rawequal(x, model.check_cumsum(x, { out = x })))
  end)

  it("gives the same bits on every run, and never waits", function()
    local x = lm.random({ 300000 }, { dtype = "f32", seed = 4 })
    local first = x:cumsum()
    for _ = 1, 5 do
      assert.is_true(x:cumsum():allclose(first, { rtol = 0, atol = 0 }))
    end
    assert.equal(0, checks.counted("waits", function() x:cumsum() end))
  end)

  it("refuses bad options", function()
    local A = lm.ones { 2, 3 }
    checks.raises(function() A:cumsum { axis = { 1, 2 } } end, "cumsum_spec.lua:", "cumsum: axis must be one axis")
    checks.raises(function() A:cumsum { axis = -3 } end, "cumsum: axis -3 is out of range")
    checks.raises(function() A:cumsum { out = A } end, "cumsum: out has shape (2, 3), but needs (6)")
    assert.equal(6, A:sum())
  end)
end)
