-- Hermitian matrices that a card leaves to cuSOLVER.
local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

describe("large Hermitian matrices", function()
  it("are decomposed in a batch, however hard #large", function()
    local A = spectral.hard("c128", spectral.KIND_COUNT, 257, 257, true)
    spectral.assert_values(A, spectral.check_eigh(A), lm.eigvalsh(A:array()))
  end)

  it("are taken in chunks, within the bound on workspace #large", function()
    local count, n = checks.on_gpu and 130 or 3, 513
    local factors = lm.range(1, count):astype("f64"):reshape { count, 1, 1 }
    local A = lm.diag(lm.range(1, n):astype "f64"):slice({ n, 1, -1 }, { n, 1, -1 }) * factors
    A:set(count - 1, n, 1, math.huge)
    local info, w = lu.new_info { count }, nil
    local peak = checks.peak_bytes(function() w = A:eigvalsh { info = info } end)
    assert.is_true(peak <= math.max(A.size * 8, 2 ^ 28) + count * n * 8 + 2 ^ 20)
    local values, codes = lu.read(w, n, 1), info:totable()
    for member = 1, count do
      assert.equal(member == count - 1 and lu.NOT_FINITE or 0, codes[member])
      for i = 1, codes[member] == 0 and n or 0 do
        assert(math.abs(values:get(member, i, 1) - i * member) <= 1e-13 * n * member)
      end
    end
  end)
end)
