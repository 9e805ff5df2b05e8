local lm = require "lumat"
local nested = require "spec.support.nested"

describe("reductions of a sparse matrix", function()
  it("have the types of dense ones", function()
    for _, dtype in ipairs(nested.types) do
      local dense = lm.array({ { 1, 0, 100 }, { 0, 0, 100 } }):astype(dtype)
      local sums = lm.sparse(dense):sum { axis = 1 }
      assert.equal(dense:sum({ axis = 1 }).dtype, sums.dtype)
      assert.same(dtype == "bool" and { 1, 0, 2 } or { 1, 0, 200 }, sums:real():totable())
    end
    local S = lm.sparse { { lm.complex(3, 4), 0 }, { 0, lm.complex(0, -12) } }
    local sums, largest = S:norm { ord = 1, axis = 1 }, S:norm { ord = math.huge, axis = 1 }
    assert.same({ 13, 17, 12 }, { S:norm(), sums:sum(), largest:max() })
    assert.equal(lm.complex(3, -8), S:trace())
  end)
end)
