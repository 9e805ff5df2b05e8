local checks = require "spec.support.checks"
local lm = require "lumat"
local model = require "spec.support.sparse_broadcast"

local VALUES = { -2, -1, 0, 1, 2 }

describe("a sparse broadcast of each type", function()
  local shape = { 30, 200 }
  for _, dtype in ipairs { "i8", "u32", "i64", "f16", "bf16", "f64", "c64", "c128" } do
    it("merges, drops zeros of either sign and maps " .. dtype, function()
      local random, values = checks.generator(7), dtype == "u32" and { 0, 1, 2 } or VALUES
      local a, b = model.entries(random, shape, 3000, values), model.entries(random, shape, 3000, values)
      local A, B = model.matrix(a, shape, "csr", dtype), model.matrix(b, shape, "csr", dtype)
      local product, doubled = A * B, A * 2
      assert.same({ dtype, dtype }, { product.dtype, doubled.dtype })
      if dtype:sub(1, 1) == "c" then
        product, doubled = lm.real(product), lm.real(doubled)
      end
      model.check_sparse(product, model.union { a, b }, function(key) return (a[key] or 0) * (b[key] or 0) end)
      model.check_sparse(doubled, a, function(key) return 2 * a[key] end, true)
    end)
  end
end)
