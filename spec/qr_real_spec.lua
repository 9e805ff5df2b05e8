local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local qr = require "spec.support.qr"

local define = checks.data_path "" and it or pending

-- NIST's certified values: the intercept, then the file's columns.
local LONGLEY = {
  -3482258.63459582, 15.0618722713733, -0.358191792925910e-1, -2.02022980381683, -1.03322686717359,
  -0.511041056535807e-1, 1829.15146461355,
}

-- A table's columns but the last, after one of ones; and the last.
local function regression(name)
  local data = lm.load(checks.data_path("tables/" .. name .. ".csv"))
  return lm.concat({ lm.ones { #data, 1 }, data:slice({}, { 1, -2 }) }, { axis = 2 }), data:slice({}, -1)
end

describe("matrices from applications", function()
  for _, case in ipairs {
    { "formats/array_general.mtx", "f64" }, { "formats/coord_hermitian.mtx", "c128" },
    { "formats/iris_f4_fortran.npy", "f32" }, { "formats/young1c_block_c16.npy", "c128" },
    { "matrices/LFAT5.mtx", "f32" }, { "matrices/ash219.mtx", "f32" }, { "matrices/bcsstk01.mtx", "f64" },
    { "matrices/fs_183_1.mtx", "f64" }, { "matrices/lp_afiro.mtx", "f64" }, { "matrices/west0067.mtx", "c64" },
    { "matrices/west0479.mtx", "f32" },
  } do
    local name, dtype = unpack(case)
    define("have QR factors: " .. name, function()
      local matrix = lm.load(checks.data_path(name), name:find "mtx$" and { dense = true } or nil):astype(dtype)
      qr.assert_factors(lu.read(matrix, unpack(matrix.shape)), matrix:qr())
    end)
  end

  for _, name in ipairs { "ash219", "lp_afiro" } do
    define("have least-squares solutions: " .. name, function()
      local matrix = lm.load(checks.data_path("matrices/" .. name .. ".mtx"), { dense = true }):astype "f64"
      local b = lu.random("f64", 1, #matrix, 1)
      qr.assert_solves(lu.read(matrix, unpack(matrix.shape)), b, matrix:lstsq(b:array { #matrix }))
    end)
  end

  define("give Longley's certified coefficients to 9 digits, also with rcond", function()
    local X, y = regression "longley"
    for _, options in ipairs { {}, { rcond = 1e-14 } } do
      local coefficients = lm.lstsq(X, y, options):totable()
      for i, certified in ipairs(LONGLEY) do
        assert.near(1, coefficients[i] / certified, 1e-9)
      end
    end
  end)

  define("share a coefficient between repeated columns with rcond", function()
    local X, y = regression "diabetes"
    local single = lm.lstsq(X, y)
    qr.assert_solves(lu.read(X, unpack(X.shape)), lu.read(y, #y, 1), single)
    local repeated = lm.concat({ X, X:slice({}, { 4, 4 }) }, { axis = 2 })
    checks.raises(function() lm.lstsq(repeated, y) end, "rank-deficient")
    local shared = lm.lstsq(repeated, y, { rcond = 1e-12 })
    assert.near(single[4] / 2, shared[4], 1e-9)
    assert.near(single[4] / 2, shared[12], 1e-9)
  end)
end)
