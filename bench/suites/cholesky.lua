-- Cholesky factors, positive definite solves and triangular solves, against the fastest peer.
local cases = require "cholesky_cases"
local fastest = require "factorisation_peers"
local harness = require "harness"
local lm = require "lumat"

local vendor = harness.on_gpu and harness.vendor [[
  void vendor_potrf_batched(int letter, int n, void *a, int *info, int count);
  void vendor_potrs_batched(int letter, int n, void *a, void *b, int *info, int count);
  void vendor_lower_trsm_batched(int letter, int n, int columns, void *a, void *b, int count);
  int vendor_potrf_workspace(int letter, int n);
  void vendor_potrf(int letter, int n, void *a, void *workspace, int elements, int *info);
  void vendor_potrs(int letter, int n, int columns, void *a, void *b, int *info);
]]
local pointer = harness.pointer

---@param case bench.FactorisationCase
---@param copies bench.CholeskyData
---@return string, function
local function batched_routine(case, copies)
  local letter, n, count = harness.letters[case.dtype], case.rows, case.count
  local a, b, info = harness.addresses(copies.A), harness.addresses(copies.B), lm.empty({ count }, { dtype = "i32" })
  if case.operation == "solve_triangular" then
    return "cuBLAS trsmBatched", function()
      vendor.vendor_lower_trsm_batched(letter, n, case.columns or 1, pointer(a), pointer(b), count)
    end
  end
  return "cuSOLVER batched", function()
    vendor.vendor_potrf_batched(letter, n, pointer(a), pointer(info), count)
    if case.operation == "spd_solve" then
      vendor.vendor_potrs_batched(letter, n, pointer(a), pointer(b), pointer(info), count)
    end
  end
end

---@param case bench.FactorisationCase
---@param copies bench.CholeskyData
---@return string, function
local function single_routine(case, copies)
  local letter, n, info = harness.letters[case.dtype], case.rows, lm.empty({ 1 }, { dtype = "i32" })
  local workspace = lm.empty({ vendor.vendor_potrf_workspace(letter, n) }, { dtype = case.dtype })
  return "cuSOLVER", function()
    vendor.vendor_potrf(letter, n, pointer(copies.A), pointer(workspace), workspace.size, pointer(info))
    if case.operation == "spd_solve" then
      vendor.vendor_potrs(letter, n, case.columns or 1, pointer(copies.A), pointer(copies.B), pointer(info))
    end
  end
end

--- The vendor overwrites column-major copies, which are restored outside its time.
---@param case bench.FactorisationCase
---@param data bench.CholeskyData
---@return table<string, number>
local function time_vendor(case, data)
  local copies = { A = data.A:copy { order = "F" }, B = data.B:copy { order = "F" } }
  local name, routine = (case.count > 1 and batched_routine or single_routine)(case, copies)
  return { [name] = harness.wall(routine, function()
    copies.A:assign(data.A)
    copies.B:assign(data.B)
  end) }
end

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
    add(operation, dtype, 8192, 1, target(0.95))
  end
  for _, size in ipairs(TRIANGLES) do
    add("solve_triangular", dtype, size[1], size[2], target(3))
  end
  add("solve_triangular", dtype, 8, 1e6, target(3), 8)
  add("solve_triangular", dtype, 32, 5e4, target(3), 32)
end

harness.heading "Cholesky and triangular solves; the error is |b - A x| / (|A| |x| eps), over n too beyond 64"
for _, case in ipairs(list) do
  local data, operation = cases.data(case), cases.operations[case.operation]
  local peer, peer_seconds = fastest(case, vendor and time_vendor(case, data) or {})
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
