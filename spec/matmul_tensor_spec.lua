local lm = require "lumat"
local products = require "spec.support.products"

local random = products.random

local function factor(trans, count, rows, columns, dtype)
  return random(trans == "N" and { count, rows, columns } or { count, columns, rows }, dtype)
end

describe("products on the tensor cores", function()
  for _, case in ipairs { { "f64", 34, 18, 106 }, { "f32", 35, 17, 99 }, { "f16", 40, 8, 24 } } do
    local dtype, m, n, k = unpack(case)
    it(("take %s factors in each orientation #sanitize"):format(dtype), function()
      products.with_method("tensor", function()
        for transa, transb in ("NN NT TN TT"):gmatch "(%u)(%u)" do
          local A, B = factor(transa, 2, m, k, dtype), factor(transb, 2, k, n, dtype)
          products.check_gemm(transa, transb, 2, A, B, -1, random({ 2, m, n }, dtype), transa .. transb)
        end
      end)
    end)
  end

  -- With a member for each multiprocessor, a tile that just holds a member is the best.
  for _, size in ipairs {
    { 32, 16 }, { 31, 15 }, { 32, 32 }, { 31, 29 }, { 48, 40 }, { 47, 45 }, { 56, 64 }, { 61, 63 }, { 72, 80 },
    { 65, 79 }, { 248, 16 }, { 251, 15 },
  } do
    local m, n = unpack(size)
    it(("fill the tile of %dx%d in each orientation #sweep"):format(m, n), function()
      for _, dtype in ipairs { "f32", "f64", m % 8 == 0 and "f16" or nil } do
        local A, B = random({ 2, m, 56 }, dtype), random({ 2, 56, n }, dtype)
        local expected = products.matmul(A, B):to "cpu"
        local function repeated(batch, order)
          return batch:expand({ 66, unpack(batch.shape) }):copy { order = order }
        end
        for first, second in ("CC CF FC FF"):gmatch "(%u)(%u)" do
          products.with_method("tensor", function()
            local C = lm.matmul(repeated(A, first), repeated(B, second)):to "cpu"
            assert.is_true(lm.all(lm.eq(C, expected)), dtype .. " " .. first .. second)
          end)
        end
      end
    end)
  end

  it("multiply a tall transposed matrix by a few columns", function()
    local A, B = random({ 10, 100001 }, "f64").T, random({ 10, 5 }, "f64")
    products.assert_equal(products.matmul(A, B), lm.matmul(A, B), "f64")
  end)

  it("share a small factor among many tiles", function()
    for _, dtype in ipairs { "f32", "bf16" } do
      local A, B = random({ 8200, 16 }, dtype), random({ 16, 16 }, dtype)
      products.with_method("tensor", function()
        products.assert_equal(products.matmul(A, B), lm.matmul(A, B), dtype)
      end)
    end
  end)

  it("read nothing beside their factors", function()
    for _, dtype in ipairs { "f32", "f64" } do
      local around = lm.full({ 2, 48, 48 }, 0 / 0, { dtype = dtype })
      local A = around[1]:slice({ 1, 36 }, { 1, 20 }):assign(random({ 36, 20 }, dtype))
      local B = around[2]:slice({ 1, 20 }, { 1, 36 }):assign(random({ 20, 36 }, dtype))
      products.with_method("tensor", function()
        products.assert_equal(products.matmul(A, B), lm.matmul(A, B), dtype)
      end)
    end
  end)
end)
