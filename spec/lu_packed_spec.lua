-- Solves of 112 to 128 rows with up to four right-hand sides. A GPU reads A in two parts, and keeps only U.
local lm = require "lumat"
local lu = require "spec.support.lu"

local COUNT = 5

for _, case in ipairs { { "f64", 112, 4 }, { "f64", 113, 1 }, { "c64", 127, 3 }, { "f64", 128, 1 } } do
  local dtype, n, columns = unpack(case)
  describe(("solve with %s members of order %d and %d columns"):format(dtype, n, columns), function()
    it("overwrites B, beside members that fail #sanitize", function()
      local A, B = lu.mixed(dtype, COUNT, n), lu.random(dtype, COUNT, n, columns)
      lu.clear_column(A, 1, 60)
      lu.clear_column(A, 2, n)
      lu.poison(A, 4, n, n, 0)
      local X, info, codes = B:array(), lu.new_info { COUNT }, { 60, n, 0, lu.NOT_FINITE, 0 }
      lm.solve(A:array(), X, { out = X, info = info })
      assert.same(codes, info:totable())
      lu.assert_solves(A, B, X, codes)
    end)

    it("takes the adjoint, a slice, and no pivots", function()
      local A, B = lu.mixed(dtype, COUNT, n), lu.random(dtype, COUNT, n, columns)
      lu.assert_solves(A:under "C", B, lm.solve(A:array(), B:array(), { trans = "C" }))
      local slice = lm.full({ COUNT, n + 1, 2 * n }, 0 / 0, { dtype = dtype }):slice({}, { 2, -1 }, { -1, 1, -2 })
      slice:assign(A:array())
      lu.assert_solves(A, B, lm.solve(slice, B:array()))
      local dominant = lu.dominant(dtype, COUNT, n)
      lu.assert_solves(dominant, B, lm.solve(dominant:array(), B:array(), { pivot = false }))
    end)
  end)
end
