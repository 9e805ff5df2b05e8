local lm = require "lumat"
local checks = require "spec.support.checks"
local krylov = require "spec.support.krylov"

describe("incomplete_lu", function()
  for _, dtype in ipairs { "f32", "f64", "c64", "c128" } do
    it("gives factors whose product is A wherever A stores an entry, in " .. dtype .. " #sanitize", function()
      local n = 150
      local mask = lm.random({ n, n }, { seed = 1 }):gt(0.9)
      mask:at(2):fill(true)
      mask:slice({}, 3):fill(true)
      local dense = lm.random({ n, n }, { dtype = dtype, seed = 2 }) * mask + 40 * lm.eye(n, { dtype = dtype })
      local A = lm.sparse(dense, { format = dtype == "f64" and "csc" or "csr" })
      local F = lm.incomplete_lu(A)
      local L, U = F:tril(-1):todense() + lm.eye(n, { dtype = dtype }), F:triu():todense()
      assert.same({ "csr", dtype, A.nnz }, { F.format, F.dtype, F.nnz })
      assert.is_true(lm.abs((lm.matmul(L, U) - dense) * dense:ne(0)):max() < 500 * lm.dtype(dtype).eps)
      assert.is_true(A:todense():eq(dense):all())
    end)
  end

  it("follows a chain of rows that each need the one before", function()
    local n = 20000
    local pivots = lm.incomplete_lu(lm.sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { n, n })):diagonal()
    assert.is_true(pivots:allclose(1 + 1 / lm.range(1, n), { rtol = 1e-11, atol = 0 }))
  end)

  it("names the first row that fails", function()
    local function fails(rows, ...)
      checks.raises(function() lm.incomplete_lu(lm.sparse(lm.array(rows))) end, "precond_spec.lua:", ...)
    end
    fails({ { 1, 2, 0 }, { 2, 4, 1 }, { 0, 1, 1 } }, "incomplete_lu: row 2 has a zero pivot")
    fails({ { 1, 2 }, { 3, 0 } }, "row 2 has a zero pivot")
    fails({ { 0, 0 }, { 0, 0 } }, "row 1 has a zero pivot")
    fails({ { 1, 0 / 0 }, { 0, 1 } }, "row 1 is not finite")
    fails({ { 1, 2 } }, "must be square")
    assert.same({ 0, 0 }, lm.sparse.eye(0):incomplete_lu().shape)
  end)
end)

describe("a preconditioner", function()
  local makers = {
    jacobi = lm.precond.jacobi,
    block_jacobi = function(A) return lm.precond.block_jacobi(A, 2) end,
    ilu0 = lm.precond.ilu0,
  }
  local expected = { jacobi = { 2, 10 / 3, 3.5 }, block_jacobi = { 0.4, 3.2, 3.5 }, ilu0 = { 1, 2, 3 } }

  for name, make in pairs(makers) do
    it(name .. " inverts its part of A, and does not see later changes", function()
      local dense = lm.array { { 2, 1, 0 }, { 1, 3, 1 }, { 0, 1, 4 } }
      local sparse, r = lm.sparse(dense), lm.array { 4, 10, 14 }
      local made = { make(dense), make(sparse), make(sparse:tocsc()), make(sparse:astype "i32") }
      dense:fill(7)
      sparse.values:fill(7)
      for _, apply in ipairs(made) do
        assert.is_true(apply(r):allclose(lm.array(expected[name]), { rtol = 1e-14, atol = 0 }))
      end
      checks.raises(function() made[1](lm.ones { 1 }) end, "precond." .. name, "shape (3)")
      checks.raises(function() make(lm.ones { 2, 3 }) end, "precond." .. name .. ": A must be a square matrix")
    end)

    it(name .. " saves every solver iterations", function()
      local scale = 3 ^ lm.random({ 81 }, { seed = 1 })
      local A, b = krylov.poisson(9) * scale * scale:unsqueeze(2), lm.ones { 81 }
      for _, solver in ipairs(krylov.names) do
        local plain = krylov.solves(solver, A, b)
        assert.is_true(krylov.solves(solver, A, b, { precond = make(A) }).iterations < plain.iterations)
      end
    end)
  end

  it("names the row or block that it cannot invert, at the next wait in device mode", function()
    local A = lm.sparse(lm.array { { 1, 0, 0 }, { 0, 1, 1 }, { 0, 1, 0 } })
    checks.raises(function() lm.precond.jacobi(A) end, "precond_spec.lua:", "precond.jacobi: ", "zero in row 3")
    checks.raises(function() lm.precond.jacobi(A / 0) end, "NaN or infinity in row 1")
    checks.raises(function() lm.precond.block_jacobi(A, 2) end, "block 2 on the diagonal of A is singular")
    checks.raises(function() lm.precond.block_jacobi(A, 0) end, "n must be a whole number")
    checks.raises(function() lm.precond.ilu0(A, { fill = 1 }) end, "precond.ilu0: has no options")
    checks.raises(function() lm.precond.ilu0(A) end, "precond.ilu0: row 3 has a zero pivot")
    assert.same({ 1, 1, 0 }, lm.precond.block_jacobi(A, 1e6)(lm.ones { 3 }):totable())
    lm.pointer_mode("device", lm.precond.jacobi, A)
    checks.raises(lm.sync, "precond.jacobi: the diagonal of A is zero in a row")
  end)
end)
