-- Batched solves on the CPU, against a threaded loop over LAPACKE's gesv. Each side gets the same
-- matrices in the order that is natural to it, and leaves them as they were.
local cases = require "lu_cases"
local harness = require "harness"
local lm = require "lumat"

assert(not harness.on_gpu, "this suite needs --device cpu")

local vendor = harness.vendor [[
  int64_t vendor_gesv_loop(char letter, int element_bytes, int n, int columns, int64_t count,
                           const void *a, const void *b, void *x);
]]

local THREADS, TURNS = tonumber(lm.info().threads), 3

---@param dtype string
---@param n integer
---@param options? {count?: integer, columns?: integer}
local function run(dtype, n, options)
  local columns = options and options.columns or 1
  local count = options and options.count or THREADS * math.ceil(2e6 / (n * (n + columns) + 40))
  local A, B = lm.random({ count, n, n }, { dtype = dtype }), lm.random({ count, n, columns }, { dtype = dtype })
  local a_columns, b_columns = A.T:copy(), B.T:copy()
  local x_columns = b_columns:copy()
  local is_real = dtype == "f32" or dtype == "f64"
  local function solve()
    return lm.solve(A, B, { check = false })
  end
  local function loop()
    local a, b, x = harness.pointer(a_columns), harness.pointer(b_columns), harness.pointer(x_columns)
    vendor.vendor_gesv_loop(harness.letters[dtype], lm.dtype(dtype).size, n, columns, count, a, b, x)
  end
  local seconds, peer_seconds = harness.in_turns(TURNS, harness.wall, solve, loop)
  harness.report {
    case = ("%s n=%d, %d members%s"):format(dtype, n, count, columns > 1 and (", %d columns"):format(columns) or ""),
    seconds = seconds,
    peer = "gesv loop",
    peer_seconds = peer_seconds,
    target = n <= 16 and is_real and columns == 1 and 3 or 0.95,
    error = cases.residual(A, solve(), B),
    limit = 30,
  }
end

harness.heading(("Solves on %d threads; %s"):format(THREADS, cases.RESIDUAL))
for _, dtype in ipairs { "f32", "f64" } do
  for n = 1, 16 do
    run(dtype, n)
  end
  for _, n in ipairs { 24, 32, 48, 64, 65, 100, 128, 256 } do
    run(dtype, n)
  end
  run(dtype, 8, { columns = 40 })
  run(dtype, 64, { columns = 64 })
  run(dtype, 32, { count = 1, columns = 20000 })
  run(dtype, 1500, { count = 1 })
end
for _, dtype in ipairs { "c64", "c128" } do
  for _, n in ipairs { 2, 4, 8, 16, 32, 64, 128 } do
    run(dtype, n)
  end
end
