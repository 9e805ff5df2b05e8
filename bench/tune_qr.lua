-- Times meshes of the QR kernel on about 500 MB of members, as a share of the copy rate:
--   lumat bench/tune_qr.lua [--compile] "qr f32 32 32: 4 4, 2 4 64 12" ...
-- A mesh is its row lanes, column lanes, threads and resident warps; 0 or nothing keeps the default. With --compile
-- it only fills the kernel cache, which many processes can do at once.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local cases = require "qr_cases"
local ffi = require "ffi"
local harness = require "harness"
local lm = require "lumat"
ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

local compiles = arg[1] == "--compile"

for i = compiles and 2 or 1, #arg do
  local operation, dtype, rows, cols, meshes = arg[i]:match "^(%a+) (%w+) (%d+) (%d+):(.*)$"
  local count = compiles and 2 or math.floor(5e8 / (rows * cols * lm.dtype(dtype).size))
  local case = { operation = operation, dtype = dtype, rows = tonumber(rows), cols = tonumber(cols), count = count }
  local call, bytes = cases.ours(case, cases.generate(case))
  local figures = {}
  for mesh in ("0," .. meshes):gmatch "[^,]+" do
    ffi.C.setenv("LUMAT_QR_TUNING", mesh, 1)
    call()
    if not compiles then
      local share = bytes / harness.device_time(call) / harness.copy_rate()
      figures[#figures + 1] = ("[%s] %.0f%%"):format(mesh, 100 * share)
    end
  end
  print(cases.label(case), table.concat(figures, " "))
  io.stdout:flush()
  collectgarbage()
end
