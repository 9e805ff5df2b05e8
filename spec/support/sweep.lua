-- Every size up to some limit is its own kernel on a GPU. Several files share the sizes, to compile in parallel.
local busted = require "busted"

-- Gives the function that defines the specs of one part, from 1 to `parts`.
return function(parts, largest, define_size)
  return function(part)
    busted.describe("every small size #sweep", function()
      for n = part, largest, parts do
        define_size(n)
      end
    end)
  end
end
