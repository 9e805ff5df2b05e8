-- The specs of eigh and svd at every size up to the kernels' limit, and some beyond.
local busted = require "busted"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"
local tuning = require "spec.support.tuning"

local function define_size(n)
  local count = n <= 8 and 131 or n <= 16 and 35 or spectral.KIND_COUNT
  for turn = 0, (n <= 4 or n == 8 or n == 32) and 3 or 0 do
    local dtype = lu.sweep_type(n, turn)
    busted.it(("decomposes Hermitian %s matrices of order %d"):format(dtype, n), function()
      local A = spectral.hard(dtype, count, n, n, true)
      local w = spectral.check_eigh(A)
      if n % 3 == 0 then
        spectral.assert_values(A, w, lm.eigvalsh(A:array()))
      end
    end)
    busted.it(("finds the singular values of %s matrices of order %d"):format(dtype, n), function()
      local A = spectral.hard(dtype, count, n, n)
      local s = spectral.check_svd(A)
      if n % 3 == 2 then
        spectral.assert_values(A, s, lm.svdvals(A:array()))
      end
    end)
  end
end

return require "spec.support.sweep"(4, 36, function(n)
  busted.describe("as in a long batch,", function()
    tuning.as_long_batches()
    define_size(n)
  end)
end)
