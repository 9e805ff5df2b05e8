local checks = require "spec.support.checks"
local fusion = require "spec.support.fusion"

-- A GPU compiles kernels for each body, so it takes fewer of them.
local compiles = checks.on_gpu or os.getenv "LUMAT_COMPILE_FOR"

describe("random bodies on aliasing views #sweep", function()
  it("agree with plain Lua on vectors of many blocks", function()
    for seed = 2001, compiles and 2006 or 2012 do
      fusion.check_random_body(seed, 17000 + seed % 7, 12, seed % 2 == 0 and "f64" or "f32")
    end
  end)
end)
