-- One matrix times one vector, in the layouts and with the tails that a card's kernel tells apart.
local lm = require "lumat"
local products = require "spec.support.products"

local random = products.random

-- y is every second element of its array, and the others must stay as they were.
local function check(trans, alpha, A, x, beta)
  local length = A.shape[trans == "N" and 1 or 2]
  local whole = random({ length, 2 }, products.result_type(A.dtype))
  local y, others = whole:slice({}, 1), whole:slice({}, 2):totable()
  local expected = products.gemm(trans, "N", alpha, A, x:unsqueeze(2), beta, y:unsqueeze(2))
  lm.blas.gemv(trans, alpha, A, x, beta, y)
  products.assert_equal(expected:squeeze(2), y, trans .. " " .. table.concat(A.shape, "x"))
  assert.same(others, whole:slice({}, 2):totable())
end

describe("gemv", function()
  for _, dtype in ipairs(products.types) do
    it("takes aligned and odd sides in " .. dtype .. (dtype == "f32" and " #sanitize" or ""), function()
      for _, shape in ipairs { { 80, 1168 }, { 601, 67 } } do
        local A = random(shape, dtype)
        check("N", 2, A, random({ shape[2] }, dtype), -1)
        check("C", 1, A, random({ shape[1] }, dtype), 0)
      end
    end)
  end

  it("takes padded, shifted and reversed operands #sanitize", function()
    local A, x = random({ 72, 80 }, "f32"), random({ 160 }, "f32")
    for _, trans in ipairs { "N", "T" } do
      for _, first in ipairs { 1, 2 } do
        local part = A:slice({}, { first, first + 71 })
        check(trans, 1, part, x:slice { 1, 72 }, 1)
        check(trans, 1, part, x:slice { 2, 73 }, 1)
        check(trans, 1, part, x:slice { 144, 1, -2 }, 1)
      end
    end
  end)

  it("takes rows of every short length", function()
    for _, dtype in ipairs { "f32", "f64" } do
      for length = 1, 66 do
        check("N", 2, random({ 11, length }, dtype), random({ length }, dtype), length % 2)
      end
    end
  end)

  it("conjugates a column-major matrix", function()
    check("C", lm.complex(1, 2), random({ 70, 66 }, "c64", "F"), random({ 70 }, "c64"), lm.complex(0, 1))
  end)

  it("reads device scalars, and with zeros leaves the NaNs that they scale", function()
    local A, x = lm.full({ 72, 72 }, 0 / 0, { dtype = "f32" }), lm.ones({ 72 }, { dtype = "f32" })
    local zero, y = lm.zeros({}, { dtype = "f32" }), x:copy()
    assert.equal(3 * 72, lm.blas.gemv("N", zero, A, x, 3, y):sum())
    assert.equal(2 * 72 * 72, lm.blas.gemv("T", 2, A:fill(1), x, zero, y:fill(0 / 0)):sum())
  end)
end)
