-- Batches of eigh and svd against the fastest of cuSOLVER, PyTorch, CuPy and JAX, and one large matrix.
local cases = require "spectral_cases"
local fastest = require "factorisation_peers"
local harness = require "harness"
local lm = require "lumat"

local BATCHES = { { 3, 1000000, target = 30 }, { 8, 100000, target = 4 }, { 32, 10000, target = 1.5 } }
local LARGE_ORDERS = { eigh = 2048, svd = 1024 }
local DECADES = 12 -- by which a graded member's rows shrink

local batches, others = {}, {}
for _, dtype in ipairs { "f32", "f64" } do
  for _, operation in ipairs { "eigh", "svd" } do
    local function case(n, count, target)
      return { operation = operation, dtype = dtype, rows = n, cols = n, count = count, target = target }
    end
    for _, batch in ipairs(BATCHES) do
      batches[#batches + 1] = case(batch[1], batch[2], dtype == "f32" and batch.target or nil)
    end
    others[#others + 1] = case(LARGE_ORDERS[operation], 1, 0.95)
    others[#others + 1] = dtype == "f32" and case(64, operation == "eigh" and 2000 or 100) or nil
    others[#others + 1] = operation == "eigh" and case(dtype == "f32" and 128 or 256, 100, 1) or nil
    others[#others + 1] = dtype == "f64" and operation == "svd" and case(128, 20) or nil
  end
end

if harness.on_gpu then
  others[#others + 1] = { operation = "eigh", dtype = "f64", rows = 640, cols = 640, count = 60 }
  for _, n in ipairs { 256, 1024 } do
    for _, kind in ipairs { "graded", "Hilbert" } do
      others[#others + 1] = { operation = "svd", dtype = "f64", rows = n, cols = n, count = 1, kind = kind }
    end
  end
  for _, size in ipairs { { 256, 1 }, { 256, 100 }, { 1536, 1 }, { 2048, 1 } } do
    others[#others + 1] = { operation = "svd", dtype = "f64", rows = size[1], cols = size[1], count = size[2] }
  end
end

---@param case bench.FactorisationCase
---@return lumat.Array
local function matrices(case)
  local A, i = cases.matrices(case), lm.range(1, case.rows):astype "f64"
  if case.kind == "Hilbert" then
    return (1 / (i + i:unsqueeze(2) - 1)):unsqueeze(1)
  end
  return case.kind == "graded" and A * (10 ^ (i * (-DECADES / case.rows))):unsqueeze(2) or A
end

harness.heading("Eigenvalues and singular values; " .. cases.ERROR)
for _, list in ipairs { batches, others } do
  for _, case in ipairs(list) do
    local A = matrices(case)
    local seconds, ratio = cases.measure(case, A)
    local peer, peer_seconds = fastest(case, cases.vendor_seconds(case, A))
    harness.report {
      case = ("%s %s n=%d x%d%s"):format(case.operation, case.dtype, case.rows, case.count,
        case.kind and ", " .. case.kind or ""),
      seconds = seconds,
      peer = peer,
      peer_seconds = peer_seconds,
      target = case.target,
      error = ratio,
      limit = cases.LIMIT,
    }
  end
end
