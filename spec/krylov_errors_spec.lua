local lm = require "lumat"
local checks = require "spec.support.checks"
local krylov = require "spec.support.krylov"

local function fails(name, A, b, options, ...)
  checks.raises(function() lm[name](A, b, options) end, "krylov_errors_spec.lua:", name .. ": ", ...)
end

describe("a Krylov solver that fails", function()
  it("says that the matrix or the preconditioner of cg is indefinite, and keeps x finite", function()
    local A, b = lm.array { { 1, 0 }, { 0, -1 } }, lm.ones { 2 }
    fails("cg", A, b, nil, "not positive definite")
    fails("cg", lm.zeros { 2, 2 }, b, nil, "not positive definite")
    fails("cg", lm.eye(2), b, { precond = function(r) return r * A:diagonal() end }, "not positive definite")
    local x, report = lm.cg(A, b, { check = false })
    assert.same({ { 0, 0 }, false }, { x:totable(), report.converged })
  end)

  it("names a breakdown", function()
    fails("bicgstab", lm.array { { 0, 1 }, { -1, 0 } }, lm.array { 1, 0 }, nil, "breakdown")
    fails("gmres", lm.array { { 1, 0 }, { 0, 0 } }, lm.ones { 2 }, nil, "breakdown", "singular")
    fails("gmres", lm.zeros { 2, 2 }, lm.ones { 2 }, nil, "singular")
  end)

  for _, name in ipairs(krylov.names) do
    it("names NaN and infinity in the input of " .. name, function()
      local A, b, endless = lm.eye(2), lm.ones { 2 }, { maxiter = math.huge }
      for _, bad in ipairs { 0 / 0, 1 / 0 } do
        local vector = lm.array { 1, bad }
        fails(name, A, vector, endless, "b holds NaN or infinity")
        fails(name, lm.diag(vector), b, endless, "A, x0 or precond gave NaN")
        fails(name, A, b, { x0 = vector }, "A, x0 or precond gave NaN")
        fails(name, A, b, { precond = function(r) return r * vector end, maxiter = math.huge }, "NaN")
      end
    end)

    it("gives up on an rtol that rounding keeps " .. name .. " from", function()
      local A, b = krylov.poisson(6), lm.random({ 36 }, { seed = 1 })
      fails(name, A, b, { rtol = 1e-20, maxiter = 1e5 }, "rounding")
      local x, report = lm[name](A, b, { rtol = 0, maxiter = 1e5, check = false })
      assert.is_true(report.iterations < 1e4, report.reason)
      assert.is_true(report.residual < 1e-14 and krylov.residual(A, x, b) < 1e-14)
    end)
  end

  it("gives up when the restarts of gmres gain nothing", function()
    local shift, b = lm.sparse.diags({ 1, 1 }, { -1, 7 }, { 8, 8 }), lm.eye(8):at(1)
    fails("gmres", shift, b, { restart = 4, maxiter = 1e5 }, "stopped falling", "raise restart", "after 24 iterations")
    assert.equal(8, krylov.solves("gmres", shift, b, { restart = 8 }).iterations)
  end)

  it("names an operand that has been freed", function()
    local A, b, freed, sparse = lm.eye(2), lm.ones { 2 }, lm.ones { 2 }, lm.sparse.eye(2)
    freed:free()
    sparse:free()
    fails("cg", sparse, b, nil, "A must be", "freed")
    fails("cg", A, freed, nil, "b must be", "freed")
    fails("cg", A, b, { x0 = freed }, "x0 must be", "freed")
    fails("cg", function() return freed end, b, nil, "A must return", "freed")
    fails("lasso", A, freed, { alpha = 1 }, "y must be", "freed")
    checks.raises(function() lm.precond.ilu0(sparse) end, "precond.ilu0: A must be", "freed")
  end)

  it("names a wrong operand or option", function()
    local A, b = lm.eye(2), lm.ones { 2 }
    fails("cg", "A", b, nil, "A must be a matrix")
    fails("cg", lm.ones { 2, 3 }, b, nil, "square", "(2, 3)")
    fails("cg", A, { 1, 2 }, nil, "b must be a vector")
    fails("cg", A, lm.ones { 3 }, nil, "b has shape (3), but A (2, 2) needs (2)")
    fails("cg", A, b, { x0 = lm.ones { 3 } }, "x0")
    fails("cg", A, b, { restart = 5 }, "unknown option 'restart'; the options are check, history, maxiter")
    fails("gmres", A, b, { restarts = 5 }, "unknown option", "progress, restart, rtol")
    fails("gmres", A, b, { restart = 0 }, "restart must be")
    fails("cg", A, b, { rtol = 0 / 0 }, "rtol must be")
    fails("cg", A, b, { maxiter = 1.5 }, "maxiter must be")
    fails("cg", A, b, { precond = A }, "precond must be a function")
    fails("cg", A, b, 1e-6, "options must be a table")
    fails("cg", function() end, b, nil, "A must return a vector of shape (2)")
    fails("cg", function(x) return x * lm.complex(0, 1) end, b, nil, "b must be complex")
    fails("cg", A, b, { precond = function() return A end }, "precond must return a vector")
    checks.raises(function() lm.cg(A, b, { precond = function() error "mine" end }) end, "mine")
  end)
end)
