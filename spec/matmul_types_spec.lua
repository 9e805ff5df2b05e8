local lm = require "lumat"
local products = require "spec.support.products"

local random, assert_equal = products.random, products.assert_equal

describe("matmul", function()
  for _, dtype in ipairs(products.types) do
    it("multiplies small and thin batches of " .. dtype, function()
      for _, size in ipairs { { 4, 4, 4 }, { 8, 8, 8 }, { 3, 5, 7 }, { 16, 1, 24 } } do
        local A, B = random({ 259, size[1], size[2] }, dtype), random({ 259, size[2], size[3] }, dtype)
        local C = lm.matmul(A, B)
        assert.equal(products.result_type(dtype), C.dtype)
        assert_equal(products.matmul(A, B), C, table.concat(size, "x"))
      end
    end)

    it("multiplies larger matrices of " .. dtype, function()
      for _, size in ipairs { { 3, 36, 48, 40 }, { 1, 67, 35, 65 }, { 1, 2, 1030, 3 }, { 1, 515, 2, 18 } } do
        local A, B = random({ size[1], size[2], size[3] }, dtype), random({ size[1], size[3], size[4] }, dtype)
        assert_equal(products.matmul(A, B), lm.matmul(A, B), table.concat(size, "x"))
      end
    end)
  end
end)
