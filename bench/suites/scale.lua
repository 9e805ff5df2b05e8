-- How time and memory grow from each benchmark's size to ten times the work. The CPU starts from a 64th of those
-- sizes, and also reads files.
local cases = require "scale_cases"
local harness = require "harness"
local lm = require "lumat"
local internal = require("lumat.core").internal

-- The smaller size may fit a cache that the larger does not.
local TIMES, MOST_TIME_GROWTH, MOST_MEMORY_GROWTH = 10, 12.5, 10.5
local LINE = "%-26s %10s %10s %7s %10s %10s %7s %8s  %s"

---@alias bench.Cost {seconds: number, bytes: number, error: number}

---@param name string
---@param cost fun(times: number): bench.Cost
local function report(name, cost)
  local small = cost(1)
  collectgarbage()
  local large = cost(TIMES)
  collectgarbage()
  local time, memory = large.seconds / small.seconds, large.bytes / small.bytes
  local missed = time > MOST_TIME_GROWTH or memory > MOST_MEMORY_GROWTH
  local right = small.error <= 1 and large.error <= 1
  harness.missed, harness.wrong = harness.missed + (missed and 1 or 0), harness.wrong + (right and 0 or 1)
  print(LINE:format(
    name, ("%.1f"):format(small.seconds * 1e6), ("%.1f"):format(large.seconds * 1e6), ("%.1fx"):format(time),
    ("%.2f"):format(small.bytes / 1e6), ("%.2f"):format(large.bytes / 1e6), ("%.1fx"):format(memory),
    ("%.2g"):format(math.max(small.error, large.error)), (missed and "MISSED " or "") .. (right and "" or "WRONG")
  ))
  io.stdout:flush()
end

--- The memory is the most that the call's arrays hold beside its operands.
---@param call function
---@param check bench.Check
---@param calls? integer to time together, with the collector's time for their results
---@return bench.Cost
local function cost_of_call(call, check, calls)
  collectgarbage()
  internal.reset_peak()
  local before = lm.stats().bytes
  local first, second = call()
  local cost = { bytes = lm.stats().peak_bytes - before, error = check(first, second) }
  first, second = nil, nil -- luacheck: ignore 311
  collectgarbage()
  cost.seconds = not calls and harness.wall(call) or harness.wall(function()
    for _ = 1, calls do
      call()
    end
  end) / calls
  return cost
end

--- A reader's buffers are no arrays, so this is how far a load raises the resident memory of a new process.
---@param path string
---@return number
local function bytes_of_load(path)
  local code = ([[
    local lm = require "lumat"
    local function peak() return io.open "/proc/self/status":read "*a":match "VmHWM:%%s*(%%d+)" * 1024 end
    local before = peak()
    lm.load(%q)
    print(peak() - before)
  ]]):format(path)
  local pipe = assert(io.popen(("%s --device cpu -e %s"):format(harness.quote(harness.program), harness.quote(code))))
  local bytes = pipe:read "*n"
  pipe:close()
  return bytes
end

---@param extension string
---@param rows integer of 8 numbers
---@return bench.Cost
local function cost_of_load(extension, rows)
  local A, unique = lm.random({ rows, 8 }, { seed = 1 }), os.tmpname()
  local path = unique .. "." .. extension
  lm.save(path, extension == "npz" and { A = A } or extension == "mtx" and lm.sparse(A) or A)
  local function load() return lm.load(path) end
  local loaded = load() --[[@as any]]
  loaded = extension == "npz" and loaded.A or extension == "mtx" and loaded:todense() or loaded
  local cost = { seconds = harness.wall(load), bytes = bytes_of_load(path) }
  cost.error = loaded:eq(A):all() and 0 or math.huge
  os.remove(path)
  os.remove(unique)
  return cost
end

print(("\nAt %d times the work, time may grow %g times and memory %g; the error is a share of its limit"):format(
  TIMES, MOST_TIME_GROWTH, MOST_MEMORY_GROWTH))
print(LINE:format("case", "us", "larger us", "growth", "peak MB", "larger MB", "growth", "error", ""))
for _, case in ipairs(cases) do
  report(case.name, function(times)
    local call, check = case.make(times)
    return cost_of_call(call, check, case.leaves_garbage and 4 * TIMES / times or nil)
  end)
end
for _, file in ipairs(harness.on_gpu and {} or { { "npy", 5e5 }, { "npz", 5e5 }, { "mtx", 5e4 }, { "csv", 5e4 } }) do
  report("load ." .. file[1], function(times) return cost_of_load(file[1], file[2] * times) end)
end
