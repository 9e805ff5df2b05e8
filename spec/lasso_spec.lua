local lm = require "lumat"
local checks = require "spec.support.checks"

local function problem(n, p, dtype)
  local X = lm.random({ n, p }, { seed = 1 }) + 3
  local y = 2 * X:slice({}, 1) - X:slice({}, p) + 0.1 * lm.random({ n }, { seed = 2 })
  return X:astype(dtype or "f64"), y:astype(dtype or "f64")
end

-- The conditions for a minimum, in plain Lua.
local function assert_optimal(X, y, options, w, intercept, tolerance)
  X, y, w = X:totable(), y:totable(), w:totable()
  local l1, l2 = options.alpha * (options.l1_ratio or 1), options.alpha * (1 - (options.l1_ratio or 1))
  local slopes, mean = {}, 0
  for i, row in ipairs(X) do
    local r = y[i] - intercept
    for j, value in ipairs(row) do
      r = r - value * w[j]
    end
    for j, value in ipairs(row) do
      slopes[j] = (slopes[j] or 0) + value * r / #X
    end
    mean = mean + r / #X
  end
  assert.near(0, options.intercept == false and intercept or mean, tolerance)
  for j, weight in ipairs(w) do
    local slope = slopes[j] - l2 * weight
    assert.near(weight == 0 and math.max(-l1, math.min(l1, slope)) or weight > 0 and l1 or -l1, slope, tolerance)
  end
end

local function fits(X, y, options, tolerance)
  local w, intercept, report = lm.lasso(X, y, options)
  assert.is_true(report.converged and report.gap <= options.tol)
  assert_optimal(X, y, options, w, intercept, tolerance or 1e-7)
  return w, intercept, report
end

describe("lasso", function()
  it("gives zeros for a penalty that its type cannot hold", function()
    for dtype, alpha in pairs { f32 = 1e40, f64 = 1e308 } do
      local X, y = problem(20, 3, dtype)
      assert.same({ 0, 0, 0 }, lm.lasso(X, y, { alpha = alpha, l1_ratio = 0.5 }):totable())
    end
  end)

  it("finds the minimum, with and without a ridge and an intercept", function()
    local X, y = problem(41, 6)
    local before = { X:totable(), y:totable() }
    for _, ratio in ipairs { 1, 0.5, 0 } do
      for _, intercept in ipairs { true, false } do
        fits(X, y, { alpha = 0.05, l1_ratio = ratio, intercept = intercept, tol = 1e-10 })
      end
    end
    assert.equal(2, X:lasso(y, { alpha = 0.05 }):ne(0):sum())
    assert.same(before, { X:totable(), y:totable() })
  end)

  it("works in f32, on integers, and with more columns than a sweep unrolls", function()
    local X, y = problem(50, 4, "f32")
    assert.equal("f32", fits(X, y, { alpha = 0.05, tol = 1e-5 }, 1e-4).dtype)
    fits((X * 9):astype "i32", (y * 9):astype "i32", { alpha = 1, tol = 1e-10 })
    X, y = problem(30, 1030)
    fits(X, y, { alpha = 0.3, tol = 1e-10 })
  end)

  it("tends to least squares as the penalty tends to 0", function()
    for _, alpha in ipairs { 1e-3, 1e-9, 1e-300 } do
      local w, intercept = lm.lasso(lm.array { { 1 }, { 3 }, { 5 } }, lm.array { 5, 11, 17 }, { alpha = alpha })
      assert.near(3, w[1], alpha + 1e-14)
      assert.near(2, intercept, 2 * alpha + 1e-14)
    end
  end)

  it("gives a constant column, and all columns for a constant y or a large penalty, no weight", function()
    local X, y = problem(21, 4)
    X:slice({}, 2):fill(0.1)
    X:slice({}, 3):fill(0)
    assert.same({ 0, 0 }, fits(X, y, { alpha = 1e-4, tol = 1e-10 }):slice { 2, 3 }:totable())
    local w, intercept = fits(X, y * 0 + 0.7, { alpha = 0.1, tol = 0 })
    assert.same({ 0, 0.7 }, { w:norm(), intercept })
    assert.equal(0, fits(X, y, { alpha = 1e300, tol = 1e-10 }):norm())
    assert.equal(2, select(2, lm.lasso(lm.zeros { 2, 0 }, lm.array { 1, 3 }, { alpha = 1 })))
  end)

  it("waits for nothing in device mode, and nests in a recording", function()
    local X, y = problem(20, 3)
    local options = { alpha = 0.01, tol = 1e-10 }
    assert.equal(0, checks.counted("waits", function() lm.pointer_mode("device", lm.lasso, X, y, options) end))
    local fit = lm.record(function() return lm.lasso(X, y, options) end)
    for _ = 1, 2 do
      y:mul(-2, { out = y })
      local w, intercept, report = fit()
      assert.is_true(report.converged:item())
      assert_optimal(X, y, options, w, intercept:item(), 1e-7)
    end
    y[1] = 0 / 0
    checks.raises(function() fit() lm.sync() end, "lasso: y holds NaN")
  end)

  it("says why it fails", function()
    local X, y = problem(20, 3)
    local function fails(A, b, options, ...)
      checks.raises(function() lm.lasso(A, b, options) end, "lasso_spec.lua:", "lasso: ", ...)
    end
    fails(X, y, { alpha = 0.01, tol = 1e-12, maxiter = 2 }, "did not converge in maxiter", "after 2")
    fails(X, y, { alpha = 0.01, maxiter = 0 }, "maxiter")
    local _, _, report = lm.lasso(X, y, { alpha = 0.01, tol = 1e-12, maxiter = 2, check = false })
    assert.is_true(not report.converged and report.iterations == 2 and report.gap > 1e-12 and report.gap < 1)
    fails(X / 0, y, { alpha = 1, maxiter = math.huge }, "X holds NaN")
    fails(X, y / 0, { alpha = 1, maxiter = math.huge }, "y holds NaN")
    fails(X, y, nil, "alpha must be a finite number above 0, not nil")
    fails(X, y, { alpha = 0 }, "alpha must be")
    fails(X, y, { alpha = 1, l1_ratio = 2 }, "l1_ratio must be")
    fails(X, y, { alpha = 1, lambda = 2 }, "unknown option 'lambda'")
    fails(y, y, { alpha = 1 }, "X must be a dense matrix")
    fails(X.T, y, { alpha = 1 }, "y must be a vector of shape (3)")
    fails(X:astype "c128", y, { alpha = 1 }, "must be real")
  end)

  it("matches scikit-learn on a real table", function()
    if not checks.data_path "lasso.tsv" then
      return pending "LUMAT_TEST_DATA is not set"
    end
    local count = 0
    for line in io.lines(checks.data_path "lasso.tsv") do
      local path, alpha, intercept, weights = line:match "^(%S+%.csv)\t(%S+)\t(%S+)\t(%S+)"
      if path then
        local data = lm.load(checks.data_path(path))
        local X, y = data:slice({}, { 1, -2 }), data:slice({}, -1)
        local w, found = lm.lasso(X, y, { alpha = tonumber(alpha), tol = 1e-10 })
        assert.near(tonumber(intercept), found, 1e-6)
        for j, weight in ipairs(require("pl.utils").split(weights, ",")) do
          assert.near(tonumber(weight), w[j], 1e-6)
        end
        count = count + 1
      end
    end
    assert.equal(2, count)
  end)
end)
