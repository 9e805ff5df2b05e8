local model = require "spec.support.reductions"

describe("every reduction #sweep", function()
  for _, dtype in ipairs { "c64", "c128" } do
    it("is right for " .. dtype, function() model.check_type(dtype) end)
  end
end)
