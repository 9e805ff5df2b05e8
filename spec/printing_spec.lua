local lm = require "lumat"
local checks = require "spec.support.checks"

-- What follows the heading.
local function body(A)
  return (tostring(A):match "\n(.*)")
end

describe("tostring", function()
  it("shows the type, shape and device above aligned columns", function()
    local text = tostring(lm.array { { 1, 2.5, -30 }, { 0 / 0, 0.25, -math.huge } })
    local rows = "[[  1.00    2.50  -30.00]\n [   nan    0.25    -inf]]"
    assert.equal(("f64 array (2, 3) on %s\n%s"):format(lm.device(), rows), text)
    assert.equal("[[[1  2]]\n\n [[3  4]]]", body(lm.range(1, 4):reshape(2, 1, 2)))
  end)

  it("shows 0-d, empty and freed arrays on one line", function()
    local x = lm.array(0.5, { dtype = "f32" })
    assert.equal(("f32 array () on %s: 0.5"):format(lm.device()), tostring(x))
    assert.equal(("f64 array (2, 0) on %s: []"):format(lm.device()), tostring(lm.zeros { 2, 0 }))
    x:free()
    assert.equal("freed array", tostring(x))
  end)

  it("formats each kind of element", function()
    assert.equal("[ true  false]", body(lm.array { true, false }))
    assert.equal("[4294967295           0]", body(lm.array({ 2 ^ 32 - 1, 0 }, { dtype = "u32" })))
    assert.equal("[9007199254740993]", body(lm.array({ 2 ^ 53 }, { dtype = "i64" }):scatter_add(1, 1)))
    assert.equal("[0.1  0.3]", body(lm.array({ 0.1, 0.3 }, { dtype = "f32" })))
    assert.equal("[0.3333]", body(lm.array({ 1 / 3 }, { dtype = "f16" })))
    assert.equal("[1.5e-09  2.0e+00]", body(lm.array { 1.5e-9, 2 }))
    assert.equal("[ 1.0-2.0i  -3.0+0.5i]", body(lm.array { lm.complex(1, -2), lm.complex(-3, 0.5) }))
  end)

  it("elides the middle of a large array", function()
    assert.equal("[   1     2     3  ...  1999  2000  2001]", body(lm.range(1, 2001)))
    local rows = "[[   1     3     5  ...  1995  1997  1999]\n [   2     4     6  ...  1996  1998  2000]]"
    assert.equal(rows, body(lm.range(1, 2000):reshape(-1, 2).T))
    assert.matches("6]\n ...\n [1995", body(lm.range(1, 2000):reshape(-1, 2)), 1, true)
  end)

  it("wraps long rows", function()
    for line in body(lm.range(1, 1000)):gmatch "[^\n]+" do
      assert.is_true(#line <= 100)
    end
  end)

  it("downloads only what it shows, with one wait", function()
    for _, shape in ipairs { { 2 ^ 20, 2 ^ 20 }, { 9, 9, 9, 9, 9, 9, 9, 9 } } do
      local huge = lm.ones {}:expand(shape)
      assert.is_true(checks.peak_bytes(function() assert.is_true(#tostring(huge) < 20000) end) < 2 ^ 16)
      assert.equal(1, checks.counted("waits", function() return tostring(huge) end))
    end
  end)

  it("works inside string.format while the collector is busy", function()
    local folder = require("spec.support.system").folder()
    finally(function() folder:remove() end)
    local result = folder:lumat("--device", "cpu", "-e", [[local lm = require "lumat"
      collectgarbage("setpause", 100)
      collectgarbage("setstepmul", 2000)
      for i = 1, 300 do
        local A = lm.random { i % 17 + 1, i % 9 + 1 }
        assert(("%s and %s"):format(A, A) == tostring(A) .. " and " .. tostring(A))
      end]])
    assert.same({ 0, "" }, { result.status, result.errors })
  end)
end)
