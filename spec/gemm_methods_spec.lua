local products = require "spec.support.products"

local random = products.random

describe("gemm", function()
  for _, dtype in ipairs(products.types) do
    it("scales batches of " .. dtype .. " by each method", function()
      for _, trans in ipairs { { "N", "C" }, { "C", "N" } } do
        local A, B = random({ 5, 8, 8 }, dtype), random({ 5, 8, 8 }, dtype)
        products.each_method(function()
          products.check_gemm(trans[1], trans[2], 2, A, B, -3, random({ 5, 8, 8 }, products.result_type(dtype)))
        end)
      end
    end)
  end
end)
