local check_function = require "spec.support.sparse_functions"

describe("a random function that is not zero at zero", function()
  for seed = 101, 112 do
    local operands = seed % 4 + 1
    it(("fills the entries of out for seed %d, with %d sparse operands"):format(seed, operands), function()
      check_function(seed, operands, "out")
    end)
  end
  for seed = 201, 208 do
    local operands = seed % 4 + 1
    it(("gives a dense result for seed %d, with %d sparse operands"):format(seed, operands), function()
      check_function(seed, operands, "dense")
    end)
  end
end)
