local lm = require "lumat"
local lu = require "spec.support.lu"
local mixed = require "spec.support.mixed"

describe("lu with sizes", function()
  for _, case in ipairs { { "f32", 48, 37, "#sanitize" }, { "c128", 7, 67 }, { "f64", 130, 5 } } do
    local dtype, n, count, tag = unpack(case)
    it(("factors, and F:solve keeps the sizes: %s up to %d %s"):format(dtype, n, tag or ""), function()
      local sizes = mixed.sizes(count, n)
      local A, b, given = mixed.random(dtype, sizes), mixed.random(dtype, sizes, 1), mixed.integers(sizes)
      local F = lm.lu(mixed.padded(A, n, n), { sizes = given })
      given:fill(1)
      assert.same({ sizes, lu.no_codes(count) }, { F.sizes:totable(), F.info:totable() })
      local factors, pivots = mixed.cropped(F.lu, sizes, true), mixed.cropped(F.pivots, sizes)
      mixed.each(sizes, function(place)
        lu.assert_factors(A[place], factors[place], pivots[place])
      end)
      mixed.assert_solves(sizes, A, b, mixed.cropped(F:solve(mixed.padded(b, n)), sizes))
    end)
  end

  it("passes a failed member on to F:solve", function()
    local A = lm.array({ { { 0, 9 }, { 9, 9 } }, { { 2, 9 }, { 9, 9 } } }, { dtype = "f32" })
    local F, info = lm.lu(A, { sizes = 1, check = false }), lu.new_info { 2 }
    local x = F:solve(lm.ones({ 2, 2 }, { dtype = "f32" }), { info = info }):totable()
    assert.same({ { 1, 0 }, true, 0, { 0.5, 0 } }, { info:totable(), x[1][1] ~= x[1][1], x[1][2], x[2] })
  end)
end)
