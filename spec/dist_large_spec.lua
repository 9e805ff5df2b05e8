local launcher = require "spec.support.launcher"

describe("lm.dist on 2 ranks", function()
  launcher.choose(it, pending, 2)("moves more than 2^31 bytes at once #large", function()
    launcher.check(2, "large")
  end)
end)
