local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local NONSINGULAR = {
  "formats/array_hermitian",
  "formats/array_symmetric",
  "formats/crlf",
  "formats/upper_case_blank_lines",
  "matrices/1138_bus",
  "matrices/494_bus",
  "matrices/LFAT5",
  "matrices/bcsstk01",
  "matrices/fs_183_1",
  "matrices/olm500",
  "matrices/tumorAntiAngiogenesis_2",
  "matrices/west0067",
  "matrices/west0479",
  "matrices/young1c",
}

describe("matrices from applications", function()
  for _, name in ipairs(NONSINGULAR) do
    local path = checks.data_path(name .. ".mtx")
    local define = path and it or pending
    define("are solved and factored: " .. name, function()
      local loaded = lm.load(path, { dense = true })
      local types = lu.is_complex(loaded.dtype) and { "c128", "c64" } or { "f64", "f32" }
      for _, dtype in ipairs(types) do
        local matrix, n = loaded:astype(dtype), #loaded
        local A, b, F = lu.read(matrix, n, n), lu.random(dtype, 1, n, 1), matrix:lu()
        lu.assert_solves(A, b, matrix:solve(b:array { n }))
        lu.assert_factors(A, F.lu, F.pivots)
      end
    end)
  end
end)
