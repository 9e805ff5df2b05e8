local model = require "spec.support.reductions"

describe("every reduction #sweep", function()
  for _, dtype in ipairs { "f16", "bf16" } do
    it("is right for " .. dtype, function() model.check_type(dtype) end)
  end
end)
