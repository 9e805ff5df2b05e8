-- What a round of lm.loop costs, and what recording one does.
local harness = require "harness"
local lm = require "lumat"
local sparse_cases = require "sparse_cases"
local internal = require("lumat.core").internal

local vendor = harness.vendor "void vendor_dot_axpy(int steps, int n, void *x, void *y, void *z, void *scalar);"
local blas, pointer = lm.blas, harness.pointer
local PEER = harness.on_gpu and "cuBLAS" or "OpenBLAS"
local ROUNDS = 1000

---@param body function
---@param rounds integer
---@return function step runs the loop, which is recorded already
local function recorded_loop(body, rounds)
  return lm.record(function() lm.loop(body, { max = rounds }) end)
end

---@param n integer
local function dot_then_axpy(n)
  local f32 = { dtype = "f32" }
  local x, z, scalar = lm.random({ n }, f32), lm.empty({ n }, f32), lm.zeros({}, f32)
  local y, always = x + 0.5, lm.full({}, true)
  local expected = x:astype "f64" * (ROUNDS * lm.sum(x:astype "f64" * y))
  local function per_round(fn)
    return harness.wall(fn, function() z:fill(0) end) / ROUNDS
  end
  local seconds = per_round(function()
    lm.loop(function()
      blas.axpy(blas.dot(x, y), x, z)
      return always
    end, { max = ROUNDS })
  end)
  local error = lm.norm(z - expected) / lm.norm(expected)
  for _, mode in ipairs { "host", "device" } do
    local peer_seconds = per_round(function()
      vendor.vendor_dot_axpy(ROUNDS, n, pointer(x), pointer(y), pointer(z), mode == "device" and pointer(scalar) or nil)
    end)
    harness.report {
      case = ("dot then axpy, %d, a round"):format(n), seconds = seconds,
      peer = ("%s, %s mode"):format(PEER, mode), peer_seconds = peer_seconds, error = error, limit = 1e-4,
    }
  end
end

--- A body of three small calls a step, which adds `steps` to its counter.
---@param steps integer
---@return function body, lumat.Array counter
local function chain(steps)
  local x, always = lm.zeros { 64, 2 }, lm.full({}, true)
  return function()
    for _ = 1, steps do
      lm.cumsum(x:assign(x + 1), { axis = 1 })
    end
    return always
  end, x:at(1, 1)
end

local function bare_rounds()
  local count, always = lm.zeros {}, lm.full({}, true)
  local step = lm.record(function() return (lm.loop(function() return always end, { max = ROUNDS })) end)
  harness.report {
    case = "a round with no work", seconds = harness.wall(function() step() end) / ROUNDS,
    error = math.abs(step():item() - ROUNDS), limit = 0,
  }
  step = recorded_loop(function() return lm.lt(count:assign(count + 1), math.huge) end, ROUNDS)
  local seconds = harness.wall(step, function() count:fill(0) end) / ROUNDS
  harness.report {
    case = "a round that counts and compares", seconds = seconds, error = math.abs(count:item() - ROUNDS), limit = 0,
  }
end

---@param steps integer
local function recording(steps)
  local body, count = chain(steps)
  local function report(case, fn)
    local seconds = harness.wall(fn, function() count:fill(0) end)
    harness.report {
      case = case:format(3 * steps), seconds = seconds, error = math.abs(count:item() - steps), limit = 0,
      peer = "lumat, eager", peer_seconds = harness.wall(function() lm.pointer_mode("device", body) end),
    }
  end
  report("a loop of %d calls, recorded, one round", function() lm.loop(body, { max = 1 }) end)
  local step = lm.record(body)
  report("a replay of %d calls", function() step() end)
end

--- A recording fuses the product with the sum; the eager calls use cuSPARSE.
---@param name string
---@param A lumat.Sparse
local function product_then_sum(name, A)
  local x = lm.random({ A.shape[2] }, { dtype = A.dtype, seed = 1 })
  local function body()
    local y = A:matvec(x)
    return y, y:sum()
  end
  local function eager() return lm.pointer_mode("device", body) end
  local step, expected = lm.record(body), eager()
  harness.report {
    case = "a replay of A x, " .. name, seconds = harness.device_time(function() step() end),
    peer = "lumat, eager", peer_seconds = harness.device_time(eager),
    error = lm.norm(step() - expected) / lm.norm(expected), limit = 1e-4,
  }
end

local function products()
  local n = 2 ^ 16
  local band, all = sparse_cases.banded(n, 6), lm.range(1, n)
  product_then_sum("2^16 rows x6", band)
  product_then_sum("and one full row", band + lm.sparse.coo(all * 0 + 7, all, all:astype "f32" / n, { n, n }))
  for _, case in ipairs(harness.on_gpu and { unpack(sparse_cases.all, 2) } or {}) do
    product_then_sum(case.name, sparse_cases.matrix(case, 1))
  end
end

local function memory()
  local peaks = {}
  for i, rounds in ipairs { 10, 10000 } do
    local body = chain(2)
    collectgarbage()
    local before = lm.stats().bytes
    internal.reset_peak()
    lm.loop(body, { max = rounds })
    peaks[i] = lm.stats().peak_bytes - before
  end
  print(("peak bytes of a loop: %d for 10 rounds, %d for 10000"):format(peaks[1], peaks[2]))
  harness.wrong = harness.wrong + (peaks[2] > peaks[1] and 1 or 0)
end

harness.heading "Recordings and loops; the error is relative for BLAS, and otherwise a miscount"
dot_then_axpy(65536)
bare_rounds()
recording(3)
recording(100)
products()
memory()
