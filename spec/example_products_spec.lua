local lm = require "lumat"

describe("the examples of products:", function()
  local examples = require "spec.support.examples"(before_each, after_each)

  it("half_product.lua finds each type's error near its precision, and no overflow", function()
    local text = examples.output_of "half_product"
    for types, dtype in pairs { ["f32 +f32"] = "f32", ["f16 +f32"] = "f16", ["f16 +f16"] = "f16" } do
      local error = tonumber(text:match("\n" .. types .. " +%S+ +%S+ +(%S+)"))
      assert.is_true(error > lm.dtype(dtype).eps / 100 and error < 2 * lm.dtype(dtype).eps, types)
    end
    assert.matches("= 0\n$", text)
  end)

  it("power_iteration.lua finds the dominant eigenvalue with no wait", function()
    examples.folder:write("A.csv", "2,1\n1,2\n")
    local text = examples.output_of("power_iteration", "A.csv")
    assert.near(3, tonumber(text:match "eigenvalue +(%S+)"), 1e-12)
    assert.matches("waits +0 in 200 steps", text)
    assert.equal(2, examples.run_on("cpu", "power_iteration", "A.csv", "0").status)
  end)
end)
