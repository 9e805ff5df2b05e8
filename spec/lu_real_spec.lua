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

if checks.on_gpu then
  describe("one matrix of order 20,000 #large", function()
    it("is solved", function()
      local n, rows = 20000, 500
      local A, b = lm.random({ n, n }, { seed = 1 }), lm.random({ n }, { seed = 2 })
      local x, right = A:solve(b):totable(), b:totable()
      local residual, a_norm, x_norm = 0, 0, 0
      for first = 1, n, rows do
        local block = lu.read(A:slice { first, first + rows - 1 }, 1, n)
        for i = 1, rows do
          local sum, size = -right[first + i - 1], 0
          for j = 1, n do
            local element = block:get(i, 1, j)
            sum, size = sum + element * x[j], size + math.abs(element)
          end
          residual, a_norm = residual + math.abs(sum), math.max(a_norm, size)
          x_norm = x_norm + math.abs(x[first + i - 1])
        end
      end
      -- LAPACK's own ratio grows with n on random matrices: it is about 3 at 1,000 and 7 at 3,000.
      assert.is_true(residual / (a_norm * x_norm * lu.roundoff "f64" * math.sqrt(n / 1000)) < 30)
    end)
  end)
end
