local checks = require "spec.support.checks"
local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"
local tuning = require "spec.support.tuning"

describe("failed members", function()
  tuning.as_long_batches()

  cholesky.each_case(0, function(dtype, n, count, label)
    it("of cholesky get their code and NaN, with no wait: " .. label, function()
      local A, info = cholesky.definite(dtype, count, n), lu.new_info { count }
      local codes = cholesky.spoil(A, n % 2 - 1)
      local given, L = A:array(), nil
      assert.equal(0, checks.counted("waits", function()
        L = lm.cholesky(given, { info = info })
      end))
      assert.same(codes, info:totable())
      cholesky.assert_factors(A, L, codes)
      checks.raises(function() lm.cholesky(given) end, "cholesky: member " .. (count - 1) % 3 + 1)
    end)
  end)

  local cases = {
    { "f32", 8, 131, 1 }, { "f64", 13, 37, 19 }, { "f64", 16, 37, 16 }, { "c64", 32, 37, 1 }, { "f64", 40, 10, 11 },
    { "c128", 130, 10, 3 }, { "f32", 200, 10, 33 },
  }
  for _, case in ipairs(cases) do
    local dtype, n, count, columns = unpack(case)
    for name, options in pairs { solve = { assume = "spd" }, solve_triangular = { lower = true } } do
      it(("of %s get their code and NaN: %s, n = %d #sanitize"):format(name, dtype, n), function()
        local A = name == "solve" and cholesky.definite(dtype, count, n) or cholesky.triangles(dtype, count, n, true)
        local B, info, codes = lu.random(dtype, count, n, columns), lu.new_info { count }, cholesky.spoil(A, 0)
        lu.poison(B, count - 1, n, columns, 1)
        lu.poison(B, count, 1, 1, 0)
        codes[count - 1] = lu.NOT_FINITE
        local X = lm[name](A:array(), B:array(), { assume = options.assume, lower = options.lower, info = info })
        assert.same(codes, info:totable())
        lu.assert_solves(A, B, X, codes)
      end)
    end
  end

  it("are named, with the cause", function()
    local A, b = lm.array { { { 2, 0 }, { 0, 2 } }, { { 9, 3 }, { 3, 1 } } }, lm.ones { 2 }
    checks.raises(function() lm.cholesky(A) end, "member 2 is not positive definite (at pivot 2); 1 member failed")
    checks.raises(function() lm.solve(A, b, { assume = "spd" }) end, "solve: member 2 is not positive definite")
    checks.raises(function() lm.solve(A[2], lm.ones { 3, 2, 1 }, { assume = "spd" }) end, "definite", "3 members")
    A:set(1, 2, 2, 0)
    checks.raises(function() lm.solve_triangular(A, b) end, "solve_triangular: member 1 is singular (pivot 2")
    checks.raises(function() lm.cholesky_solve(A, b) end, "cholesky_solve: member 1 is singular")
    assert.same({ { 1, 1 }, { -2, 1 } }, lm.solve_triangular(A, b, { unit = true }):totable())
  end)

  it("are raised at the next wait in device mode", function()
    lm.pointer_mode("device", function()
      lm.cholesky(lm.zeros { 2, 2 })
    end)
    checks.raises(lm.sync, "cholesky: member 1 is not positive definite (at pivot 1)")
  end)

  for _, n in ipairs { 2, 130 } do
    it("of potrf are not raised, and keep their other triangle: n = " .. n, function()
      local A = lm.ones { n, n }
      assert.equal(2, lm.lapack.potrf(A):item())
      assert.same({ n * (n + 1) / 2, 1 }, { lm.isnan(A):sum(), A:get(1, 2) })
      checks.raises(function() lm.lapack.potrf(lm.ones { n, n }, { check = true }) end, "potrf: member 1 is not")
    end)

    it("that share a matrix fail on their own: n = " .. n, function()
      local count = 5000
      local B, info = lm.ones { count, n }, lu.new_info { count }
      B:set(4097, n, math.huge)
      local X = lm.solve(4 * lm.eye(n):unsqueeze(1), B, { assume = "spd", info = info })
      assert.same({ -1, -1, n, n }, { info:sum(), info[4097], lm.isnan(X):sum(), lm.isnan(X[4097]):sum() })
      assert.equal((count - 1) * n, X:eq(0.25):sum())
    end)
  end
end)
