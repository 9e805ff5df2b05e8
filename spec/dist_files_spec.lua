local launcher = require "spec.support.launcher"

for ranks = 0, 3 do
  describe("lm.dist " .. launcher.title(ranks), function()
    launcher.choose(it, pending, ranks)("loads and saves shares of a file", function()
      launcher.check(ranks, "files")
    end)
  end)
end
