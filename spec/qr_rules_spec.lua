local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local qr = require "spec.support.qr"

local raises = checks.raises

local function assert_near(expected, array, tolerance)
  local wanted = lm.array(expected, { device = "cpu" })
  assert.same(wanted.shape, array.shape)
  local values = array:reshape({ -1 }):totable()
  for i, value in ipairs(wanted:reshape({ -1 }):totable()) do
    assert.near(value, values[i], tolerance or 1e-13)
  end
end

describe("qr", function()
  it("has LAPACK's signs, and leaves a triangular matrix as it is", function()
    local Q, R = lm.array({ { 3, 1 }, { 4, 2 } }):qr()
    assert_near({ { -0.6, -0.8 }, { -0.8, 0.6 } }, Q)
    assert_near({ { -5, -2.2 }, { 0, 0.4 } }, R)
    Q, R = lm.qr(lm.array { { 2, 1 }, { 0, -3 } })
    assert.same({ { { 1, 0 }, { 0, 1 } }, { { 2, 1 }, { 0, -3 } } }, { Q:totable(), R:totable() })
  end)

  it("reaches the last of more than 65,536 members", function()
    local k = lm.range(1, 65537):astype "f64"
    local _, R = lm.qr(k:reshape { -1, 1, 1 } * lm.array { { 3, 1 }, { 4, 2 } })
    assert.is_true(lm.abs(R:slice({}, 1, 1) / k + 5):max() < 1e-14)
  end)

  it("fails a member whose R overflows", function()
    raises(function() lm.qr(lm.full({ 2, 2 }, 1.5e308)) end, "qr: ", "not finite")
  end)
end)

describe("qr and lstsq", function()
  -- In registers with exact and with rounded rows, wide, a block for each, the vendor's, and a wave of blocks.
  for _, shape in ipairs {
    { "f32", 37, 32, 8 }, { "f64", 19, 101, 5 }, { "c64", 9, 5, 100 }, { "f32", 9, 9000, 5 }, { "c64", 5, 50000, 3 },
    { "f64", 5, 700, 37 },
  } do
    local dtype, count, m, n = unpack(shape)
    local label = (" for %dx%d in %s"):format(m, n, dtype)

    it("mark failed members and solve the others" .. label, function()
      local A, B = qr.systems(dtype, count, m, n, 1)
      local codes, info = lu.no_codes(count), lu.new_info { count }
      lu.poison(A, 1, m, n, count)
      lu.poison(A, count, 1, n, count + 1)
      codes[1], codes[count] = lu.NOT_FINITE, lu.NOT_FINITE
      local Q, R = lm.qr(A:array(), { info = info })
      qr.assert_factors(A, Q, R, codes)
      assert.same(codes, info:totable())

      lu.poison(B, 2, m, 1, 1)
      A:update(4, function(i, j, re, im)
        local cleared = (m >= n and j or i) == 2
        return cleared and 0 or re, cleared and 0 or im
      end)
      codes[2], codes[4] = lu.NOT_FINITE, 2
      local a, b, x = A:array(), B:vectors(), nil
      assert.equal(0, checks.counted("waits", function() x = lm.lstsq(a, b, { info = info }) end))
      qr.assert_solves(A, B, x, codes)
      assert.same(codes, info:totable())
      raises(function() lm.lstsq(a, b) end, "lstsq: ", "member 1 ", "not finite", "4")
      raises(function() lm.lstsq(a[4], b[4]) end, "lstsq: ", "rank-deficient", "rcond")
    end)

    it("take any strides, lists and out" .. label, function()
      local A, B = qr.systems(dtype, count, m, n, 1)
      local a, b = A:array(), B:array()
      local spaced = lm.zeros({ count, m + 1, 2 * n }, { dtype = dtype }):slice({ -1, 1, -1 }, { 2, -1 }, { -1, 1, -2 })
      local shifted = lm.zeros({ a.size + 1 }, { dtype = dtype }):slice({ 2, -1 }):reshape(a.shape)
      local list = {}
      for member = 1, count do
        list[member] = a[member]:copy()
      end
      for _, view in ipairs { a.T:copy().T, spaced:assign(a), shifted:assign(a), list } do
        qr.assert_factors(A, lm.qr(view))
        qr.assert_solves(A, B, lm.lstsq(view, b))
      end
      local out = lm.zeros({ n, 1, count }, { dtype = dtype }):permute(3, 1, 2)
      assert.is_true(rawequal(out, lm.lstsq(a, b, { out = out })))
      qr.assert_solves(A, B, out)
    end)

    it("can be recorded" .. label, function()
      local A, B = qr.systems(dtype, count, m, n, 1)
      local a, b = lm.zeros({ count, m, n }, { dtype = dtype }), B:array()
      local step = lm.record(function()
        return lm.lstsq(a, b), lm.qr(a)
      end)
      a:assign(A:array())
      local x, Q, R = step()
      qr.assert_solves(A, B, x)
      qr.assert_factors(A, Q, R)
    end)
  end

  it("take empty shapes", function()
    for _, shape in ipairs { { 0, 3, 2 }, { 2, 0, 3 }, { 2, 3, 0 }, { 2, 0, 0 } } do
      local count, m, n = unpack(shape)
      local A, info, steps = lm.zeros(shape), lu.new_info { count }, math.min(m, n)
      local Q, R = lm.qr(A, { info = info })
      assert.same({ { count, m, steps }, { count, steps, n } }, { Q.shape, R.shape })
      assert.same(lu.no_codes(count), info:totable())
      for _, options in ipairs { { info = lu.new_info { count } }, { rcond = 0.1 } } do
        options.out = lm.ones { count, n, 4 }
        assert.equal(0, lm.abs(lm.lstsq(A, lm.ones { count, m, 4 }, options)):sum())
        assert.same(lu.no_codes(count), (options.info or info):totable())
      end
    end
    assert.same({ 2, 0 }, lm.lstsq(lm.array { { 3, 1 }, { 4, 2 } }, lm.zeros { 2, 0 }).shape)
    raises(function() lm.lstsq(lm.ones { 2, 2 }, lm.zeros { 2, 0 }) end, "rank-deficient")
  end)

  it("name what is wrong with a call", function()
    local A, b = lm.ones { 3, 2 }, lm.ones { 3 }
    raises(function() lm.qr(b) end, "qr: ", "A has shape (3")
    raises(function() lm.qr(A, { out = A }) end, "qr: ", "out")
    raises(function() lm.qr(A:astype "f16") end, "qr: ", "f16")
    raises(function() lm.lstsq(A) end, "lstsq: ", "B")
    raises(function() lm.lstsq(A, lm.ones { 2 }) end, "lstsq: ", "B has shape (2")
    raises(function() lm.lstsq(A, b, { out = b }) end, "lstsq: ", "out has shape (3")
    raises(function() lm.lstsq(A, b, { rcond = -1 }) end, "lstsq: ", "rcond")
    raises(function() lm.lstsq(A, b, { rcond = 0 / 0 }) end, "lstsq: ", "rcond")
  end)
end)

describe("lstsq", function()
  it("fits a line, and finds the shortest solution", function()
    assert_near({ 3.5, 1.4 }, lm.lstsq(lm.array { { 1, 1 }, { 1, 2 }, { 1, 3 }, { 1, 4 } }, lm.array { 6, 5, 7, 10 }))
    assert_near({ 3, 4 }, lm.array({ { 3, 4 } }):lstsq(lm.array { 25 }))
  end)

  it("broadcasts batch axes, takes lists of different sizes, and may write over B", function()
    local A = lm.array({ { 2, 0 }, { 0, 4 } }) * lm.array({ 1, 2 }):reshape { 2, 1, 1, 1 }
    local b = lm.array { { { 4, 8 }, { 8, 16 } } }
    assert_near({ { { 2, 2 }, { 4, 4 } }, { { 1, 1 }, { 2, 2 } } }, lm.lstsq(A, b))
    local X = lm.lstsq({ A[1][1], lm.array { { 3, 4 } } }, { b[1][1], lm.array { 25 } })
    assert_near({ 2, 2 }, X[1])
    assert_near({ 3, 4 }, X[2])
    assert_near({ 2, 2 }, lm.lstsq(A[1][1], b[1][1], { out = b[1][1] }))
  end)

  it("draws the line of rank at max(m, n) eps", function()
    local eps, info = lm.dtype("f64").eps, lu.new_info { 3 }
    local A = lm.array { { { 1, 0 }, { 0, 2 * eps } }, { { 1, 0 }, { 0, 2.5 * eps } }, { { 0, 0 }, { 0, 0 } } }
    lm.lstsq(A, lm.ones { 3, 2 }, { info = info })
    assert.same({ 2, 0, 1 }, info:totable())
  end)

  it("gives the shortest solution at any rank with rcond", function()
    local A = lm.array {
      { { 1, 1 }, { 2, 2 }, { 0, 0 } }, { { 0, 0 }, { 0, 0 }, { 0, 0 } }, { { 2, 0 }, { 0, 1e-3 }, { 0, 0 } },
    }
    local b = lm.array { { 2, 4, 7 }, { 1, 2, 3 }, { 2, 1, 5 } }
    assert_near({ { 1, 1 }, { 0, 0 }, { 1, 1000 } }, lm.lstsq(A, b, { rcond = 1e-10 }), 1e-12)
    assert_near({ { 1, 1 }, { 0, 0 }, { 1, 0 } }, lm.lstsq(A, b, { rcond = 1e-2 }))
    assert_near({ { 1 }, { 2 }, { 0 } }, lm.lstsq(A[1].T, lm.array { { 5 }, { 5 } }, { rcond = 1e-10 }))
    local X = lm.lstsq({ A[1], A[3].T, A[2] }, { b[1], lm.array { 2, 1 }, b[2] }, { rcond = 1e-2 })
    assert_near({ 1, 1 }, X[1])
    assert_near({ 1, 0, 0 }, X[2])
    assert_near({ 0, 0 }, X[3])
  end)

  it("keeps the rules for failed members with rcond", function()
    local A, B = qr.systems("c64", 9, 5, 100, 2)
    local codes, info = lu.no_codes(9), lu.new_info { 9 }
    lu.poison(A, 3, 2, 2, 0)
    lu.poison(B, 9, 5, 2, 1)
    codes[3], codes[9] = lu.NOT_FINITE, lu.NOT_FINITE
    qr.assert_solves(A, B, lm.lstsq(A:array(), B:array(), { rcond = 1e-5, info = info }), codes)
    assert.same(codes, info:totable())
    raises(function() lm.lstsq(A:array(), B:array(), { rcond = 1e-5 }) end, "lstsq: ", "member 3 ", "not finite")
  end)
end)
