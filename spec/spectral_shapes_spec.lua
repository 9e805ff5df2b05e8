local lm = require "lumat"
local spectral = require "spec.support.spectral"

-- On a GPU: an exact height, a padded one, one that needs a QR factorisation first, and panels of columns.
local SHAPES = {
  { "f32", 3, 2, "#sanitize" }, { "c128", 2, 5 }, { "f64", 7, 1 }, { "c64", 1, 40 }, { "f32", 16, 4 },
  { "c64", 13, 6, "#sanitize" }, { "f64", 9, 30 }, { "f32", 100, 3 }, { "f32", 33, 32 }, { "f64", 12, 120 },
  { "c128", 40, 24, "#sanitize" }, { "c64", 17, 150 }, { "f32", 200, 20 },
  { "f64", 50, 33 }, { "c64", 34, 41 }, { "f32", 40, 90 }, { "c128", 80, 35 },
}

describe("tall and wide matrices #sweep", function()
  for place, shape in ipairs(SHAPES) do
    local dtype, m, n, tag = unpack(shape)
    it(("are decomposed and inverted: %s, %dx%d %s"):format(dtype, m, n, tag or ""), function()
      local A = spectral.hard(dtype, m * n <= 100 and 67 or spectral.KIND_COUNT, m, n)
      local s = spectral.check_svd(A)
      if place % 2 == 0 then
        spectral.assert_values(A, s, lm.svdvals(A:array()))
      end
      if place % 2 == 1 or tag or m < n then
        spectral.check_pinv(A)
      end
    end)
  end
end)
