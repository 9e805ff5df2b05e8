-- Batches of members too large for registers, which a GPU factors by panels: whole panels, and one column more or less.
local lm = require "lumat"
local lu = require "spec.support.lu"

describe("a batch of large members", function()
  it("is solved, at once or from its factors, when it fills the card at 112 rows #large", function()
    local A, b = lu.mixed("f64", 400, 112), lu.random("f64", 400, 112, 1)
    lu.assert_solves(A, b, lm.solve(A:array(), b:vectors()))
    lu.assert_solves(A, b, lm.lu(A:array()):solve(b:vectors()))
  end)

  it("is solved beyond 256 rows, up to the widest block #sanitize", function()
    for _, case in ipairs { { "c128", 257 }, { "f32", 512 } } do
      local dtype, n = unpack(case)
      local A, b = lu.mixed(dtype, 2, n), lu.random(dtype, 2, n, 1)
      lu.assert_solves(A, b, lm.solve(A:array(), b:vectors()))
    end
  end)

  local cases = {
    { "c128", 65, "#sanitize" }, { "c128", 96 }, { "f64", 143 }, { "c64", 129 }, { "f32", 225 },
    { "c128", 257, "#large" }, { "c64", 321, "#large" }, { "f64", 481, "#large" }, { "f32", 512, "#large" },
  }
  for _, case in ipairs(cases) do
    local dtype, n, tag = unpack(case)
    local label = ("%s of order %d %s"):format(dtype, n, tag or "")

    it("is solved and factored: " .. label, function()
      local A, b, B = lu.mixed(dtype, 7, n), lu.random(dtype, 7, n, 1), lu.random(dtype, 7, n, 3)
      lu.assert_solves(A:under "C", b, lm.solve(A:array(), b:vectors(), { trans = "C" }))
      lu.assert_solves(A, B, lm.solve(A:array(), B:array()))
      local F = lm.lu(A:array())
      lu.assert_factors(A, F.lu, F.pivots)
      local dominant = lu.dominant(dtype, 7, n)
      lu.assert_factors(dominant, lm.lu(dominant:array(), { pivot = false }).lu)
    end)

    it("takes the first of equal pivots, and finds failed members: " .. label, function()
      local A, info = lu.identity(dtype, 7, n), lu.new_info { 7 }
      for _, entry in ipairs { { 1, 1, 0.5 }, { 40, 1, -2 }, { n, 1, 2 }, { 40, 40, 0 }, { 1, 40, 1 } } do
        A:set(1, entry[1], entry[2], entry[3], 0)
      end
      lu.clear_column(A, 2, n)
      lu.clear_column(A, 3, 17)
      lu.clear_column(A, 4, 2)
      lu.poison(A, 4, n, 33, 0)
      local pivots = lm.lu(A:array(), { info = info }).pivots
      assert.same({ 0, n, 17, -1, 0, 0, 0 }, info:totable())
      assert.same({ 40, 2, 40, n }, { pivots:get(1, 1), pivots:get(1, 2), pivots:get(1, 40), pivots:get(1, n) })
      assert.same({ 2, 0, 0 }, lm.real(lm.det(A:array():slice { 1, 3 })):totable())
    end)
  end
end)
