-- Times geometries of the Cholesky kernel, for the rules in src/cuda/cholesky_geometry.c:
--   lumat bench/tune_cholesky.lua "cholesky f32 32 1: 4/8 8/8 8/4/64" ...
-- Each argument has an operation, a type, n and the columns, then tunings as lanes/panel/threads/resident warps/skips
-- upper, where -1 keeps the present value. Each line gives shares of the copy rate, with both triangles counted.
-- With LUMAT_COMPILE_FOR set, it only fills the kernel cache.
package.path = (arg[0]:match "^(.*)/[^/]*$" or ".") .. "/?.lua;" .. package.path
local cases = require "cholesky_cases"
local ffi = require "ffi"
local harness = require "harness"
ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

local only_compiles = os.getenv "LUMAT_COMPILE_FOR"

for _, line in ipairs(arg) do
  local operation, dtype, n, columns, tunings = line:match "^(%S+) (%S+) (%d+) (%d+):(.*)$"
  local case = { operation = operation, dtype = dtype, rows = tonumber(n), columns = tonumber(columns), count = 1 }
  case.count = only_compiles and 2 or math.ceil(6e8 / cases.bytes(case))
  local data = cases.data(case)
  local function call()
    return cases.operations[operation](data, false)
  end
  io.write(line:match "^.*:")
  for tuning in tunings:gmatch "%S+" do
    ffi.C.setenv("LUMAT_CHOLESKY_TUNING", (tuning:gsub("/", " ")), 1)
    if only_compiles then
      call()
    else
      local share = cases.bytes(case) / harness.device_time(call) / harness.copy_rate()
      io.write((" %s=%.1f%s"):format(tuning, 100 * share, cases.error(case, data) < 30 and "" or " WRONG"))
    end
  end
  io.write "\n"
  io.stdout:flush()
end
