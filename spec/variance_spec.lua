local lm = require "lumat"
local checks = require "spec.support.checks"

local raises = checks.raises

describe("var and std", function()
  it("follow the axes and ddof", function()
    local A = lm.array { { 1, 2, 6 }, { 3, 10, 2 } }
    assert.near(29 / 3, A:var(), 1e-14)
    assert.near(math.sqrt(58 / 5), lm.std(A, { ddof = 1 }), 1e-14)
    assert.same({ 1, 4, 2 }, A:std { axis = 1 }:totable())
    assert.same({ { 7 }, { 19 } }, A:var { axis = -1, ddof = 1, keepdims = true }:totable())
    assert.same({ 2, 32, 8 }, A.T:var { axis = { 2 }, ddof = 1 }:totable())
  end)

  it("lose nothing to a large mean", function()
    assert.equal(1.25, (lm.array { 1, 2, 3, 4 } + 1e12):var())
  end)

  it("give a real floating type", function()
    for from, to in pairs { bool = "f64", u8 = "f64", f16 = "f16", bf16 = "bf16", f32 = "f32", c64 = "f32" } do
      local spread = lm.array { { 0, 1 } }:astype(from):var { axis = 2 }
      assert.same({ to, 0.25 }, { spread.dtype, spread:item() })
    end
    assert.equal(25, lm.array { lm.complex(3, 4), lm.complex(-3, -4) }:var())
    assert.equal(1000, lm.array({ -1000, 1000 }, { dtype = "f16" }):std()) -- the squares are beyond f16
  end)

  it("give NaN where too few elements are left", function()
    for _, value in ipairs { lm.zeros(0):var(), lm.ones(1):std { ddof = 1 }, lm.ones(2):var { ddof = 3 } } do
      assert.is_true(value ~= value)
    end
    assert.equal(0, lm.array(7):var())
    assert.same({ 0 }, lm.zeros { 0, 3 }:var { axis = 2 }.shape)
  end)

  it("wait only for a Lua number, and can be recorded", function()
    local x, out = lm.array { 1, 5 }, lm.zeros {}
    assert.equal(1, checks.counted("waits", function() x:std() end))
    assert.equal(0, checks.counted("waits", function() assert.is_true(rawequal(out, x:std { out = out })) end))
    local step = lm.record(function() return x:var() end)
    x:assign { 1, 7 }
    assert.same({ 2, 9 }, { out:item(), step():item() })
  end)

  it("refuse bad arguments under their own names", function()
    local x = lm.ones(3)
    raises(function() x:var { ddof = -1 } end, "variance_spec.lua:", "var: ddof must be finite and at least 0")
    raises(function() x:std { axis = 2 } end, "std: axis 2 is out of range")
    raises(function() x:std { out = x } end, "variance_spec.lua:", "std: out")
    raises(function() lm.var(lm.sparse.eye(2)) end, "var: A must be an array, not a sparse matrix")
  end)
end)
