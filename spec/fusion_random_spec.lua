local checks = require "spec.support.checks"
local fusion = require "spec.support.fusion"

-- A GPU compiles kernels for each body, so it takes fewer of them.
local compiles = checks.on_gpu or os.getenv "LUMAT_COMPILE_FOR"

describe("random bodies on aliasing views #sweep", function()
  it("agree with plain Lua on short vectors", function()
    for seed = 1, compiles and 6 or 300 do
      fusion.check_random_body(seed, 2 + seed * 37 % 300, 12, seed % 2 == 0 and "f64" or "f32")
    end
  end)

  it("agree with plain Lua past the limits of one command", function()
    for seed = 1001, compiles and 1001 or 1020 do
      fusion.check_random_body(seed, 3, compiles and 30 or 150, "f64")
    end
  end)
end)
