-- Conjugate gradients on Poisson problems, convergence test included, against the Python peers; and the other methods.
local harness = require "harness"
local lm = require "lumat"
local poisson = require("sparse_cases").poisson

local ITERATIONS, SHORT = 200, 20

---Times a solve that is cut off after `count` iterations. The error is how far the residual that the method carried
---is from that of its x.
---@param name string
---@param A lumat.Sparse
---@param count integer
---@param recorded boolean whether it is recorded beforehand, as a peer's graph is
---@param precond? lumat.Preconditioner
---@return number seconds, number error
local function timed(name, A, count, recorded, precond)
  local b = lm.random({ A.shape[1] }, { seed = 1 })
  local options = { rtol = 0, maxiter = count, check = false, progress = false, precond = precond }
  local function solve() return lm[name](A, b, options) end
  local run = recorded and lm.record(solve) or solve
  local seconds = harness.wall(function() run() end)
  options.history = true
  local x, report = solve()
  local error = math.abs((b - A:matvec(x)):norm() / b:norm() - report.history[count])
  return seconds, error
end

local peers = harness.python(harness.on_gpu and "krylov_gpu" or "krylov_scipy")

---@param case string
---@param seconds number
---@param error number
---@param targets {[1]: string, [2]: number?}[] peers, each with its ratio
local function report(case, seconds, error, targets)
  for i, target in ipairs(targets) do
    local peer_seconds = peers[target[1] .. " " .. case:gsub(", replayed", "")]
    if peer_seconds or i == 1 then
      harness.report {
        case = case, seconds = seconds, error = error, limit = 1e-10,
        peer = peer_seconds and target[1], peer_seconds = peer_seconds, target = target[2],
      }
    end
  end
end

local targets = {
  [256] = { { "PyTorch graph", 1.3 }, { "CuPy", 10 }, { "JAX" } },
  [2048] = { { "PyTorch graph", 1.2 }, { "CuPy", 1.2 }, { "JAX", 1.2 } },
}

harness.heading "Krylov solvers, f64; error: the carried residual against the true one"
for _, g in ipairs(harness.on_gpu and { 256, 2048 } or { 64, 256, 1024 }) do
  local A, count = poisson(g), (harness.on_gpu or g < 1024) and ITERATIONS or SHORT
  local case = ("cg %d^2, per iteration"):format(g)
  local seconds, error = timed("cg", A, count, false)
  report(case, seconds / count, error, harness.on_gpu and targets[g] or { { "SciPy", 1 } })
  if harness.on_gpu then
    seconds, error = timed("cg", A, count, true)
    report(case .. ", replayed", seconds / count, error, { targets[g][1] })
  end
end

local A, peer = poisson(256), harness.on_gpu and "CuPy" or "SciPy"
for _, name in ipairs { "cg", "bicgstab", "gmres" } do
  local seconds, error = timed(name, A, SHORT, false)
  report(name .. " 256^2, a solve of 20", seconds, error, { { peer, name == "cg" and 1 or nil } })
end
for _, name in ipairs { "bicgstab", "gmres" } do
  local seconds, error = timed(name, A, ITERATIONS, false)
  report(name .. " 256^2, per iteration", seconds / ITERATIONS, error, { { peer } })
end
for _, name in ipairs { "jacobi", "block_jacobi", "ilu0" } do
  local seconds, error = timed("cg", A, 50, false, lm.precond[name](A, name == "block_jacobi" and 16 or nil))
  report("cg 256^2, per iteration, " .. name, seconds / 50, error, { { peer } })
end
