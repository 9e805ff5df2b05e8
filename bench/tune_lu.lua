-- Times geometries of the LU kernel, for the rules in src/cuda/lu_geometry.c and lu_single.c:
--   lumat bench/tune_lu.lua solve,lu f32,f64 4,8,16 [lanes] [panels] [threads] [resident warps]
-- A list that is left out, or is "-", keeps the present value, and lanes may be "all". Each line
-- gives shares of the copy rate, best first.
package.path = (arg[0]:match "^(.*)/[^/]*$" or ".") .. "/?.lua;" .. package.path
local cases = require "lu_cases"
local ffi = require "ffi"
local harness = require "harness"
local lm = require "lumat"
ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

local FIRST_FIELD = 4
local UNCHECKED = { check = false }

---@param text string
---@return string[]
local function list(text)
  local words = {}
  for word in text:gmatch "[^,]+" do
    words[#words + 1] = word == "-" and "-1" or word
  end
  return words
end

--- The lanes for which a thread's rows take a sensible number of registers.
---@param case bench.LuCase
---@return string[]
local function sensible_lanes(case)
  local found, last_rows = {}, 0
  for _, lanes in ipairs { 1, 2, 3, 4, 5, 6, 8, 10, 16, 32, 64, 96, 128, 160, 192 } do
    local rows = math.ceil(case.n / lanes)
    local registers = rows * (case.n + 1) * lm.dtype(case.dtype).size / 4
    local enough = registers >= math.min(60, 3 * case.n) or #found == 0
    if enough and rows ~= last_rows and (rows == 1 or registers <= 170 and rows <= 8) then
      found[#found + 1], last_rows = tostring(lanes), rows
    end
  end
  return found
end

--- Every combination of the fields' values, as LUMAT_LU_TUNING takes them.
---@param case bench.LuCase
---@return string[]
local function tunings_for(case)
  local tunings = { "" }
  for field = FIRST_FIELD, #arg do
    local longer = {}
    for _, start in ipairs(tunings) do
      for _, value in ipairs(arg[field] == "all" and sensible_lanes(case) or list(arg[field])) do
        longer[#longer + 1] = start .. " " .. value
      end
    end
    tunings = longer
  end
  return tunings
end

---@param case bench.LuCase
local function time_tunings(case)
  local operation, results = cases.operations[case.operation], {}
  local bytes = cases.member_bytes(case)
  case.count = math.ceil(4e8 / bytes)
  local data = cases.data(case, true)
  local tail = { A = data.A:slice { -1001, -1 }, B = data.B:slice { -1001, -1 } }
  for _, tuning in ipairs(tunings_for(case)) do
    ffi.C.setenv("LUMAT_LU_TUNING", tuning, 1)
    local share = case.count * bytes / harness.device_time(operation.ours(data, UNCHECKED)) / harness.copy_rate()
    local X = operation.solution(operation.ours(tail, UNCHECKED)(), tail)
    local verdict = cases.residual(tail.A, X, tail.B) < 30 and "" or " WRONG"
    results[#results + 1] = { share = share, text = tuning:gsub(" %-1", ""):sub(2):gsub(" ", "/") .. verdict }
  end
  table.sort(results, function(a, b) return a.share > b.share end)
  io.write(("%s %s %d:"):format(case.operation, case.dtype, case.n))
  for _, result in ipairs(results) do
    io.write((" %s=%.1f"):format(result.text, 100 * result.share))
  end
  io.write "\n"
  io.stdout:flush()
end

local all, variants = {}, {}
for _, operation in ipairs(list(arg[1])) do
  for _, dtype in ipairs(list(arg[2])) do
    for _, n in ipairs(list(arg[3])) do
      all[#all + 1] = { operation = operation, dtype = dtype, n = tonumber(n) }
      for _, tuning in ipairs(tunings_for(all[#all])) do
        variants[#variants + 1] = { operation = operation, dtype = dtype, n = tonumber(n), tuning = tuning }
      end
    end
  end
end
cases.precompile(variants)
for _, case in ipairs(all) do
  time_tunings(case)
end
