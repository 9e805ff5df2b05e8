-- Products on the CPU, against OpenBLAS called from C: for a batch, in an OpenMP loop.
local cases = require "matmul_cases"
local harness = require "harness"

---@type bench.Clock
local function in_turns(ours, theirs)
  return harness.in_turns(5, harness.wall, ours, theirs)
end

harness.heading("Products on the CPU; " .. cases.ERROR)
for _, dtype in ipairs { "f32", "f64" } do
  for _, n in ipairs { 3, 4, 6, 8, 16, 32 } do
    local count = math.floor(1e6 / n ^ 2)
    cases.run { dtype = dtype, m = n, n = n, k = n, count = count, target = 0.95, clock = in_turns }
    cases.run { dtype = dtype, m = n, n = 1, k = n, count = count, target = 0.95, clock = in_turns }
  end
  cases.run { dtype = dtype, m = 1024, n = 1024, k = 1024, target = 0.95, clock = in_turns }
  cases.run { dtype = dtype, m = 2048, n = 1, k = 2048, target = 0.95, clock = in_turns }
end
