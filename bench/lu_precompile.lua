-- Puts the kernels of some LU cases into the cache, with no card, so that lu_cases.precompile can
-- do it on all cores. Each argument is "operation,type,n,columns,order,sizes,tuning".
local ffi = require "ffi"
local lm = require "lumat"
ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

for _, case in ipairs(arg) do
  local name, dtype, n, columns, order, sizes, tuning = case:match "^(.-),(.-),(%d+),(%d+),(.),(%d*),(.*)$"
  local options = { dtype = dtype, order = order }
  local A = lm.random({ 2, tonumber(n), tonumber(n) }, options)
  local B = lm.random({ 2, tonumber(n), tonumber(columns) }, options)
  local sized = { sizes = tonumber(sizes) }
  ffi.C.setenv("LUMAT_LU_TUNING", tuning, 1)
  if name == "lu" or name == "F:solve" then
    lm.lu(A, sized):solve(B)
  elseif name == "inv" then
    lm.inv(A, sized)
  else
    lm.solve(A, B, sized)
  end
end
