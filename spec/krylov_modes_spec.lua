local lm = require "lumat"
local checks = require "spec.support.checks"
local krylov = require "spec.support.krylov"
local system = require "spec.support.system"

for _, name in ipairs(krylov.names) do
  describe(name, function()
    it("does not wait in device mode, and leaves a failure to the next wait", function()
      local A, b = krylov.poisson(6):todense(), lm.random({ 36 }, { seed = 1 })
      local x, report
      assert.equal(0, checks.counted("waits", function() x, report = lm.pointer_mode("device", lm[name], A, b) end))
      assert.same({ true, select(2, lm[name](A, b)).iterations }, { report.converged:item(), report.iterations:item() })
      assert.near(krylov.residual(A, x, b), report.residual:item(), 1e-13)
      lm.pointer_mode("device", lm[name], A, b, { maxiter = 1 })
      checks.raises(lm.sync, name .. ": did not converge in maxiter")
    end)

    it("nests in a recording, whose replays see new values", function()
      local A, b = krylov.poisson(6), lm.zeros { 36 }
      assert.equal(156, A.nnz)
      local solve = lm.record(function() return lm[name](A, b, { precond = lm.precond.jacobi(A), history = true }) end)
      for seed = 1, 2 do
        b:assign(lm.random({ 36 }, { seed = seed }))
        A.values:mul(2, { out = A.values })
        local x, report = solve()
        assert.is_true(krylov.residual(A, x, b) <= 1e-8)
        assert.near(report.residual:item(), report.history[report.iterations:item()], 1e-12)
      end
      b[1] = 0 / 0
      checks.raises(function() solve() lm.sync() end, name .. ": b holds NaN")
      b:fill(0)
      assert.equal(0, solve():norm())
    end)

    it("runs eagerly with an operator or a preconditioner that waits", function()
      local A, b = krylov.poisson(4), lm.random({ 16 }, { seed = 2 })
      local function through_lua(x) return lm.array(x:totable()) end
      local count = krylov.solves(name, A, b).iterations
      assert.equal(count, krylov.solves(name, A, b, { precond = through_lua }).iterations)
      assert.equal(count, krylov.solves(name, A, b, nil, function(x) return through_lua(A:matvec(x)) end).iterations)
    end)

    it("lets a preconditioner set itself up at its first call, and an operator keep its results", function()
      local A, b = krylov.poisson(4), lm.random({ 16 }, { seed = 2 })
      local diagonal
      krylov.solves(name, A, b, { precond = function(r)
        diagonal = diagonal or A:diagonal()
        return lm.array((r / diagonal):totable())
      end })
      local operator = { dot = function(_, x, y) return lm.dot(x, y, { axis = -1 }) end }
      function operator:matvec(x)
        self.last = A:matvec(x)
        return self.last
      end
      assert.is_true(krylov.residual(A, lm.record(function() return lm[name](operator, b) end)(), b) <= 1e-8)
    end)

    it("takes its inner products and its size from an operator", function()
      -- Each element stands for four equal ones, as if three more processes held the same.
      local A, b = krylov.poisson(4), lm.random({ 16 }, { seed = 3 })
      local operator = { shape = { 64, 64 } }
      function operator.matvec(_, x) return A:matvec(x) end
      function operator.dot(_, x, y) return 4 * lm.dot(x, y, { axis = -1 }) end
      assert.equal(krylov.solves(name, A, b).iterations, krylov.solves(name, A, b, nil, operator).iterations)
      -- A process may have no rows, and then hears only of the others' sums.
      function operator.matvec(_, x) return x end
      function operator.dot(_, x, y) return lm.dot(x, y, { axis = -1 }) + 0.5 end
      operator.shape = { 3, 3 }
      local x, report = lm[name](operator, lm.zeros { 0 }, { check = false })
      assert.same({ { 0 }, false }, { x.shape, report.converged })
      assert.is_true(report.iterations > 0 and report.iterations <= 30)
    end)

    it("gives the same result in slices", function()
      local A, b = krylov.poisson(20), lm.ones { 400 }
      local options = { rtol = 1e-11, restart = name == "gmres" and 5 or nil, progress = false }
      local whole = lm[name](A, b, options)
      options.progress = true
      assert.same(whole:totable(), lm[name](A, b, options):totable())
    end)
  end)
end

describe("a long solve", function()
  it("shows its progress, if asked to where there is no terminal, and clears it", function()
    local folder = system.folder()
    finally(function() folder:remove() end)
    local result = folder:lumat("--device", "cpu", "-e", [[
      local lm, clock = require "lumat", 0
      require("lumat.core").internal.now = function() clock = clock + 1 return clock end
      local A, b = lm.diag(lm.range(1, 30)), lm.ones { 30 }
      lm.cg(A, b)
      io.stderr:write "|"
      lm.cg(A, b, { progress = true })]])
    assert.matches("^|\rcg: iteration 8, residual %S+\27%[K.*\r\27%[K$", result.errors)
  end)
end)

describe("lm.assert #sanitize", function()
  it("raises at once in host mode, and at the next wait in device mode", function()
    local no = lm.zeros({}, { dtype = "bool" })
    lm.assert(lm.lnot(no), "never")
    lm.assert(true, "never")
    checks.raises(function() lm.assert(no, "100%s sure") end, "krylov_modes_spec.lua:", ": 100%s sure")
    checks.raises(function() lm.assert(false, "plain") end, "plain")
    lm.pointer_mode("device", function() no:assert(("late "):rep(20)) no:assert "second" end)
    collectgarbage()
    checks.raises(lm.sync, ("late "):rep(20))
    checks.raises(function() lm.assert(lm.ones { 2 }, "x") end, "assert: ", "0-d bool")
  end)
end)
