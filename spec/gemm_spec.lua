local checks = require "spec.support.checks"
local lm = require "lumat"
local products = require "spec.support.products"

local random, assert_equal = products.random, products.assert_equal
local TRANS, ORDERS = { "N", "T", "C" }, { "C", "F" }

local function factor(trans, rows, columns, dtype, order)
  return random(trans == "N" and { rows, columns } or { columns, rows }, dtype, order)
end

describe("gemm", function()
  it("copies no operand of either order", function()
    for code = 0, 7 do
      local function block(place)
        return random({ 48, 48 }, "f64", ORDERS[math.floor(code / place) % 2 + 1]):slice({ 2, 41 }, { 3, 42 })
      end
      local A, B, C = block(1), block(2), block(4)
      assert.equal(0, checks.peak_bytes(function()
        lm.blas.gemm("T", "N", 1, A, B, 1, C)
      end))
    end
  end)

  it("spreads one product over a batch of C", function()
    products.check_gemm("N", "N", 1, random({ 3, 2 }, "f64"), random({ 2, 4 }, "f64"), 2, random({ 5, 3, 4 }, "f64"))
  end)

  it("ignores C if beta is 0, and A and B if alpha is", function()
    for _, case in ipairs { { "f32", 4 }, { "f64", 36 }, { "f16", 24 } } do
      local dtype, n = unpack(case)
      local A, zero = random({ 2, n, n }, dtype), lm.zeros({}, { dtype = "f32" })
      local expected = products.matmul(A, A)
      local function nans()
        return lm.full({ 2, n, n }, 0 / 0, { dtype = dtype })
      end
      products.each_method(function()
        assert_equal(expected, lm.blas.gemm("N", "N", 1, A, A, 0, nans()))
        assert_equal(expected, lm.blas.gemm("N", "N", 1, A, A, zero, nans()))
        assert_equal(expected:slice(1, {}, 1), lm.blas.gemv("N", 1, A[1], A:slice(1, {}, 1), 0, nans():slice(1, {}, 1)))
        assert_equal(A * 2, lm.blas.gemm("N", "N", 0, nans(), A, 2, A:copy()))
      end)
    end
  end)

  it("scales C when there is nothing to sum", function()
    for _, n in ipairs { 2, 40 } do
      local C = random({ n, n }, "f64")
      assert_equal(C * 3, lm.blas.gemm("N", "T", 1 / 0, lm.ones { n, 0 }, lm.ones { n, 0 }, 3, C))
      assert_equal(C[1] * 3, lm.blas.gemv("N", 1, lm.ones { n, 0 }, lm.ones { 0 }, 3, C[1]))
    end
  end)

  it("mixes numbers and device scalars with no wait #sanitize", function()
    local A, B, C = random({ 6, 5 }, "f32"), random({ 5, 4 }, "f32"), random({ 6, 4 }, "f32")
    local scalars, expected = lm.array { 2, -3 }, products.gemm("N", "N", 2, A, B, -3, C)
    products.each_method(function()
      local alpha, beta = scalars:at(1), scalars:at(2)
      for _, by in ipairs { { alpha, -3 }, { 2, beta }, { alpha, beta }, { 2, -3 } } do
        local result = C:copy()
        assert.equal(0, checks.counted("waits", function()
          lm.blas.gemm("N", "N", by[1], A, B, by[2], result)
        end))
        assert_equal(expected, result)
      end
    end)
  end)

  it("reads its inputs before it overwrites them", function()
    local C = random({ 70, 70 }, "f64")
    C:set(1, 1, 2)
    local expected = products.gemm("N", "T", 2, C, C, 2, C)
    assert_equal(expected, lm.blas.gemm("N", "T", C:at(1, 1), C, C, C:at(1, 1), C))
  end)
end)

describe("gemv", function()
  local function vector(length, step, dtype)
    local whole = random({ length * math.abs(step) }, dtype)
    return whole:slice(step > 0 and { 1, -1, step } or { -1, 1, step })
  end

  for _, dtype in ipairs { "f64", "c64" } do
    it("takes every transpose, order and increment of " .. dtype, function()
      for _, size in ipairs { { 1, 1 }, { 1, 67 }, { 67, 1 }, { 3, 2 }, { 34, 67 } } do
        for code = 0, 23 do
          local trans, order = TRANS[code % 3 + 1], ORDERS[math.floor(code / 3) % 2 + 1]
          local steps = ({ { 1, 1 }, { 2, 1 }, { 1, 3 }, { -1, -2 } })[math.floor(code / 6) + 1]
          local A = factor(trans, size[1], size[2], dtype, order)
          local x, y = vector(size[2], steps[1], dtype), vector(size[1], steps[2], dtype)
          local expected = products.gemm(trans, "N", 2, A, x:unsqueeze(2), -1, y:unsqueeze(2)):squeeze(2)
          assert_equal(expected, lm.blas.gemv(trans, 2, A, x, -1, y), table.concat(size, "x") .. " case " .. code)
        end
      end
    end)
  end

  it("takes batches", function()
    local A, x = random({ 7, 6, 9 }, "c64"), random({ 7, 6 }, "c64")
    products.each_method(function()
      for _, trans in ipairs { "T", "C" } do
        local y = random({ 7, 9 }, "c64")
        local expected = products.gemm(trans, "N", 2, A, x:unsqueeze(3), 1, y:unsqueeze(3)):squeeze(3)
        assert_equal(expected, lm.blas.gemv(trans, 2, A, x, 1, y))
      end
    end)
  end)
end)
