local lm = require "lumat"
local replays = require "spec.support.replays"

describe("a replay equals the eager run of", function()
  replays.cases(it, {
    ["eigh and svd"] = function(input)
      local A = input(5, 4, 4)
      return function() return { lm.eigh(A + A.T) }, { lm.svd(A) }, lm.pinv(A) end
    end,
    ["solves of mixed sizes"] = function(input)
      local A, b = input(6, 8, 8), input(6, 8)
      local sizes = lm.array({ 1, 8, 3, 0, 5, 8 }, { dtype = "i32" })
      return function() return lm.solve(A + 8 * lm.eye(8), b, { sizes = sizes }) end
    end,
  })
end)
