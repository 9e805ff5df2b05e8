-- A card cuts a short batch differently from a long one, and specs cannot afford long ones at every size.
local busted = require "busted"
local ffi = require "ffi"

ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

local LONG_BATCHES = { LUMAT_CHOLESKY_TUNING = "0", LUMAT_JACOBI_WORDS = "128" }

local tuning = {}

-- In the specs of the calling block, Cholesky and eigenvalue kernels take every batch as they do a long one.
function tuning.as_long_batches()
  for name, value in pairs(LONG_BATCHES) do
    busted.before_each(function() ffi.C.setenv(name, value, 1) end)
    busted.after_each(function() ffi.C.setenv(name, "", 1) end)
  end
end

return tuning
