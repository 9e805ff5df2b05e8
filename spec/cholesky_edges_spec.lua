local checks = require "spec.support.checks"
local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"

local SPD, LOWER = { assume = "spd" }, { lower = true }

describe("past the limits of a launch", function()
  it("cholesky is exact on 524,281 members", function()
    local k = lm.range(1, 524281):astype("f64"):reshape { 524281, 1, 1 }
    local L = lm.cholesky(k * k * lm.array { { 4, 2 }, { 2, 10 } })
    assert.is_true(L:eq(k * lm.array { { 2, 0 }, { 1, 3 } }):all())
  end)

  for _, columns in ipairs { 524280, 524281 } do
    it(("solve_triangular takes %d right-hand sides"):format(columns), function()
      local L, j = lm.array { { 2, 0 }, { 1, 4 } }, lm.range(1, columns):astype "f64"
      local B = lm.array { { 2 }, { 5 } } * j
      assert.is_true(lm.solve_triangular(L, B, LOWER):eq(j):all())
      local X = lm.solve_triangular(lm.stack { L, 2 * L }, B:unsqueeze(1), LOWER)
      assert.same({ 2, 2, columns }, X.shape)
      assert.is_true(X[1]:eq(j):all() and X[2]:eq(j / 2):all())
    end)
  end

  it("large members go in chunks, within a bounded workspace #large", function()
    local count, n = 1300, 257
    local k = lm.range(1, count):astype("f64"):reshape { count, 1, 1 }
    local A, b, info, x = k * k * lm.eye(n), lm.ones { count, n }, lu.new_info { count }, nil
    A:set(count - 1, 7, 7, -1)
    assert.is_true(checks.peak_bytes(function()
      x = lm.solve(A, b, { assume = "spd", info = info })
    end) < 2 ^ 28)
    assert.same({ 7, 7 }, { info:sum(), info[count - 1] })
    assert.equal((count - 1) * n, lm.abs(x * (k * k):squeeze(3) - 1):lt(1e-14):sum())
  end)
end)

describe("empty shapes", function()
  it("give empty results and codes of 0", function()
    local info = lu.new_info { 2 }
    assert.same({ 2, 0, 0 }, lm.cholesky(lm.zeros { 2, 0, 0 }, { info = info }).shape)
    assert.same({ 0, 0 }, info:totable())
    assert.same({ 0, 3, 3 }, lm.cholesky(lm.zeros { 0, 3, 3 }).shape)
    assert.same({ 0, 4 }, lm.solve(lm.zeros { 0, 0 }, lm.zeros { 0, 4 }, SPD).shape)
    assert.same({ 0 }, lm.cholesky_solve(lm.zeros { 0, 0 }, lm.zeros { 0 }).shape)
    assert.same({}, lm.cholesky {})
  end)

  it("still judge the matrix when there are no right-hand sides", function()
    local A = lm.array { { { 1, 0 }, { 0 / 0, 1 } }, { { 1, 0 }, { 0, 0 } }, { { 1, 0 }, { 0, 1 } } }
    local info = lu.new_info { 3 }
    assert.same({ 3, 2, 0 }, lm.solve_triangular(A, lm.zeros { 3, 2, 0 }, { lower = true, info = info }).shape)
    assert.same({ -1, 2, 0 }, info:totable())
  end)
end)

describe("operands", function()
  for _, n in ipairs { 6, 131 } do
    local A, B = cholesky.definite("c128", 6, n), lu.random("c128", 6, n, 3)

    it("may have any strides: n = " .. n .. " #sanitize", function()
      local function scattered(batch)
        local room = lm.zeros({ 2, 4, 2 * batch.rows, batch.columns + 1 }, { dtype = "c128" })
        local view = room:slice({}, { 2, 4 }, { -1, 1, -2 }, { 2, -1 })
        view:assign(batch:array { 2, 3, batch.rows, batch.columns })
        return view
      end
      cholesky.assert_factors(A, lm.cholesky(scattered(A), { out = scattered(A) }))
      cholesky.assert_factors(A, lm.cholesky(A:array(), { out = A:array():copy { order = "F" } }))
      lu.assert_solves(A, B, lm.solve(scattered(A), scattered(B), { assume = "spd", out = scattered(B) }))
      lu.assert_solves(A, B, lm.solve(A:array():copy { order = "F" }, B:array():copy { order = "F" }, SPD))
    end)

    it("may be overwritten by out: n = " .. n, function()
      local given, sides = A:array(), B:array()
      assert.is_true(rawequal(given, lm.cholesky(given, { out = given })))
      cholesky.assert_factors(A, given)
      lu.assert_solves(A, B, lm.cholesky_solve(given, sides, { out = sides }))
      given = A:array()
      cholesky.assert_factors(A, lm.cholesky(given, { out = given.T }))
    end)

    it("may change between replays of a recording: n = " .. n, function()
      local given, sides = lm.zeros({ 6, n, n }, { dtype = "c128" }), B:array()
      local step = lm.record(function()
        return lm.cholesky(given), lm.solve(given, sides, SPD)
      end)
      given:assign(A:array())
      local L, X = step()
      cholesky.assert_factors(A, L)
      lu.assert_solves(A, B, X)
    end)

    it("broadcast: n = " .. n, function()
      local X = lm.solve(A:array():slice({ 1, 2 }):unsqueeze(2), B:array():slice({ 1, 3 }):unsqueeze(1), SPD)
      assert.same({ 2, 3, n, 3 }, X.shape)
      local each_a = A:picked(6, function(member) return math.ceil(member / 3) end)
      lu.assert_solves(each_a, B:picked(6, function(member) return (member - 1) % 3 + 1 end), X)
      lu.assert_solves(A:picked(6, function() return 1 end), B, lm.cholesky_solve(A:array()[1]:cholesky(), B:array()))
    end)

    it("may be lists: n = " .. n, function()
      local matrices, sides = {}, {}
      for member = 1, 6 do
        matrices[member], sides[member] = A:array()[member], B:array()[member]
      end
      cholesky.assert_factors(A, lm.cholesky(matrices))
      lu.assert_solves(A, B, lm.solve(matrices, sides, SPD))
      assert.same(lu.no_codes(6), lm.lapack.potrf(matrices):totable())
      lu.assert_solves(A, B, lm.lapack.potrs(matrices, sides))
    end)
  end

  it("may be lists of different sizes", function()
    local L = lm.cholesky { lm.array { { 9 } }, lm.array { { 4, 2 }, { 2, 10 } }, lm.array { { 16 } } }
    assert.same({ { { 3 } }, { { 2, 0 }, { 1, 3 } }, { { 4 } } }, { L[1]:totable(), L[2]:totable(), L[3]:totable() })
  end)

  it("are promoted", function()
    local x = lm.solve_triangular(lm.array({ { 2, 0 }, { 1, 4 } }, { dtype = "f32" }), lm.array { 2, 5 }, LOWER)
    assert.same({ "f64", { 1, 1 } }, { x.dtype, x:totable() })
  end)

  it("may have a subnormal diagonal", function()
    local tiny = 2 ^ -1060
    local L, b = lm.array { { 2, 0 }, { 1, 4 } } * tiny, lm.array { 2, 5 } * tiny
    assert.same({ 1, 1 }, lm.solve_triangular(L, b, LOWER):totable())
    assert.same({ { 2 ^ -530 } }, lm.cholesky(lm.array { { tiny } }):totable())
  end)

  it("leave device mode as it is, with no wait", function()
    local L, b, x = lm.array { { 2, 0 }, { 1, 4 } }, lm.array { 2, 5 }, nil
    assert.equal(0, checks.counted("waits", function()
      lm.pointer_mode("device", function()
        x = lm.solve_triangular(L, b, LOWER)
        assert.equal("device", lm.pointer_mode())
      end)
    end))
    assert.same({ 1, 1 }, x:totable())
  end)

  it("are refused with their names", function()
    local A, b = lm.eye(3), lm.ones { 3 }
    checks.raises(function() lm.cholesky(lm.ones { 2, 3 }) end, "cholesky: A has shape (2, 3), but needs square")
    checks.raises(function() lm.cholesky(A:astype "i32") end, "cholesky: A has type i32")
    checks.raises(function() lm.cholesky(A, { upper = true }) end, "cholesky:", "upper")
    checks.raises(function() lm.cholesky_solve(A, lm.ones { 2 }) end, "B has shape (2), but L (3, 3) needs")
    checks.raises(function() lm.solve(A, b, { assume = "banded" }) end, "assume", "spd")
    checks.raises(function() lm.solve_triangular(A, b, { trans = "H" }) end, "solve_triangular:", "trans")
    checks.raises(function() lm.lapack.potrf("X", A) end, "potrf:", "uplo")
    checks.raises(function() lm.lapack.potrf(A:expand { 2, 3, 3 }) end, "potrf:", "expanded")
    checks.raises(function() lm.lapack.potrs(A, b:astype "f32") end, "potrs: B has type f32")
  end)
end)
