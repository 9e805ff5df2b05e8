-- Packed 2 by 2 members, which have a kernel of their own on a GPU.
local lm = require "lumat"
local lu = require "spec.support.lu"

-- More than one block, and no whole number of warps.
local COUNT = 601

local function with_failures(dtype)
  local A, codes = lu.mixed(dtype, COUNT, 2), lu.no_codes(COUNT)
  for column = 1, 2 do
    lu.clear_column(A, column, column)
    codes[column] = column
  end
  for turn = 0, 19 do
    lu.poison(A, COUNT - turn, turn % 2 + 1, math.floor(turn / 2) % 2 + 1, math.floor(turn / 4))
    codes[COUNT - turn] = lu.NOT_FINITE
  end
  return A, codes
end

local function stored(A, order)
  return lm.empty({ A.count, 2, 2 }, { dtype = A.dtype, order = order }):assign(A:array())
end

for place, dtype in ipairs(lu.types) do
  local order, other = place % 2 == 0 and "C" or "F", place % 2 == 0 and "F" or "C"
  describe(("2 by 2 members of %s"):format(dtype), function()
    it("are factored and solved beside those that fail #sanitize", function()
      local A, codes = with_failures(dtype)
      local F = lm.lu(stored(A, order), { check = false })
      assert.same(codes, F.info:totable())
      lu.assert_factors(A, F.lu, F.pivots, codes)
      local b, info = lu.random(dtype, COUNT, 2, 1), lu.new_info { COUNT }
      lu.assert_solves(A, b, lm.solve(stored(A, order), b:vectors(), { info = info }), codes)
      assert.same(codes, info:totable())
    end)

    it("are factored in place as by LAPACK, with ties and zero pivots", function()
      local values = { { { 1, 2 }, { -1, 4 } }, { { 0, 2 }, { 0, 3 } }, { { 1, 2 }, { 2, 4 } } }
      local A = lm.empty({ 3, 2, 2 }, { dtype = dtype, order = other }):assign(lm.array(values))
      local pivots, info = lm.lapack.getrf(A)
      local expected = lm.array({ { { 1, 2 }, { -1, 6 } }, { { 0, 2 }, { 0, 3 } }, { { 2, 4 }, { 0.5, 0 } } })
      lu.assert_holds(lu.read(expected, 2, 2), A)
      assert.same({ { 1, 2 }, { 1, 2 }, { 2, 2 } }, pivots:totable())
      assert.same({ 0, 1, 2 }, info:totable())
    end)
  end)
end
