local lm = require "lumat"
local checks = require "spec.support.checks"
local krylov = require "spec.support.krylov"
local poisson, solves = krylov.poisson, krylov.solves

for _, name in ipairs(krylov.names) do
  describe(name, function()
    local flow = name == "cg" and 0 or 0.3

    it("solves with a sparse matrix, a dense one and a function, and leaves its operands alone", function()
      local A, b, x0 = poisson(7, flow), lm.random({ 49 }, { seed = 1 }), lm.ones { 49 }
      local buffer, before = lm.empty { 49 }, b:totable()
      local first = solves(name, A, b, { x0 = x0 })
      for _, form in ipairs { A:tocsc(), A:todense(), function(x) return A:matvec(x, { out = buffer }) end } do
        assert.near(first.iterations, solves(name, A, b, { x0 = x0 }, form).iterations, 1)
      end
      assert.same({ before, 49 }, { b:totable(), x0:sum() })
      assert.is_true(A[name](A, b):allclose(lm.solve(A:todense(), b), { atol = 1e-6 }))
    end)

    it("takes one iteration for the identity, and none for a right x0, a zero b or no unknowns", function()
      local b = lm.array { 1, 2, 3 }
      assert.equal(1, solves(name, lm.eye(3), b, nil, function(x) return x end).iterations)
      assert.equal(0, solves(name, lm.eye(3), b, { x0 = b }).iterations)
      local x, report = lm[name](lm.eye(3), b * 0, { x0 = b, history = true })
      assert.same({ { 0, 0, 0 }, { converged = true, iterations = 0, residual = 0, history = {} } },
        { x:totable(), report })
      assert.same({ 0 }, lm[name](lm.sparse.eye(0), lm.zeros { 0 }).shape)
    end)

    it("does not depend on the scales of A and b", function()
      local A, b = poisson(5, flow), lm.random({ 25 }, { seed = 2 })
      local x = lm[name](A, b)
      for _, scales in ipairs { { 1, 1e200 }, { 1, 1e-200 }, { 1e200, 1 }, { 1e-200, 1 } } do
        local scaled = lm[name](A * scales[1], b * scales[2]) * (scales[1] / scales[2])
        assert.is_true(scaled:allclose(x, { atol = 1e-7 }))
      end
    end)

    it("keeps a history, and stops at maxiter", function()
      local A, b = poisson(9, flow), lm.random({ 81 }, { seed = 3 })
      local report = solves(name, A, b, { history = true })
      assert.equal(report.iterations, #report.history)
      for _, count in ipairs { 0, 1, 7 } do
        local x, stopped = lm[name](A, b, { maxiter = count, check = false })
        assert.same({ false, count }, { stopped.converged, stopped.iterations })
        assert.near(krylov.residual(A, x, b), stopped.residual, 1e-12)
        assert.near(report.history[count] or 1, stopped.residual, 1e-10)
        assert.matches("maxiter", stopped.reason)
      end
      checks.raises(function() lm[name](A, b, { maxiter = 2 }) end, "krylov_spec.lua:", name .. ": did not converge",
        "after 2 iterations")
    end)

    it("needs no more waits or memory for more iterations", function()
      local A, b = poisson(40, flow), lm.random({ 1600 }, { seed = 4 })
      local function cost(count)
        local function solve() lm[name](A, b, { rtol = 0, maxiter = count, check = false, progress = false }) end
        collectgarbage()
        collectgarbage "stop"
        finally(function() collectgarbage "restart" end)
        return { checks.counted("waits", solve), checks.peak_bytes(solve) }
      end
      cost(20)
      local few, many = cost(20), cost(100)
      assert.equal(few[1], many[1])
      assert.is_true(many[2] <= 1.2 * few[2])
    end)
  end)
end

describe("gmres", function()
  it("restarts, and takes no more iterations than unknowns if it need not", function()
    local A, b = lm.random({ 30, 30 }, { seed = 5 }), lm.ones { 30 }
    assert.equal(30, solves("gmres", A, b, { restart = 1000 }).iterations)
    local S, c = poisson(6, 0.3), lm.ones { 36 }
    assert.is_true(solves("gmres", S, c, { restart = 1, maxiter = 1000 }).iterations >
      solves("gmres", S, c, { restart = 7 }).iterations)
    solves("gmres", lm.array { { 0, 1 }, { 1, 0 } }, lm.array { 1, 0 })
  end)
end)
