-- Times the geometries of the LU kernel, for the table in src/cuda/lu_geometry.c:
--   lumat bench/tune_lu.lua solve,lu f32,f64 4,8,16 [lanes] [panels] [threads] [resident warps]
-- A list that is left out, or is "-", keeps the present value, except that every sensible number
-- of lanes is tried. Each line gives shares of the copy rate, best first.
package.path = (arg[0]:match "^(.*)/[^/]*$" or ".") .. "/?.lua;" .. package.path
local ffi = require "ffi"
local harness = require "harness"
local lm = require "lumat"
ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

local COMPILERS = 16
local KEEP = "-1"

---@param text? string
---@return string[]
local function list(text)
  local words = {}
  for word in (text and text ~= "-" and text or KEEP):gmatch "[^,]+" do
    words[#words + 1] = word
  end
  return words
end

--- The lanes for which a thread's rows take a sensible number of registers.
---@param dtype string
---@param n integer
---@return integer[]
local function sensible_lanes(dtype, n)
  local found = {}
  for _, lanes in ipairs { 1, 2, 4, 8, 16, 32, 64, 96, 128 } do
    local rows = math.ceil(n / lanes)
    local registers = rows * (n + 1) * lm.dtype(dtype).size / 4
    if (rows == 1 or registers <= 170) and rows <= 9 and (registers >= math.min(40, 2.5 * n) or #found == 0) then
      found[#found + 1] = lanes
    end
    if rows == 1 then
      break
    end
  end
  return found
end

---@param dtype string
---@param n integer
---@return string[]
local function tunings(dtype, n)
  local all = {}
  for _, lanes in ipairs(arg[4] and arg[4] ~= "all" and list(arg[4]) or sensible_lanes(dtype, n)) do
    for _, panel in ipairs(list(arg[5])) do
      for _, threads in ipairs(list(arg[6])) do
        for _, warps in ipairs(list(arg[7])) do
          for _, unroll in ipairs(list(arg[8])) do all[#all + 1] = table.concat({ lanes, panel, threads, warps, unroll }, " ") end
        end
      end
    end
  end
  return all
end

---@param visit fun(name: string, dtype: string, n: integer)
local function each_case(visit)
  for _, name in ipairs(list(arg[1])) do
    for _, dtype in ipairs(list(arg[2])) do
      for _, n in ipairs(list(arg[3])) do
        visit(name, dtype, math.floor(assert(tonumber(n))))
      end
    end
  end
end

--- Fills the kernel cache with one share of the variants, with no card.
---@param share integer
local function compile_share(share)
  local turn = 0
  each_case(function(name, dtype, n)
    local A, b = lm.random({ 2, n, n }, { dtype = dtype }), lm.random({ 2, n }, { dtype = dtype })
    for _, tuning in ipairs(tunings(dtype, n)) do
      turn = turn + 1
      if turn % COMPILERS == share then
        ffi.C.setenv("LUMAT_LU_TUNING", tuning, 1)
        local operand = name == "F:solve" and lm.lu(A) or A
        local _ = name:find "solve" and operand:solve(b) or lm[name](A)
      end
    end
  end)
end

local function compile_all()
  local words = { harness.quote(harness.program), "--device cpu" }
  for i = 0, #arg do
    words[#words + 1] = harness.quote(arg[i])
  end
  local arch = tostring(lm.info().capability):gsub("%.", "")
  os.execute(("for i in $(seq 0 %d); do TUNE_SHARE=$i LUMAT_COMPILE_FOR=sm_%s %s & done; wait"):format(
    COMPILERS - 1, arch, table.concat(words, " ")))
end

local function time_all()
  local cases = require "lu_cases"
  each_case(function(name, dtype, n)
    local case, operation, results = { dtype = dtype, n = n }, cases.operations[name], {}
    local bytes = cases.member_bytes(name, case)
    case.count = math.ceil(4e8 / bytes)
    local data = cases.data(name, case, true)
    local tail = { A = data.A:slice { -1001, -1 }, B = data.B:slice { -1001, -1 } }
    for _, tuning in ipairs(tunings(dtype, n)) do
      ffi.C.setenv("LUMAT_LU_TUNING", tuning, 1)
      local seconds = harness.device_time(operation.ours(data, { check = false }))
      local X = operation.solution(operation.ours(tail, { check = false })(), tail)
      local right = cases.residual(tail.A, X, tail.B) < 30
      results[#results + 1] = { tuning, case.count * bytes / seconds / harness.copy_rate(), right }
    end
    table.sort(results, function(a, b) return a[2] > b[2] end)
    io.write(("%s %s %d:"):format(name, dtype, n))
    for _, result in ipairs(results) do
      io.write((" %s=%.1f%s"):format(result[1]:gsub(" %-1", ""):gsub(" ", "/"), 100 * result[2], result[3] and "" or "!WRONG"))
    end
    print()
  end)
end

local share = tonumber(os.getenv "TUNE_SHARE")
if share then
  compile_share(math.floor(share))
else
  compile_all()
  time_all()
end
