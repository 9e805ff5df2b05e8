-- lstsq with rcond, on batches whose factors would not fit the workspace at once.
local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local MIB, ROWS, OPTIONS = 2 ^ 20, 1024, { rcond = 1e-10 }

-- Member k has two columns of k and its right-hand side is k^2, so the shortest solution is (k / 2, k / 2).
local function problem(count)
  local k = lm.range(1, count):astype("f64"):reshape { count, 1 }
  return k:unsqueeze(3):expand({ count, ROWS, 2 }):copy(), (k * k):expand { count, ROWS }, k
end

local function assert_halves(k, x)
  assert.is_true(lm.abs(2 * x / k - 1):max() < 1e-11)
end

describe("lstsq with rcond", function()
  it("keeps its workspace below the size of the input #large", function()
    local A, b, k = problem(20000)
    local x
    assert.is_true(checks.peak_bytes(function() x = lm.lstsq(A, b, OPTIONS) end) < 8 * A.size)
    assert_halves(k, x)
  end)

  it("names failed members by their place in the whole batch or list", function()
    local A, b, k = problem(6000)
    A:set(5999, 7, 1, 0 / 0)
    local info, members = lu.new_info { 2, 3000 }, {}
    local A4, b3 = A:reshape { 2, 3000, ROWS, 2 }, b:reshape { 2, 3000, ROWS }
    local x = lm.lstsq(A4, b3, { rcond = 1e-10, info = info }):reshape { 6000, 2 }
    assert.same({ -1, -1 }, { info:get(2, 2999), info:sum() })
    assert_halves(k:slice { 1, 5998 }, x:slice { 1, 5998 })
    for place = 1, #A do
      members[place] = A[place]
    end
    checks.raises(function() lm.lstsq(A, b, OPTIONS) end, "lstsq: member 5999 is not finite", "1 member failed")
    members[1] = A[1]:copy { order = "F" }
    checks.raises(function() lm.lstsq(members, b, OPTIONS) end, "lstsq: member 5999 is not finite", "1 member failed")
  end)

  it("decomposes an expanded matrix once", function()
    local count, x = 2000, nil
    local A, b = lm.ones({ ROWS, 2 }):expand { count, ROWS, 2 }, lm.ones { 1, ROWS }
    assert.is_true(checks.peak_bytes(function() x = lm.lstsq(A, b, OPTIONS) end) < MIB)
    assert.same({ count, 2 }, x.shape)
    assert_halves(1, x)
  end)
end)
