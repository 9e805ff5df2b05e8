local checks = require "spec.support.checks"
local launcher = require "spec.support.launcher"

for ranks = 0, 3 do
  local route = (ranks == 0 or not checks.on_gpu) and "host" or ranks == 1 and "nccl" or "either"
  describe("lm.dist.sparse " .. launcher.title(ranks), function()
    launcher.choose(it, pending, ranks)("multiplies and solves as the whole matrix does", function()
      launcher.check(ranks, "sparse", route)
    end)
  end)
end
