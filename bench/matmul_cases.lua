-- One product, timed beside the vendor's routine and checked against its result.
local ffi = require "ffi"
local harness = require "harness"
local lm = require "lumat"

local vendor = harness.vendor [[
  int setenv(const char *name, const char *value, int overwrite);
  void vendor_set_matmul(const char *dtype, int m, int n, int k, int count, void *a, void *b, void *c);
  void vendor_matmul(void);
]]

local cases = {}

cases.ERROR = "error is the largest difference from the peer in the last entries, over the largest of those"

local CHECKED_ENTRIES, QUEUED_CALLS, TURNS = 2 ^ 19, 100, 15

---@class bench.Product
---@field dtype string
---@field m integer
---@field n integer 1 for a matrix-vector product
---@field k integer
---@field count? integer 1 by default
---@field method? string for LUMAT_MATMUL_METHOD
---@field target? number
---@field target_share? number
---@field clock? bench.Clock the device time by default

---@alias bench.Clock fun(ours: function, theirs: function): number, number?

---@param fn function
---@return number
local function queued_time(fn)
  return lm.time(function()
    for _ = 1, QUEUED_CALLS do
      fn()
    end
  end) / QUEUED_CALLS
end

--- The median time of each of many queued calls: the host's or the card's, whichever is slower.
---@type bench.Clock
function cases.queued(ours, theirs)
  return harness.in_turns(TURNS, queued_time, ours, theirs)
end

--- For calls of milliseconds, of which one is enough for a sample.
---@type bench.Clock
function cases.long(ours, theirs)
  return harness.device_time(ours, 1), harness.device_time(theirs, 1)
end

---@type bench.Clock
local function device_times(ours, theirs)
  return harness.device_time(ours), harness.device_time(theirs)
end

--- The card's time for a short kernel. The calls queue up behind long copies, so the host's time
--- does not count.
---@param fn function
---@return number
local function card_time(fn)
  local block, best = lm.empty({ 2, 2 ^ 30 }, { dtype = "u8" }), math.huge
  local source, target = harness.pointer(block[1]), harness.pointer(block[2])
  for _ = 1, 5 do
    for _ = 1, 4 do
      vendor.vendor_copy(target, source, 2 ^ 30)
    end
    vendor.vendor_start_clock()
    for _ = 1, 100 do
      fn()
    end
    best = math.min(best, vendor.vendor_stop_clock() / 100)
  end
  block:free()
  return best
end

---@type bench.Clock
function cases.card_time(ours, theirs)
  return card_time(ours), card_time(theirs)
end

--- On the CPU, so that a card compiles nothing for the check.
---@param array lumat.Array
---@return lumat.Array
local function last_entries(array)
  return array:reshape({ -1 }):slice({ -math.min(array.size, CHECKED_ENTRIES), -1 }):to "cpu"
end

---@param shape integer[]
---@param dtype string
---@return lumat.Array
local function random(shape, dtype)
  if dtype == "i8" then
    return (lm.random(shape, { dtype = "f32" }) * 100):astype "i8"
  end
  return lm.random(shape, { dtype = dtype })
end

--- The wall time of the vendor's product of two batches.
---@param A lumat.Array
---@param B lumat.Array
---@return number
function cases.vendor_seconds(A, B)
  local count, m, k = unpack(A.shape)
  local C = lm.empty({ count, m, B.shape[3] }, { dtype = A.dtype })
  vendor.vendor_set_matmul(A.dtype, m, B.shape[3], k, count, harness.pointer(A), harness.pointer(B), harness.pointer(C))
  local seconds = harness.wall(function() vendor.vendor_matmul() end)
  C:free()
  return seconds
end

---@param case bench.Product
---@return number seconds
function cases.run(case)
  local dtype, m, n, k, count = case.dtype, case.m, case.n, case.k, case.count or 1
  local A, B = random({ count, m, k }, dtype), random({ count, k, n }, dtype)
  local C = lm.empty({ count, m, n }, { dtype = dtype == "i8" and "i32" or dtype })
  local expected, gemm = lm.empty(C.shape, { dtype = C.dtype }), lm.blas.gemm
  ffi.C.setenv("LUMAT_MATMUL_METHOD", case.method or "", 1)
  vendor.vendor_set_matmul(dtype, m, n, k, count, harness.pointer(A), harness.pointer(B), harness.pointer(expected))
  local seconds, peer_seconds = (case.clock or device_times)(function()
    gemm("N", "N", 1, A, B, 0, C)
  end, function()
    vendor.vendor_matmul()
  end)
  ffi.C.setenv("LUMAT_MATMUL_METHOD", "", 1)
  local ours, theirs = last_entries(C), last_entries(expected)
  harness.report {
    case = ("%s (%dx%d)(%dx%d) x%d %s"):format(dtype, m, k, k, n, count, case.method or ""),
    seconds = seconds,
    peer = harness.on_gpu and "cuBLAS" or "OpenBLAS",
    peer_seconds = peer_seconds,
    target = case.target,
    rate = ((A.size + B.size) * lm.dtype(dtype).size + C.size * lm.dtype(C.dtype).size) / seconds,
    target_share = case.target_share,
    error = lm.max(lm.abs(ours - theirs)) / lm.max(lm.abs(theirs)),
    limit = dtype == "i8" and 0 or lm.dtype(dtype).eps * (lm.dtype(dtype).size == 2 and 2 or 2 + math.sqrt(k)),
  }
  for _, array in ipairs { A, B, C, expected } do
    array:free()
  end
  return seconds
end

return cases
