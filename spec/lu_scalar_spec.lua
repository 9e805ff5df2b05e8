-- Packed 1 by 1 members, which have a kernel of their own on a GPU.
local lm = require "lumat"
local lu = require "spec.support.lu"

-- More than one block, and no whole number of warps.
local COUNT = 2391

for _, dtype in ipairs(lu.types) do
  describe(("1 by 1 members of %s"):format(dtype), function()
    it("are factored beside those that fail #sanitize", function()
      local A, codes = lu.mixed(dtype, COUNT, 1), lu.no_codes(COUNT)
      for _, member in ipairs { 2, 300, 1025 } do
        lu.clear_column(A, member, 1)
        codes[member] = 1
      end
      for turn = 0, 4 do
        lu.poison(A, COUNT - 100 * turn, 1, 1, turn)
        codes[COUNT - 100 * turn] = lu.NOT_FINITE
      end
      local F = lm.lu(A:array(), { check = false })
      assert.same(codes, F.info:totable())
      lu.assert_factors(A, F.lu, F.pivots, codes)
    end)

    it("are factored in place as by LAPACK, which keeps a zero", function()
      local values = { { { -3 } }, { { 0 } }, { { 5 } } }
      local A = lm.array(values, { dtype = dtype })
      local pivots, info = lm.lapack.getrf(A)
      lu.assert_holds(lu.read(lm.array(values), 1, 1), A)
      assert.same({ { 1 }, { 1 }, { 1 } }, pivots:totable())
      assert.same({ 0, 1, 0 }, info:totable())
    end)
  end)
end
