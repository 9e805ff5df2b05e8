-- lm.lu, F:solve and lm.inv on small matrices, each against its cuBLAS routine.
local cases = require "lu_cases"

---@type bench.LuCase[]
local list = {}
for _, name in ipairs { "lu", "F:solve", "inv" } do
  for _, dtype in ipairs { "f32", "f64", "c64", "c128" } do
    for _, n in ipairs { 2, 3, 4, 8, 11, 16, 17, 24, 32 } do
      list[#list + 1] = { operation = name, dtype = dtype, n = n, target = 3, target_share = 0.7, share = true }
    end
  end
end
cases.report("Factors and inverses", list)
