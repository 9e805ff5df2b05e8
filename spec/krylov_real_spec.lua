local lm = require "lumat"
local checks = require "spec.support.checks"
local krylov = require "spec.support.krylov"

describe("Krylov solvers on real matrices:", function()
  if not checks.data_path "matrices" then
    pending "LUMAT_TEST_DATA is not set"
    return
  end

  local function load(name)
    local A = lm.load(checks.data_path("matrices/" .. name .. ".mtx"))
    return A, A:matvec(lm.random({ A.shape[1] }, { seed = 1 }))
  end

  for _, name in ipairs { "494_bus", "1138_bus", "bcsstk01", "LFAT5" } do
    it("cg solves " .. name, function()
      local A, b = load(name)
      local plain = krylov.solves("cg", A, b)
      assert.is_true(krylov.solves("cg", A, b, { precond = lm.precond.jacobi(A) }).iterations < plain.iterations)
      krylov.solves("cg", A, b, { precond = lm.precond.ilu0(A) })
    end)
  end

  it("cg goes on where its own residual has drifted from the true one", function()
    local A = load "1138_bus"
    local report = krylov.solves("cg", A, lm.ones { 1138 }, { rtol = 5e-10, history = true })
    assert.is_true(lm.array(report.history):slice { 1, -2 }:min() <= 5e-10)
  end)

  it("cg refuses an indefinite matrix", function()
    local A, b = load "tumorAntiAngiogenesis_2"
    checks.raises(function() lm.cg(A, b) end, "not positive definite")
  end)

  for _, name in ipairs { "gmres", "bicgstab" } do
    it(name .. " solves olm500 and young1c", function()
      local A, b = load "olm500"
      krylov.solves(name, A, b, { precond = lm.precond.block_jacobi(A, 32) })
      krylov.solves(name, A, lm.range(1, 500), { precond = lm.precond.block_jacobi(A, 32) })
      A, b = load "young1c"
      krylov.solves(name, A, b, { precond = lm.precond.ilu0(A) })
      krylov.solves(name, A, lm.ones { 841 }, { precond = lm.precond.ilu0(A) })
    end)
  end

  it("the preconditioners name a zero on the diagonal", function()
    local A = load "west0067"
    checks.raises(function() lm.precond.jacobi(A) end, "zero in row 1")
    checks.raises(function() lm.precond.ilu0(A) end, "row 1 has a zero pivot")
  end)
end)
