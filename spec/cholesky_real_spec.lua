local checks = require "spec.support.checks"
local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"

describe("matrices from applications", function()
  local define = checks.data_path "matrices" and it or pending
  local function load(name)
    return lm.load(checks.data_path("matrices/" .. name .. ".mtx"), { dense = true })
  end

  for _, name in ipairs { "LFAT5", "bcsstk01", "494_bus", "1138_bus" } do
    define("are factored and solved: " .. name .. (name == "1138_bus" and " #large" or ""), function()
      for _, dtype in ipairs { "f64", "f32" } do
        local matrix = load(name):astype(dtype)
        local n, L = #matrix, matrix:cholesky()
        local A, b = lu.read(matrix, n, n), lu.random(dtype, 1, n, 1)
        cholesky.assert_factors(A, L)
        lu.assert_solves(A, b, matrix:solve(b:array { n }, { assume = "spd" }))
        lu.assert_solves(A, b, L:cholesky_solve(b:array { n }))
      end
    end)
  end

  define("are refused if they are indefinite", function()
    checks.raises(function() lm.cholesky(load "tumorAntiAngiogenesis_2") end, "is not positive definite")
  end)
end)
