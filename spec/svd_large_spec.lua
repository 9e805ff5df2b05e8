local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

describe("svd #large", function()
  for _, dtype in ipairs { "f32", "f64" } do
    it("converges on hard members of order 256 in " .. dtype, function()
      spectral.check_svd(spectral.hard(dtype, spectral.KIND_COUNT, 256, 256))
    end)
  end

  it("takes a long batch in chunks, within the bound on workspace", function()
    local count, n = checks.on_gpu and 3001 or 31, 113
    local A = lm.diag(lm.range(1, n):astype "f64") * lm.range(1, count):astype("f64"):reshape { count, 1, 1 }
    A:set(count - 1, n, 1, math.huge)
    local info, s = lu.new_info { count }, nil
    local peak = checks.peak_bytes(function() s = A:svdvals { info = info } end)
    assert.is_true(peak <= math.max(A.size * 8, 2 ^ 28) + count * n * 8 + 2 ^ 20)
    local values, codes = lu.read(s, n, 1), info:totable()
    for member = 1, count do
      assert.equal(member == count - 1 and lu.NOT_FINITE or 0, codes[member])
      for i = 1, codes[member] == 0 and n or 0 do
        assert(math.abs(values:get(member, i, 1) - (n + 1 - i) * member) <= 1e-13 * n * member)
      end
    end
  end)
end)
