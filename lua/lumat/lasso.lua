-- lm.lasso: coordinate descent for |y - X w - intercept|^2 / 2 + l1 |w|_1 + l2 |w|^2 / 2, which is n times
-- scikit-learn's objective. Every scalar stays on the device, and one round of the loop is a sweep.
local lm = require("lumat.core").lm
local arguments = require "lumat.arguments"
local iteration = require "lumat.iteration"
local rules = arguments.rules

local OPTIONS = {
  alpha = rules.positive, l1_ratio = rules.fraction, intercept = rules.flag, tol = rules.tolerance,
  maxiter = rules.count, check = rules.flag, progress = rules.flag,
}
local HEAVIEST = { f32 = 2 ^ 126, f64 = 2 ^ 1022 } -- an infinite penalty on a weight of 0 would be NaN
local UNROLLED_COLUMNS = 1024 -- a recording of more would take long to make

---@class lumat.Regression
---@field columns lumat.Array (p, n): the columns of X, centred if there is an intercept
---@field y lumat.Array likewise
---@field means? lumat.Array of the columns
---@field y_mean? lumat.Array
---@field squares lumat.Array of the columns' norms
---@field w lumat.Array
---@field r lumat.Array y - X w
---@field l1 number
---@field l2 number

local function shrink(value, threshold)
  return value - lm.clip(value, -threshold, threshold)
end

---Sets each weight in turn to its best value, and keeps r up to date.
---@param fit lumat.Regression
local function sweep(fit)
  local columns, squares, w, r = fit.columns, fit.squares, fit.w, fit.r
  local fall = lm.empty({}, { dtype = w.dtype, device = w.device })
  local function best(product, old, square)
    local new = lm.where(square:gt(0), shrink(product + square * old, fit.l1) / (square + fit.l2), 0)
    return new, old - new
  end
  local function update(column, weight, square)
    lm.broadcast(best, lm.dot(column, r), weight, square, { out = { weight, fall } })
    lm.blas.axpy(fall, column, r)
  end
  if #w <= UNROLLED_COLUMNS then
    for j = 1, #w do
      update(columns:at(j), w:at(j), squares:at(j))
    end
    return
  end
  local j = lm.zeros({}, { dtype = "i64", device = w.device })
  lm.loop(function()
    j:add(1, { out = j })
    update(columns:take(j), w:take(j), squares:take(j))
    lm.scatter_add(w, j, -fall)
    return j:lt(#w)
  end)
end

---How far the objective is above its minimum, at most. It renews r, in which rounding errors gather.
---@param fit lumat.Regression
---@return lumat.Array
local function duality_gap(fit)
  local w, r, l1, l2 = fit.w, fit.r, fit.l1, fit.l2
  lm.sub(fit.y, lm.matmul(w, fit.columns), { out = r })
  local products = lm.matvec(fit.columns, r)
  local slopes = products - l2 * w
  local c = lm.fmin(1, l1 / slopes:norm { ord = math.huge }) -- c r is feasible for the dual
  local gap = (1 - c) ^ 2 * (lm.dot(r, r) + l2 * lm.dot(w, w)) / 2 + (l1 * lm.abs(w) - c * slopes * w):sum()
  if l2 == 0 then
    return gap
  end
  -- With a ridge, r is feasible as it is. That bound is the better one where l1 is small.
  return lm.fmin(gap, lm.broadcast(function(weight, product)
    return l1 * lm.abs(weight) + weight * (l2 / 2 * weight - product) + shrink(product, l1) ^ 2 / (2 * l2)
  end, w, products):sum())
end

---Centres the last axis in place. Taking the first element off first makes a constant exactly zero.
---@param values lumat.Array
---@return lumat.Array means
local function centre(values)
  local first = values:slice({}, { 1, 1 }):copy()
  local rest = values:sub(first, { out = values }):mean { axis = -1, keepdims = true }
  values:sub(rest, { out = values })
  return (first + rest):reshape { #values }
end

---@param X lumat.Array
---@param y lumat.Array
---@param options lumat.LassoOptions
---@return lumat.Regression
local function new_regression(X, y, options)
  local n, p, ratio = #y, X.shape[2], options.l1_ratio or 1
  local like = { dtype = iteration.working_dtype(y.device, { X.dtype, y.dtype }), device = y.device }
  local fit = {
    columns = lm.empty({ p, n }, { dtype = like.dtype, device = like.device, align = 4 }):assign(X.T),
    y = lm.empty({ n }, like):assign(y),
    w = lm.zeros({ p }, like),
    l1 = math.min(n * (options.alpha * ratio), HEAVIEST[like.dtype]),
    l2 = math.min(n * (options.alpha * (1 - ratio)), HEAVIEST[like.dtype]),
  }
  if options.intercept ~= false then
    fit.means, fit.y_mean = centre(fit.columns), centre(fit.y:unsqueeze(1)):at(1)
  end
  fit.squares, fit.r = lm.dot(fit.columns, fit.columns, { axis = -1 }), fit.y:copy()
  return fit
end

---The gap costs as much as a sweep, so it is computed only once the weights hardly move.
---@param fit lumat.Regression
---@param tol number
---@param maxiter number
---@param run fun(step: fun(): lumat.Array)
---@param report table gets `iterations` and `moved` first, for `run` to show, and then the rest
---@return fun(): lumat.Cause[]
local function descend(fit, tol, maxiter, run, report)
  local w, total = fit.w, lm.dot(fit.y, fit.y)
  local finite_X, finite_y = fit.squares:isfinite():all(), total:isfinite()
  local sweeps, gap = report.iterations, lm.full({}, math.huge, { dtype = w.dtype, device = w.device })
  local function measure()
    return gap:assign(lm.where(total:eq(0), 0, duality_gap(fit) / total)):gt(tol)
  end
  local function round()
    local before = w:copy()
    sweep(fit)
    sweeps:add(1, { out = sweeps })
    local moved, largest = (w - before):norm { ord = math.huge }, w:norm { ord = math.huge }
    local is_last = lm.lnot(moved:gt(0):land(sweeps:lt(maxiter)):land(finite_X):land(finite_y))
    report.moved:assign(moved / largest)
    lm.loop(measure, iteration.only_if(is_last:lor(moved:le(tol * largest)), 1))
    return gap:gt(tol):land(lm.lnot(is_last))
  end
  if maxiter > 0 and #w > 0 then
    run(round)
  else
    measure()
  end
  report.gap, report.converged, report.moved = gap, gap:le(tol):land(finite_X):land(finite_y), nil
  return function()
    return {
      { lm.lnot(finite_X), "X holds NaN or infinity, or numbers whose squares overflow" },
      { lm.lnot(finite_y), "y holds NaN or infinity, or numbers whose squares overflow" },
      { sweeps:ge(maxiter), "did not converge in maxiter sweeps; raise maxiter, tol or alpha" },
      { finite_y, "did not converge: rounding keeps the gap above tol, so raise tol, alpha or the precision" },
    }
  end
end

---@param X any
---@param y any
local function check_operands(X, y)
  if not arguments.is_array(X) or X.ndim ~= 2 or #X == 0 then
    arguments.refuse("lasso", "X must be a dense matrix with at least one row, not %s", arguments.describe(X))
  elseif not arguments.is_array(y) or y.ndim ~= 1 or #y ~= #X then
    arguments.refuse("lasso", "y must be a vector of shape (%d), not %s", #X, arguments.describe(y))
  elseif X.device ~= y.device then
    arguments.refuse("lasso", "y is on %s, but X is on %s", y.device, X.device)
  elseif X.dtype:match "^c" or y.dtype:match "^c" then
    arguments.refuse("lasso", "X and y must be real, not %s and %s", X.dtype, y.dtype)
  end
end

local lasso = {}

---@param X lumat.Array
---@param y lumat.Array
---@return lumat.Array w, number|lumat.Array intercept, table report
function lasso.lasso(X, y, ...)
  check_operands(X, y)
  local options = arguments.options("lasso", OPTIONS, ...)
  arguments.expect("lasso", "alpha", options.alpha, rules.positive)
  local fit = lm.pointer_mode("device", new_regression, X, y, options)
  local like = { dtype = fit.w.dtype, device = y.device }
  local report = { iterations = lm.zeros({}, { dtype = "i64", device = y.device }), moved = lm.zeros({}, like) }
  local run = iteration.repeater(options.progress, function()
    return ("lasso: sweep %d, weights move by %.2e"):format(report.iterations:item(), report.moved:item())
  end)
  local maxiter = math.min(options.maxiter or 10000, 2 ^ 53)
  local causes = lm.pointer_mode("device", descend, fit, options.tol or 1e-4, maxiter, run, report)
  iteration.conclude("lasso", report, "gap", causes, options.check)
  local intercept = fit.means and fit.y_mean - lm.pointer_mode("device", lm.dot, fit.means, fit.w) or lm.zeros({}, like)
  return fit.w, lm.pointer_mode() == "host" and intercept:item() or intercept, report
end

return lasso
