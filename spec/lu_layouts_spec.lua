local layouts = require "spec.support.lu_layouts"
local lm = require "lumat"
local lu = require "spec.support.lu"

describe("a view", function()
  layouts.each_case(function(name, dtype, n, count, label)
    it("solves into out, and marks a failed member there: " .. label, function()
      local A, b, codes = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1), lu.no_codes(count)
      b:set(count, n, 1, 0 / 0)
      codes[count] = -1
      local matrices, vectors = layouts.place(name, A), layouts.place(name, b)
      local out, whole = layouts.place(name, b)
      local info = lu.new_info({ count, 2 }):slice({ -1, 1, -1 }, 2)
      assert.is_true(rawequal(out, lm.solve(matrices, vectors, { out = out, info = info })))
      lu.assert_solves(A, b, out, codes)
      assert.same(codes, info:totable())
      lu.assert_holds(A, matrices)
      layouts.assert_guarded(out, whole)
    end)
  end)
end)
