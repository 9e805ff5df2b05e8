-- What the pointer mode saves in a loop of short calls, and large calls against the vendor's BLAS from C.
local harness = require "harness"
local lm = require "lumat"

local vendor = harness.vendor [[
  void vendor_dot_axpy(int steps, int n, void *x, void *y, void *z, void *scalar);
  void vendor_axpy(int n, void *x, void *y);
  void vendor_dot(int n, void *x, void *y, void *result);
  void vendor_ger(int n, void *x, void *y, void *a);
  void vendor_symv(int n, void *a, void *x, void *y);
  void vendor_syrk(int n, void *a, void *c);
  void vendor_trsm(int n, void *a, void *b);
]]
local blas, pointer = lm.blas, harness.pointer
local PEER = harness.on_gpu and "cuBLAS" or "OpenBLAS"
local STEPS, LIMIT = 300, 1e-4

---@param ... integer the extents
---@return lumat.Array # in f32, and column-major if it is a matrix
local function random(...)
  return lm.random({ ... }, { dtype = "f32" }).T
end

---@param result lumat.Array
---@param expected lumat.Array
---@return number
local function difference(result, expected)
  return lm.norm(result - expected) / lm.norm(expected) --[[@as number]]
end

---@param n integer
local function dot_then_axpy(n)
  local x, z, scalar = random(n), random(n), random()
  local y = blas.axpy(1, x, random(n))
  local expected = x:to "cpu" * (STEPS * lm.sum(x:to("cpu"):astype "f64" * y:to "cpu"))
  local function loop()
    for _ = 1, STEPS do
      blas.axpy(blas.dot(x, y), x, z)
    end
  end
  local function per_step(fn)
    return harness.wall(fn, function() z:fill(0) end) / STEPS, difference(z:to "cpu", expected)
  end
  local seconds, errors = {}, {}
  for _, mode in ipairs { "host", "device" } do
    seconds[mode], errors[mode] = per_step(function() lm.pointer_mode(mode, loop) end)
    local peer_seconds = per_step(function()
      vendor.vendor_dot_axpy(STEPS, n, pointer(x), pointer(y), pointer(z), mode == "device" and pointer(scalar) or nil)
    end)
    harness.report {
      case = ("dot then axpy, %d, %s mode"):format(n, mode), seconds = seconds[mode],
      peer = ("%s, %s mode"):format(PEER, mode), peer_seconds = peer_seconds, error = errors[mode], limit = LIMIT,
    }
  end
  harness.report {
    case = ("dot then axpy, %d, device mode"):format(n), seconds = seconds.device,
    peer = "lumat, host mode", peer_seconds = seconds.host, target = harness.on_gpu and 2 or nil,
    error = errors.device, limit = LIMIT,
  }
end

--- Times `ours` and `theirs`, which both overwrite `result`, after comparing what they make of it.
---@param case string
---@param result lumat.Array
---@param ours function
---@param theirs function
---@param bytes? number that must move
local function compare(case, result, ours, theirs, bytes)
  local before = result:copy()
  theirs()
  local expected = result:copy()
  result:assign(before)
  ours()
  local error = difference(result, expected)
  local seconds = harness.device_time(ours)
  harness.report {
    case = case, seconds = seconds, peer = PEER, peer_seconds = harness.device_time(theirs),
    target = harness.on_gpu and 0.95 or nil, rate = bytes and bytes / seconds, error = error, limit = LIMIT,
  }
end

---@param n integer
local function level_1(n)
  local x, y, total = random(n), random(n), random()
  compare(("axpy, %d"):format(n), y, function() blas.axpy(1, x, y) end, function()
    vendor.vendor_axpy(n, pointer(x), pointer(y))
  end, 12 * n)
  compare(("dot, %d"):format(n), total, function() lm.dot(x, y, { out = total }) end, function()
    vendor.vendor_dot(n, pointer(x), pointer(y), pointer(total))
  end, 8 * n)
end

---@param n integer
local function level_2(n)
  local A, x, y = random(n, n), random(n), random(n)
  compare(("ger, %d"):format(n), A, function() blas.ger(1, x, y, A) end, function()
    vendor.vendor_ger(n, pointer(x), pointer(y), pointer(A))
  end, 8 * n * n)
  compare(("symv, %d"):format(n), y, function() blas.symv("L", 1, A, x, 0, y) end, function()
    vendor.vendor_symv(n, pointer(A), pointer(x), pointer(y))
  end, 2 * n * n)
end

---@param n integer
local function level_3(n)
  local A, B, C = blas.scal(1 / n, random(n, n)), random(n, n), lm.zeros({ n, n }, { dtype = "f32", order = "F" })
  compare(("syrk, %d"):format(n), C, function() blas.syrk("L", "N", 1, B, 0, C) end, function()
    vendor.vendor_syrk(n, pointer(B), pointer(C))
  end)
  compare(("trsm, %d"):format(n), B, function() blas.trsm("L", "L", "N", "U", 1, A, B) end, function()
    vendor.vendor_trsm(n, pointer(A), pointer(B))
  end)
end

harness.heading "BLAS in f32; the error is relative, in the 2-norm"
dot_then_axpy(65536)
level_1(harness.on_gpu and 2 ^ 26 or 2 ^ 22)
level_2(harness.on_gpu and 8192 or 2048)
level_3(harness.on_gpu and 4096 or 512)
