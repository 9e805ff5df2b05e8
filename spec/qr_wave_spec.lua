-- Members that outgrow a block's registers while a column fits a warp's, so that a card shares each among blocks.
local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local qr = require "spec.support.qr"

describe("qr and lstsq of members of middle size", function()
  qr.each_shape(it, "#sanitize", { { "f64", 2, 700, 37, 3 }, { "c64", 1, 35, 700, 2 } })
  qr.each_shape(it, "", {
    { "f32", 9, 2048, 33, 1 }, { "f64", 2, 1024, 40, 34 }, { "c128", 1, 512, 65, 1 }, { "f32", 1, 257, 257, 1 },
    { "f32", 3, 1, 300 }, { "f64", 9, 33, 290 }, { "f64", 9, 150, 140, 3 }, { "c128", 2, 90, 130, 1 },
  })

  it("fail on their own, also when recorded", function()
    local A, B = qr.systems("f64", 5, 700, 37, 1)
    local a, b, info = A:array(), B:array(), lu.new_info { 5 }
    local step = lm.record(function()
      return lm.lstsq(a, b, { info = info }), lm.qr(a, { check = false })
    end)
    qr.assert_solves(A, B, (step()))
    lu.poison(A, 1, 700, 2, 0)
    lu.poison(B, 3, 1, 1, 1)
    A:update(5, function(_, j, re) return j == 35 and 0 or re, 0 end)
    a:assign(A:array())
    b:assign(B:array())
    local x, Q, R = step()
    local codes = { lu.NOT_FINITE, 0, lu.NOT_FINITE, 0, 35 }
    assert.same(codes, info:totable())
    qr.assert_solves(A, B, x, codes)
    qr.assert_factors(A, Q, R, { lu.NOT_FINITE, 0, 0, 0, 0 })
  end)

  it("are right in a batch that is longer than a card holds at once", function()
    local count = checks.on_gpu and 400 or 4
    local A = lm.random({ count, 700, 70 }, { seed = 1 })
    local Q, R = lm.qr(A)
    assert.is_true(lm.abs(Q:matmul(R) - A):max() < 1e-12)
    assert.is_true(lm.abs(Q.T:matmul(Q) - lm.eye(70)):max() < 1e-12)
  end)

  it("may have more columns than cuSOLVER can count a workspace for #large", function()
    local A = lm.random({ 8, 2200000 }, { seed = 1 })
    local Q, R = lm.qr(A)
    assert.is_true(lm.abs(Q:matmul(R) - A):max() < 1e-13)
  end)

  it("share one matrix among more right-hand sides than the workspace holds #large", function()
    local count = checks.on_gpu and 60000 or 600
    local A, y = lm.random({ 700, 37 }, { seed = 1 }), lm.random({ count, 37, 1 }, { seed = 2 })
    local x = A:matmul(y)
    assert.is_true(lm.abs(lm.lstsq(A, x) - y):max() < 1e-11)
    assert.is_true(lm.abs(lm.lstsq(A.T, A.T:matmul(x)) - x):max() < 1e-10)
  end)
end)
