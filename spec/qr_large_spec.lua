local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local qr = require "spec.support.qr"

local UNCHECKED = { check = false }

describe("qr and lstsq of large members", function()
  -- Where a column outgrows a warp's registers, a GPU gives many members a block each, and few to cuSOLVER.
  qr.each_shape(it, "#sanitize", { { "f32", 9, 9000, 5, 2 }, { "c64", 9, 7, 3000, 35 } })
  qr.each_shape(it, "", {
    { "c128", 9, 520, 35, 3 }, { "c128", 9, 34, 520, 1 }, { "f32", 1, 2100, 70, 1 }, { "f64", 1, 60, 9000, 2 },
    { "c64", 2, 100000, 3, 3 }, { "c128", 1, 70, 530, 1 }, { "f64", 1, 20, 4, 3000 },
  })

  for _, dtype in ipairs { "f32", "c128" } do
    it("keep Q orthonormal for one matrix of each kind in " .. dtype, function()
      for kind = 2, 9 do
        local A = qr.mixed(dtype, 1, 12000, 14, kind)
        qr.assert_factors(A, lm.qr(A:array()))
      end
    end)
  end

  it("may be wider than their long columns", function()
    for _, count in ipairs { 1, checks.on_gpu and 100 or nil } do
      local A = lm.random({ count, 513, 520 }, { dtype = "c128", seed = 1 })
      local Q, R = lm.qr(A)
      assert.is_true(lm.abs(Q:matmul(lm.triu(R)) - A):max() < 1e-11)
      assert.is_true(lm.abs(Q.H:matmul(Q) - lm.eye(513)):max() < 1e-11)
    end
  end)

  it("share the factors of one matrix", function()
    for _, shape in ipairs { { 3000, 20, 6 }, { 12, 5000, 3 } } do
      local m, n, count = unpack(shape)
      local A, B = qr.systems("f64", 1, m, n, 2), lu.random("f64", count, m, 2)
      lu.poison(B, 2, m, 2, 0)
      local codes, info = lu.no_codes(count), lu.new_info { count }
      codes[2] = lu.NOT_FINITE
      qr.assert_solves(A, B, lm.lstsq(A:array { m, n }, B:array(), { info = info }), codes)
      assert.same(codes, info:totable())
    end
  end)

  it("may have a million rows #sanitize", function()
    local A = lm.random({ 2 ^ 20 + 3, 2 }, { seed = 1 })
    local Q, R = lm.qr(A)
    assert.is_true(lm.abs(Q:matmul(R) - A):max() < 1e-10)
    assert.near(1, lm.lstsq(A, A:slice({}, 2))[2], 1e-10)
  end)

  it("may have more rows than cuSOLVER can count a workspace for #large", function()
    local A = lm.random({ 20000000, 2 }, { seed = 1 })
    for _, rows in ipairs { 7700000, 9000000 } do
      assert.near(1, lm.lstsq(A:slice { 1, rows }, A:slice({ 1, rows }, 2))[2], 1e-10)
    end
    local Q, R = lm.qr(A)
    assert.is_true(lm.abs(Q:matmul(R) - A):max() < 1e-10)
    assert.is_true(lm.abs(Q.T:matmul(Q) - lm.eye(2)):max() < 1e-10)
    local wanted = lm.array { 1, 2 }
    assert.is_true(lm.abs(lm.lstsq(A, A:matvec(wanted)) - wanted):max() < 1e-10)
  end)

  it("of that many rows have LAPACK's signs, and give the shortest solutions #large", function()
    local rows, like = 7800001, { dtype = "c128", seed = 2 }
    local A = lm.random({ 2, rows, 2 }, like)
    A:set(1, 1, 1, lm.complex(0.6, 0.8))
    A:set(2, 1, 1, lm.complex(-0.6, 0.8))
    local Q, R = lm.qr(A)
    assert.is_true(lm.real(R):get(1, 1, 1) < 0 and lm.real(R):get(2, 1, 1) > 0)
    assert.is_true(lm.abs(Q:matmul(R) - A):max() < 1e-10)
    local Y = lm.random({ 2, 2, 2 }, like)
    local X = A:matmul(Y)
    assert.is_true(lm.abs(lm.lstsq(A, X) - Y):max() < 1e-10)
    assert.is_true(lm.abs(lm.lstsq(A.H, R.H:matmul(R):matmul(Y)) - X):max() < 1e-10)
  end)

  it("keep their workspace below the size of the input #large", function()
    local count = checks.on_gpu and 6000 or 600
    local A = lm.random({ count, 9000, 4 }, { dtype = "f32", seed = 1 })
    local wanted = lm.random({ count, 4 }, { dtype = "f32", seed = 2 })
    local b, x = lm.matvec(A, wanted), nil
    local peak = checks.peak_bytes(function()
      x = lm.lstsq(A, b, UNCHECKED)
    end)
    assert.is_true(peak < math.max(4 * A.size, 2 ^ 28))
    assert.is_true(lm.abs(x - wanted):max() < 1e-4)
  end)
end)
