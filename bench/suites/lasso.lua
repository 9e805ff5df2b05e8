-- Coordinate descent, f32, against PyTorch's captured sweep on a GPU and scikit-learn on the CPU.
local harness = require "harness"
local lm = require "lumat"

local ROWS, COLUMNS, ALPHA = 100000, 200, 1e-3

-- As in peers/lasso.py. The columns share a part, so that the descent needs many sweeps.
local like = { dtype = "f32" }
lm.seed(1)
local X = lm.randn({ ROWS, COLUMNS }, like) + lm.randn({ ROWS, 1 }, like)
local y = X:matvec(lm.randn({ COLUMNS }, like)) + lm.randn({ ROWS }, like)

---@param sweeps integer
---@return number seconds, number error the distance of the last slope from the penalty, which its update made 0
local function timed(sweeps)
  local function fit()
    return lm.lasso(X, y, { alpha = ALPHA, tol = 0, maxiter = sweeps, check = false, progress = false })
  end
  local w, intercept, report = fit()
  assert(report.iterations == sweeps)
  local slope = lm.dot(X:slice({}, -1), y - X:matvec(w) - intercept) / ROWS
  return harness.wall(fit), math.abs(math.abs(slope) - ALPHA)
end

local few, many = 2, harness.on_gpu and 100 or 20
local peers = harness.python("lasso", harness.on_gpu and "gpu" or "cpu")
local peer = harness.on_gpu and "PyTorch graph" or "scikit-learn"
local short = timed(few)
local long, error = timed(many)

harness.heading "lasso, f32, 100000 x 200; error: of the last coordinate's slope"
for _, row in ipairs {
  { "per coordinate", (long - short) / (many - few) / COLUMNS, "sweep" },
  { ("per coordinate of a whole fit of %d"):format(many), long / many / COLUMNS, harness.on_gpu and "sweep" or "fit" },
} do
  harness.report {
    case = row[1], seconds = row[2], error = error, limit = ALPHA / 4,
    peer = peers[row[3]] and peer, peer_seconds = peers[row[3]], target = harness.on_gpu and 1.5 or 0.67,
  }
end
