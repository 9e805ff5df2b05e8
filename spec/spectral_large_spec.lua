local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

describe("larger matrices", function()
  for _, dtype in ipairs(lu.types) do
    it("are decomposed in " .. dtype, function()
      local A = spectral.hard(dtype, spectral.KIND_COUNT, 70, 70, true)
      spectral.assert_values(A, spectral.check_eigh(A), lm.eigvalsh(A:array()))
      spectral.check_eigh(lu.random(dtype, 1, 150, 150))
      spectral.check_svd(lu.random(dtype, 1, 150, 130))
    end)
  end
end)

describe("matrices from applications", function()
  local function define(name, title, check)
    local path = checks.data_path(name)
    local add = path and it or pending
    add(title .. name, function()
      local loaded = lm.load(path, name:match "mtx$" and { dense = true } or nil)
      for _, dtype in ipairs(lu.is_complex(loaded.dtype) and { "c128", "c64" } or { "f64", "f32" }) do
        check(lu.read(loaded:astype(dtype), unpack(loaded.shape)))
      end
    end)
  end

  for _, name in ipairs {
    "formats/array_hermitian.mtx", "matrices/LFAT5.mtx", "matrices/bcsstk01.mtx",
    "matrices/tumorAntiAngiogenesis_2.mtx",
  } do
    define(name, "have eigenvectors: ", spectral.check_eigh)
  end

  for _, name in ipairs {
    "formats/array_skew.mtx", "formats/iris_f4_fortran.npy", "formats/young1c_block_c16.npy", "matrices/LFAT5.mtx",
    "matrices/ash219.mtx", "matrices/fs_183_1.mtx", "matrices/lp_afiro.mtx", "matrices/west0067.mtx",
  } do
    define(name, "have singular vectors: ", spectral.check_svd)
  end

  local path = checks.data_path "expected.tsv"
  local add = path and it or pending
  add("have the condition numbers that NumPy found", function()
    local judged = 0
    for line in io.lines(path) do
      local name, rows, condition = line:match "^(matrices/%S+)\t%S+\t(%d+)\t.*\t([%d.]+)$"
      if name and tonumber(rows) <= 500 then
        local s = lm.load(checks.data_path(name), { dense = true }):svdvals():totable()
        assert.near(s[1] / tonumber(condition), s[#s], 1e-13 * s[1])
        judged = judged + 1
      end
    end
    assert.is_true(judged >= 5)
  end)
end)
