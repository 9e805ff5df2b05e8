-- What a solve costs besides its kernel: starting the process, compiling, and memory.
local harness = require "harness"
local lm = require "lumat"
local internal = require("lumat.core").internal

--- Runs Lua code in a new process on the GPU, and gives the wall time and the number that it prints.
---@param code string
---@param environment? string
---@return number seconds
---@return number printed
local function run(code, environment)
  local command = ("%s %s --device cuda -e %s"):format(environment or "", harness.quote(harness.program),
    harness.quote("local lm = require 'lumat' " .. code))
  local start = internal.now()
  local pipe = assert(io.popen(command))
  local printed = tonumber(pipe:read "*a") or math.huge
  pipe:close()
  return internal.now() - start, printed
end

local FIRST_SOLVE = "local A = lm.random {9, 5, 5} print(A:solve(A):sum())"
run(FIRST_SOLVE)
local seconds, sum = run(FIRST_SOLVE)
harness.heading "A whole process that solves once, with a warm cache; error: of the sum of nine identities"
harness.report {
  case = "start to first solve", seconds = math.min(seconds, (run(FIRST_SOLVE))), peer = "CuPy",
  peer_seconds = harness.python("startup_cupy").start, target = 2, error = math.abs(sum - 45), limit = 1e-10,
}

--- The first call of each, in one process with no cache to read or write.
local COLD_CALLS = { { "solve", "f32", 8 }, { "solve", "f32", 16 }, { "solve", "f32", 32 }, { "solve", "f64", 32 },
  { "solve", "f32", 64 }, { "solve", "f64", 64 }, { "lu", "f32", 32 }, { "inv", "f32", 32 } }
print "\nSeconds to compile a kernel"
io.stdout:flush()
local calls = {}
for i, call in ipairs(COLD_CALLS) do
  calls[i] = ("time(%q, %q, %d)"):format(unpack(call))
end
run([[local function time(name, dtype, n)
  local A, b = lm.random({9, n, n}, {dtype = dtype}), name == "solve" and lm.random({9, n}, {dtype = dtype}) or nil
  io.stderr:write(("%s %s n=%d: %.2f\n"):format(name, dtype, n, lm.time(lm[name], A, b)))
end ]] .. table.concat(calls, " "), "XDG_CACHE_HOME=/dev/null CUDA_CACHE_DISABLE=1")

local A, b = lm.random({ 1e6, 8, 8 }, { dtype = "f32" }), lm.random({ 1e6, 8 }, { dtype = "f32" })
collectgarbage()
internal.reset_peak()
local before = lm.stats().bytes
local x = A:solve(b, { check = false })
print(("\nA solve of 1M 8x8 f32 systems allocates %d bytes; its result is %d"):format(
  lm.stats().peak_bytes - before, 4 * x.size))
