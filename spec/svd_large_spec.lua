local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

-- Members with elements of at most 1: steeply graded rows, columns that grow, Hilbert's, rank one, and zero.
local function ill_conditioned(dtype, m, n)
  local i, j = lm.range(1, m):astype("f64"):unsqueeze(2), lm.range(1, n):astype "f64"
  local random = lm.randn({ m, n }, { dtype = dtype, seed = n }) / 6
  local members = {
    random * (i * (-108 / m)):exp(), random * ((j - n) * (28 / n)):exp(), 1 / (i + j - 1), (i * j) / (m * n),
    random * 0,
  }
  for k, member in ipairs(members) do
    members[k] = member:astype(dtype)
  end
  return lm.stack(members)
end

describe("svd #large", function()
  for _, dtype in ipairs { "f32", "f64" } do
    it("converges on hard members of order 256 in " .. dtype, function()
      spectral.check_svd(spectral.hard(dtype, spectral.KIND_COUNT, 256, 256))
    end)
  end

  it("converges on hard members that are long", function()
    spectral.check_svd(spectral.hard("c128", spectral.KIND_COUNT, 3700, 33))
  end)

  -- On an H200, the first four reach a GPU's own kernel, and the rest cuSOLVER.
  for _, shape in ipairs {
    { "f32", 1024, 1024 }, { "f64", 1030, 1024 }, { "c128", 880, 880 }, { "f32", 2048, 2048 },
    { "c128", 930, 920 }, { "f32", 2049, 2049 },
  } do
    local dtype, rows, columns = unpack(shape)
    it(("converges on ill-conditioned members: %s, %dx%d"):format(dtype, rows, columns), function()
      local shrunk = checks.on_gpu and 1 or 4
      local m, n = math.floor(rows / shrunk), math.floor(columns / shrunk)
      local A, eps = ill_conditioned(dtype, m, n), lm.dtype(dtype).eps
      local U, s, Vh = A:svd()
      local identity, scaled = lm.eye(n, { dtype = dtype }), U * s:unsqueeze(2)
      for _, off in ipairs { scaled:matmul(Vh) - A, U.H:matmul(U) - identity, Vh:matmul(Vh.H) - identity } do
        assert.is_true(off:abs():max() < n * eps)
      end
      local largest = s.T[1]:unsqueeze(2)
      assert.is_true(((A:svdvals() - s):abs() - largest * (n * eps)):max() <= 0)
    end)
  end

  -- The singular values of a normal random member fill the range from sqrt(m) - sqrt(n) to sqrt(m) + sqrt(n).
  it("takes a member that is too long for qr", function()
    local m, n = checks.on_gpu and 900000 or 9000, checks.on_gpu and 2048 or 128
    local s = lm.randn({ m, n }, { dtype = "f32", seed = n }):svdvals()
    assert.near(math.sqrt(m) + math.sqrt(n), s:max(), 1)
    assert.near(math.sqrt(m) - math.sqrt(n), s:min(), 1)
  end)

  it("decomposes a long batch within the bound on workspace", function()
    local count, n = checks.on_gpu and 1001 or 11, 113
    local A = lm.randn({ count, n, n }, { seed = n })
    local U, s, Vh
    local peak = checks.peak_bytes(function() U, s, Vh = A:svd() end)
    assert.is_true(peak <= 2 ^ 28 + (U.size + s.size + Vh.size) * 8 + 2 ^ 20)
    assert.is_true(((U * s:unsqueeze(2)):matmul(Vh) - A):abs():max() < 4 * n * 2 ^ -52)
  end)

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
