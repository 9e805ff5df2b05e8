-- Solves streamed from host memory and from a file, against one copy of pinned memory to the card.
local harness = require "harness"
local lm = require "lumat"

if not harness.on_gpu then
  return print "\nchunked: nothing is transferred on the CPU"
end

local N, HOST = 8, { dtype = "f32", device = "cpu" }
local MEMBER_BYTES = 4 * (N * N + N)
local pinned_rate = harness.vendor("double vendor_pinned_rate(void);").vendor_pinned_rate()

---@param count integer a multiple of 2^16
---@return lumat.Array A
---@return lumat.Array b
local function systems(count)
  local A = lm.empty({ count / 2 ^ 16, 2 ^ 16, N, N }, HOST)
  A:assign(lm.make_diagonally_dominant(lm.random({ 2 ^ 16, N, N }, HOST)))
  return A:reshape { count, N, N }, lm.random({ count, N }, HOST)
end

---The largest residual among every 1001st member and the last.
---@return number
local function residual(A, b, x)
  local function sample(batch) return batch:slice { #batch, 1, -1001 } end
  return lm.abs(lm.matvec(sample(A), sample(x)) - sample(b)):max()
end

---@param case string
---@param count integer
---@param run fun()
---@param error fun(): number
---@param target? number
local function report(case, count, run, error, target)
  harness.report {
    case = case, seconds = count * MEMBER_BYTES > 2 ^ 35 and lm.time(run) or harness.wall(run), target = target,
    peer = "a pinned copy", peer_seconds = count * MEMBER_BYTES / pinned_rate, error = error(), limit = 1e-5,
  }
end

harness.heading(("Streamed f32 solves of 8x8; pinned: %.1f GB/s; error: a residual"):format(pinned_rate / 1e9))
local count = 2 ^ 25
local A, b = systems(count)
local x = lm.zeros(b.shape, HOST)
local function check() return residual(A, b, x) end
local function solve() lm.chunked(lm.solve, A, b, { out = x }) end
report("9.7 GB from plain arrays", count, solve, check, 0.8)

local function pinned(batch) return lm.pinned(batch.shape, { dtype = "f32" }):assign(batch) end
local plain = { A, b, x }
A, b, x = pinned(A), pinned(b), pinned(x):fill(0)
report("9.7 GB from pinned arrays", count, solve, check, 0.8)
A, b, x = unpack(plain)

local path = os.tmpname()
A, b, x = A:slice { 1, count / 4 }, b:slice { 1, count / 4 }, x:slice { 1, count / 4 }:fill(0)
lm.save(path .. ".npy", A)
report("2.4 GB, A from a cached file", #A, function() lm.chunked(lm.solve, path .. ".npy", b, { out = x }) end, check)
os.remove(path .. ".npy")
os.remove(path)

-- The host repeats 2^16 members, so that the batch outgrows the card but not the host.
local repeats = math.ceil(1.1 * lm.info().memory_bytes / MEMBER_BYTES / 2 ^ 16)
local function repeated(batch)
  return batch:slice { 1, 2 ^ 16 }:unsqueeze(1):expand { repeats, 2 ^ 16, unpack(batch.shape, 2) }
end
local function worst(a, c) return lm.abs(lm.matvec(a, lm.solve(a, c)) - c):max { axis = { 2, 3 } } end
local residuals
report("1.1 times the card's memory, repeating", repeats * 2 ^ 16,
  function() residuals = lm.chunked(worst, repeated(A), repeated(b)) end, function() return residuals:max() end)
