-- Shapes that reach each way of laying a reduction over the CPU and over a card, with their tails.
local lm = require "lumat"
local checks = require "spec.support.checks"
local model = require "spec.support.reductions"

-- A sum shows a lost or doubled element, and an argmax one that is out of place.
local function check_both(A, axis)
  model.check("sum", A, { axis = axis })
  model.check("argmax", A, { axis = axis })
end

local function check_shapes(seed, axis, shapes)
  local random = checks.generator(seed)
  for _, shape in ipairs(shapes) do
    check_both(model.operand(random, shape, "f32"), axis)
  end
end

describe("reductions laid out as", function()
  it("one vector, aligned or not #sanitize", function()
    local x = model.operand(checks.generator(1), { 70004 }, "f32")
    for _, length in ipairs { 1, 2, 31, 64, 513, 1000, 4097, 16388, 20481, 70000 } do
      check_both(x:slice { 1, length })
      check_both(x:slice { 2, length + 1 })
    end
  end)

  it("long rows", function()
    check_shapes(2, 2, { { 3, 50001 }, { 5, 40000 }, { 37, 1100 }, { 70, 49 }, { 9, 2051 }, { 150, 4 } })
  end)

  it("many short rows #sanitize", function()
    check_shapes(3, 2, { { 47001, 3 }, { 34003, 16 } })
  end)

  it("many rows of other lengths", function()
    local random = checks.generator(4)
    for _, shape in ipairs { { 20001, 7 }, { 15100, 36 }, { 4201, 33 }, { 470, 301 }, { 1801, 304 } } do
      model.check("sum", model.operand(random, shape, "f32"), { axis = 2 })
    end
  end)

  it("columns #sanitize", function()
    check_shapes(5, 1, { { 9001, 3 }, { 1500, 20 }, { 300, 67 }, { 5, 8 }, { 33, 1028 } })
  end)

  it("wide or tall columns", function()
    check_shapes(6, 1, { { 3, 47001 }, { 2, 40000 }, { 70, 2049 }, { 600, 516 }, { 60000, 4 } })
  end)

  it("a middle axis", function()
    check_shapes(7, 2, { { 300, 8, 8 }, { 7, 900, 3 }, { 3, 70, 530 }, { 500, 3, 5 } })
  end)

  it("axes that do not merge #sanitize", function()
    check_shapes(8, { 1, 3 }, { { 50, 3, 700 }, { 900, 2, 37 } })
    check_shapes(9, { 1, 3 }, { { 40, 3, 30, 20 } })
    local A = model.operand(checks.generator(10), { 301, 130 }, "f32")
    check_both(A.T)
    check_both(A:slice({}, { 1, 127 }))
  end)

  it("two operands with their own strides", function()
    local random = checks.generator(11)
    local A, B = model.operand(random, { 260, 260 }, "f32"), model.operand(random, { 260, 260 }, "f32")
    for _, other in ipairs { B, B.T } do
      model.check("dot", A, { axis = 1 }, other)
      model.check("dot", A, { axis = 2 }, other)
      model.check("dot", A, { axis = { 1, 2 } }, other)
    end
    model.check("dot", A, { axis = 2 }, B[3])
    model.check("dot", model.operand(random, { 47001, 3 }, "f32"), { axis = 2 }, B[1]:slice { 5, 1, -2 })
  end)

  it("split partial results of every size", function()
    local random = checks.generator(12)
    local cases = { { "norm", "f32" }, { "norm", "f64" }, { "argmin", "c64" }, { "sum", "i8" }, { "sum", "f16" } }
    for _, case in ipairs(cases) do
      local A = model.operand(random, { 3000, 24 }, case[2])
      model.check(case[1], A, { axis = 1 })
      model.check(case[1], A, {})
    end
  end)

  it("a large matrix, with no more than a small workspace", function()
    local A = lm.ones({ 2048, 4096 }, { dtype = "f32" })
    for axis = 1, 2 do
      assert.is_true(checks.peak_bytes(function() A:sum { axis = axis } end) < 2 ^ 20)
      local sums = A:sum { axis = axis }
      assert.same({ A.shape[axis], A.shape[axis] }, { sums:min(), sums:max() })
    end
  end)
end)
