local check_function = require "spec.support.sparse_functions"

describe("a random function with a sparse result", function()
  for seed = 1, 40 do
    local operands = seed % 4 + 1
    it(("matches plain Lua for seed %d, with %d sparse operands"):format(seed, operands), function()
      check_function(seed, operands, "sparse")
    end)
  end
end)
