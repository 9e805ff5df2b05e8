-- Sparse broadcasts against cuSPARSE's csrgeam2, CuPy and PyTorch, or SciPy, and against the copy rate.
local cases = require "sparse_cases"
local ffi = require "ffi"
local harness = require "harness"
local lm = require "lumat"

local LIMIT = 1e-6
local CPU_SHRINK = 16 -- of the large matrices, as in bench/peers/sparse_broadcast_scipy.py
local SUM_TARGETS = { 1.7, 12, 20 }
local LARGE_SUM_SHARE = 0.45 -- of the copy rate
local against_python = {}

--- The sum in f64 of the values, each weighted by its place.
---@param S lumat.Sparse
---@param instead? fun(value: any, row: any, column: any): any stands in for each value
---@return number
local function checksum(S, instead)
  local rows, cols, values = S:triplets()
  local weighted = lm.broadcast(function(i, j, v)
    return (instead and instead(v, i, j) or v):astype "f64" * (1 + i % 7) * (1 + j % 11)
  end, rows, cols, values)
  local sum = weighted:sum() --[[@as number]]
  for _, array in ipairs { rows, cols, values, weighted } do
    array:free()
  end
  return sum
end

---@param result lumat.Sparse which is freed
---@param expected number its checksum
---@return number
local function error_of(result, expected)
  local relative = math.abs(checksum(result) / expected - 1)
  result:free()
  return relative
end

--- `fn` with its result freed, as the timers take it.
---@param fn fun(): lumat.Sparse
---@return function
local function dropping(fn)
  return function() fn():free() end
end

--- The arrays of a matrix as cuSPARSE takes them.
---@param S lumat.Sparse
---@return lumat.Array[]
local function zero_based(S)
  local rows, cols, values = S:triplets()
  local counts = lm.zeros({ S.shape[1] + 1 }, { dtype = "i32" })
  lm.scatter_add(counts, rows + 1, lm.ones({ 1 }, { dtype = "i32" }):expand(rows.shape))
  return { values, counts:cumsum():astype "i32", (cols - 1):astype "i32" }
end

--- The wall time of csrgeam2, whose count must be that of the union.
---@param A lumat.Sparse
---@param B lumat.Sparse
---@return number
local function vendor_seconds(A, B)
  local vendor = harness.vendor()
  local n, room, i32 = A.shape[1], { A.nnz + B.nnz }, { dtype = "i32" }
  local arrays = {
    zero_based(A), zero_based(B), { lm.empty(room, { dtype = "f32" }), lm.empty({ n + 1 }, i32), lm.empty(room, i32) },
  }
  local csr = {}
  for i, parts in ipairs(arrays) do
    local values, starts, indices = unpack(parts)
    csr[i] = ffi.new("vendor_csr", #values, harness.pointer(values), harness.pointer(starts), harness.pointer(indices))
  end
  local bytes = tonumber(vendor.vendor_geam_buffer_bytes(n, unpack(csr)))
  local buffer = lm.empty({ bytes }, { dtype = "u8" })
  local seconds = harness.wall(function()
    vendor.vendor_geam(n, csr[1], csr[2], csr[3], harness.pointer(buffer))
  end)
  assert(csr[3].count == lm.add(A, B, { keep_zeros = true }).nnz, "cuSPARSE has another count")
  for _, parts in ipairs(arrays) do
    for _, array in ipairs(parts) do
      array:free()
    end
  end
  return seconds
end

--- Times a merge, and reports its share of the copy rate for the bytes of its operands and result.
---@param name string
---@param operands lumat.Sparse[]
---@param fn fun(): lumat.Sparse
---@param expected number the checksum
---@return bench.Row
local function merge_row(name, operands, fn, expected)
  local seconds, result = harness.wall(dropping(fn)), fn()
  local bytes = 8 * result.nnz + 4 * result.shape[1]
  for _, operand in ipairs(operands) do
    bytes = bytes + 8 * operand.nnz + 4 * operand.shape[1]
  end
  return { case = name, seconds = seconds, rate = bytes / seconds, error = error_of(result, expected), limit = LIMIT }
end

local function fused(a, b, c)
  return 2 * a + b * c
end

---@return number seconds of A + B
local function report_merges(case, sum_target, A, B, C)
  local sum = merge_row("A + B, " .. case.name, { A, B }, function() return A + B end, checksum(A) + checksum(B))
  if harness.on_gpu and case.n > cases.all[1].n then
    sum.target_share = LARGE_SUM_SHARE
    harness.report(sum)
    sum.target_share = nil -- in one row, meeting either target would do
  end
  sum.target = harness.on_gpu and sum_target or 1
  if harness.on_gpu then
    sum.peer, sum.peer_seconds = "csrgeam2", vendor_seconds(A, B)
  else
    table.insert(against_python, sum)
  end
  harness.report(sum)
  local expected = 2 * checksum(A) + checksum(lm.mul(B, C, { out = B:copy() }))
  local three = merge_row("2A + B*C, " .. case.name, { A, B, C }, function()
    return lm.broadcast(fused, A, B, C)
  end, expected)
  three.target = harness.on_gpu and 5 or 2
  harness.report(three)
  table.insert(against_python, three)
  return sum.seconds
end

---@param only? string the name of the one row to report
local function report_maps(case, A, only)
  local n, twin, out = case.n, A * 3, A:copy()
  local row = lm.range(1, n):astype "f32"
  local column = row:unsqueeze(2)
  local function cubic(a) return a * (a * a + 1) end
  local function into_out() return lm.add(A, twin, { out = out }) end
  -- The name, the call, the same on triplets, and the 4-byte words that move for each entry and for each row.
  ---@type any[][]
  local maps = {
    { "f(S)", function() return lm.broadcast(cubic, A) end, cubic, 2, 0 },
    { "S * column", function() return A * column end, function(v, i) return v * i end, 2, 2 },
    { "S * row", function() return A * row end, function(v, _, j) return v * j end, 3, 1 },
    { "S + T into out", into_out, function(v) return 4 * v end, 3, 0 },
  }
  for _, map in ipairs(maps) do
    local name, fn, on_triplets, entry_words, row_words = unpack(map)
    if name == (only or name) then
      local seconds = harness.device_time(fn == into_out and function() fn() end or dropping(fn))
      harness.report {
        case = name .. ", " .. case.name, seconds = seconds, rate = 4 * (entry_words * A.nnz + row_words * n) / seconds,
        target_share = 0.7, error = error_of(fn(), checksum(A, on_triplets)), limit = LIMIT,
      }
    end
  end
end

ffi.cdef [[
  typedef struct vendor_csr { int count; float *values; int *starts, *indices; } vendor_csr;
  size_t vendor_geam_buffer_bytes(int n, const vendor_csr *a, const vendor_csr *b, const vendor_csr *c);
  void vendor_geam(int n, const vendor_csr *a, const vendor_csr *b, vendor_csr *c, void *buffer);
]]

harness.heading(("Sparse broadcasts of f32%s: wall time of merges, device time of the rest; the error is a checksum's")
  :format(harness.on_gpu and "" or (", with 1/%d of the large matrices' rows"):format(CPU_SHRINK)))
local sum_seconds = {}
for i, full in ipairs(cases.all) do
  local shrink = (harness.on_gpu or i == 1) and 1 or CPU_SHRINK
  local case = { name = full.name, n = full.n / shrink, count = full.count / shrink, skew = full.skew }
  local A = cases.matrix(case, 1)
  sum_seconds[i] = report_merges(case, SUM_TARGETS[i], A, cases.matrix(case, 2), cases.matrix(case, 3))
  if i > 1 then
    report_maps(case, A)
  end
end
local banded = { name = "2^20 rows banded", n = 2 ^ 20 / (harness.on_gpu and 1 or CPU_SHRINK) }
report_maps(banded, cases.banded(banded.n, 32), "S * row")
print(("A + B with skewed rows takes %.2f times as long as with even ones; the target is 2 at most")
  :format(sum_seconds[3] / sum_seconds[2]))
io.stdout:flush()

cases.compare(harness.on_gpu and "sparse_broadcast_gpu" or "sparse_broadcast_scipy", against_python)
