-- Times the Jacobi kernel with other groups of lanes, for the rule in src/cuda/spectral_jacobi.c:
--   lumat bench/tune_spectral.lua svd f32,f64 8,16,64x8 32,64,128 [compile]
-- Eigenvalues reach that kernel only up to n = 16, or 24 in f32.
-- The last list is of the registers that a lane may give to its rows. Each line has microseconds, and in brackets
-- LAPACK's worst ratio. "compile" only fills the kernel cache.
package.path = (arg[0]:match "^(.*)/[^/]*$" or ".") .. "/?.lua;" .. package.path
local cases = require "spectral_cases"
local ffi = require "ffi"
ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

local ELEMENTS = 1e7

---@param case bench.FactorisationCase
local function try_groups(case)
  local A, cells = cases.matrices(case), {}
  for words in arg[4]:gmatch "%d+" do
    ffi.C.setenv("LUMAT_JACOBI_WORDS", words, 1)
    local seconds, ratio = cases.measure(case, A)
    cells[#cells + 1] = ("%s: %7.1f (%.1f)"):format(words, seconds * 1e6, ratio)
  end
  print(("%-4s %-4s %4dx%-2d x%-7d  %s"):format(case.operation, case.dtype, case.rows, case.cols, case.count,
    table.concat(cells, "  ")))
  io.stdout:flush()
end

for operation in arg[1]:gmatch "[^,]+" do
  for dtype in arg[2]:gmatch "[^,]+" do
    for size in arg[3]:gmatch "[^,]+" do
      local rows, cols = assert(tonumber(size:match "^%d+")), assert(tonumber(size:match "%d+$"))
      local count = arg[5] and 2 or math.floor(ELEMENTS / (rows * cols))
      try_groups { operation = operation, dtype = dtype, rows = rows, cols = cols, count = count }
    end
  end
end
