-- Hermitian matrices that a card gives a block each, or in a short batch more lanes than usual.
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

describe("Hermitian matrices of middle size", function()
  for place, n in ipairs { 33, 34, 47, 48, 12, 13, 16, 24, 17, 20, 31, 25 } do
    local dtype = lu.types[place % 4 + 1]
    it(("are decomposed, however hard: %s, n = %d%s"):format(dtype, n, n == 33 and " #sanitize" or ""), function()
      local A = spectral.hard(dtype, spectral.KIND_COUNT, n, n, true)
      local w = spectral.check_eigh(A, A:array():copy { order = place > 2 and "F" or "C" })
      spectral.assert_values(A, w, lm.eigvalsh(A:array()))
    end)
  end

  for dtype, n in pairs { f32 = 97, f64 = 64, c64 = 65, c128 = 80 } do
    it(("are decomposed one at a time: %s, n = %d"):format(dtype, n), function()
      local A = spectral.hard(dtype, spectral.KIND_COUNT, n, n, true)
      for member = 1, A.count do
        spectral.check_eigh(A:picked(1, function() return member end))
      end
    end)
  end

  it("may fill the shared memory", function()
    spectral.check_eigh(lu.random("f64", 4, 168, 168))
  end)

  it("go to cuSOLVER when one is too large for a block #sanitize #syevd", function()
    spectral.check_eigh(lu.random("c128", 1, 232, 232))
  end)

  it("fail on their own #sanitize", function()
    local A, info = lu.random("f32", 3, 40, 40), lu.new_info { 3 }
    lu.poison(A, 2, 40, 3, 1)
    local w, V = lm.eigh(A:array(), { info = info })
    assert.same({ 0, lu.NOT_FINITE, 0 }, info:totable())
    spectral.assert_eigh(A, w, V, info:totable())
  end)
end)
