local lm = require "lumat"
local products = require "spec.support.products"

local random = products.random

local function factor(trans, count, rows, columns, dtype)
  return random(trans == "N" and { count, rows, columns } or { count, columns, rows }, dtype)
end

describe("products on the f64 tensor cores", function()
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
