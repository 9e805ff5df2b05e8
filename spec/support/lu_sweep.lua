-- The specs of LU at every size up to 66.
local assert = require "luassert"
local busted = require "busted"
local lm = require "lumat"
local lu = require "spec.support.lu"

local function define_size(n)
  local count = n <= 16 and 131 or 37
  for _, dtype in ipairs(lu.types) do
    busted.it(("solves %s systems of order %d"):format(dtype, n), function()
      local A, b = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1)
      lu.assert_solves(A, b, lm.solve(A:array(), b:vectors()))
    end)
  end
  local dtype = lu.sweep_type(n)
  busted.it(("factors %s matrices of order %d"):format(dtype, n), function()
    local A = lu.mixed(dtype, count, n)
    local factors = A:array()
    local pivots, info = lm.lapack.getrf(factors)
    assert.same(lu.no_codes(count), info:totable())
    lu.assert_factors(A, factors, pivots)
  end)
end

return require "spec.support.sweep"(8, 66, define_size)
