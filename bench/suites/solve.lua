-- Batched solves with one right-hand side, against cuBLAS.
local cases = require "lu_cases"

--- The least share of the copy rate, or ratio to getrfBatched + getrsBatched, by the largest n that it holds for.
local TARGETS = {
  { n = 16, share = 0.8 },
  { n = 31, f32 = 6, f64 = 5 },
  { n = 32, f32 = 9, f64 = 5 },
  { n = 60, f32 = 5, f64 = 4 },
  { n = 64, f32 = 7, f64 = 4 },
}

---@type bench.LuCase[]
local list = {}
for _, dtype in ipairs { "f32", "f64" } do
  local n = 2
  for _, targets in ipairs(TARGETS) do
    while n <= targets.n do
      list[#list + 1] = {
        operation = "solve", dtype = dtype, n = n, target = targets[dtype], target_share = targets.share, share = true,
      }
      n = n + (n <= 32 and 1 or n == 33 and 3 or 4)
    end
  end
end
for _, dtype in ipairs { "c64", "c128" } do
  for _, n in ipairs { 2, 3, 4, 5, 8, 9, 12, 16, 17, 24, 31, 32 } do
    list[#list + 1] = { operation = "solve", dtype = dtype, n = n, target = 3, target_share = 0.7, share = true }
  end
end
cases.report("Solves", list)
