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

  it("converges on hard members that a GPU leaves to cuSOLVER", function()
    spectral.check_svd(spectral.hard("c128", spectral.KIND_COUNT, 3700, 33))
  end)

  -- The greatest order of a GPU's own kernel, and the least of cuSOLVER.
  for _, n in ipairs { 1024, 1025 } do
    it("converges on steeply graded rows at order " .. n, function()
      local grades = (lm.range(1, n):astype "f64" * (-108 / n)):exp()
      local A = lm.randn({ n, n }, { seed = n }) * grades:unsqueeze(2)
      local U, s, Vh = A:svd()
      for _, off in ipairs { (U * s):matmul(Vh) - A, U.T:matmul(U) - lm.eye(n), Vh:matmul(Vh.T) - lm.eye(n) } do
        assert.is_true(off:abs():max() < n * 2 ^ -52)
      end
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
