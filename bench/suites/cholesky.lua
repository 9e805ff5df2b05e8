-- Cholesky factors, positive definite solves and triangular solves, against the fastest peer.
local cases = require "cholesky_cases"
local fastest = require "factorisation_peers"
local harness = require "harness"

---@type bench.FactorisationCase[]
local list = {}

---@param operation string
---@param dtype string
---@param n integer
---@param count integer
---@param target? number
---@param columns? integer
local function add(operation, dtype, n, count, target, columns)
  if not harness.on_gpu then
    n, count = math.min(n, 1024), math.ceil(count / 100)
  end
  list[#list + 1] =
    { operation = operation, dtype = dtype, rows = n, cols = n, count = count, target = target, columns = columns }
end

--- Sizes and counts.
local TRIANGLES = { { 4, 1e6 }, { 8, 1e6 }, { 12, 25e4 }, { 16, 25e4 }, { 16, 1e6 }, { 24, 1e5 }, { 32, 1e5 } }

for _, dtype in ipairs { "f32", "f64" } do
  local function target(ratio)
    return dtype == "f32" and ratio or nil
  end
  for _, operation in ipairs { "cholesky", "spd_solve" } do
    add(operation, dtype, 8, 1e6, target(6))
    add(operation, dtype, 32, 1e5, target(4))
    add(operation, dtype, 64, 2e4)
    add(operation, dtype, 96, 8e3)
    add(operation, dtype, 256, 5e2)
    add(operation, dtype, 256, 1, 1)
    add(operation, dtype, 8192, 1, target(0.95))
  end
  add("cholesky", dtype, 1024, 1, 1)
  for _, size in ipairs(TRIANGLES) do
    add("solve_triangular", dtype, size[1], size[2], target(3))
  end
  add("solve_triangular", dtype, 8, 1e6, target(3), 8)
  add("solve_triangular", dtype, 32, 5e4, target(3), 32)
end

harness.heading "Cholesky and triangular solves; the error is |b - A x| / (|A| |x| eps), over n too beyond 64"
for _, case in ipairs(list) do
  local data, operation = cases.data(case), cases.operations[case.operation]
  local peer, peer_seconds = fastest(case, harness.on_gpu and cases.vendor_seconds(case, data) or {})
  local device_time = case.count > 1 and harness.device_time(function() return operation(data, false) end)
  harness.report {
    case = ("%s %s n=%d k=%d x%d"):format(case.operation, case.dtype, case.rows, case.columns or 1, case.count),
    seconds = harness.wall(function() return operation(data, true) end),
    rate = device_time and cases.bytes(case) / device_time or nil,
    peer = peer,
    peer_seconds = peer_seconds,
    target = case.target,
    error = cases.error(case, data),
    limit = 30,
  }
end
