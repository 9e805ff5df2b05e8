local lm = require "lumat"
local cases = dofile(arg[0]:match "^(.*/)" .. "cases.lua")
local rank, size, equal = cases.rank, cases.size, cases.equal

local function poisson(rows, columns)
  local function line(n) return lm.sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { n, n }) end
  return lm.sparse.kron(line(rows), lm.sparse.eye(columns)) + lm.sparse.kron(lm.sparse.eye(rows), line(columns))
end

-- Ways to split n rows: evenly, and with none for one of the ranks.
local function ranges(n)
  local list = { { lm.dist.share(n) } }
  for idle = 0, size > 1 and size - 1 or -1 do
    local place, each = rank - (rank > idle and 1 or 0), math.ceil(n / (size - 1))
    list[#list + 1] = rank == idle and { 1, 0 } or { place * each + 1, (place + 1) * each }
  end
  return list
end

local function close(expected, actual, tolerance)
  equal(expected.dtype, actual.dtype)
  equal(#expected, #actual)
  assert(lm.allclose(actual, expected, { rtol = tolerance, atol = tolerance }), ("%s\n%s"):format(expected, actual))
end

local function check_solver(name, whole, range, precondition)
  local b = lm.random({ whole.shape[1] }, { seed = 3, dtype = whole.dtype })
  local A = lm.dist.sparse(whole:slice(range, {}))
  local x, report = lm[name](A, b:slice(range), { rtol = 1e-11, precond = precondition and precondition(A) or nil })
  local all = lm.dist.bcast(lm.dist.gather(x))
  assert(lm.norm(whole:todense():matvec(all) - b) <= 2e-11 * lm.norm(b), name)
  equal(report.iterations, lm.dist.allreduce(report.iterations, "max"))
  if not precondition then
    local alone, lone_report = lm[name](whole, b, { rtol = 1e-11 })
    close(alone, all, 1e-9)
    assert(math.abs(lone_report.iterations - report.iterations) <= 3)
  end
end

local PRECONDITIONERS = {
  false, lm.precond.jacobi, lm.precond.ilu0, function(A) return lm.precond.block_jacobi(A, 4) end,
}

cases.run {
  { "products, inner products and norms are the whole matrix's", function()
    for _, dtype in ipairs { "f32", "c128" } do
      for _, n in ipairs { 0, 1, 2, 41 } do
        local whole = lm.sparse.random({ n, n }, n > 2 and 0.2 or 1, { seed = n, dtype = dtype, format = "csc" })
        local x = lm.random({ n }, { seed = 1, dtype = dtype })
        local y = whole:todense():matvec(x)
        for _, range in ipairs(ranges(n)) do
          local A, part = lm.dist.sparse(whole:slice(range, {})), x:slice(range)
          close(y:slice(range), A:matvec(part), 1e-5)
          close(whole:diagonal():slice(range), A:diagonal(), 0)
          assert(lm.abs(A:dot(part, y:slice(range)) - lm.dot(x, y)) < 1e-4)
          assert(math.abs(A:norm(part) - x:norm()) < 1e-5)
        end
      end
    end
  end },
  { "a norm neither overflows nor underflows", function()
    local A = lm.dist.sparse(cases.share(lm.sparse.eye(9), {}))
    for _, scale in ipairs { 1e-300, 1e-160, 1, 1e160, 1e300 } do
      assert(math.abs(A:norm(cases.share(lm.full({ 9 }, scale))) / scale - 3) < 1e-14)
    end
  end },
  { "the solvers and preconditioners, also where a rank has no rows", function()
    local real = poisson(6, 5)
    local skew = lm.sparse.eye(30, { k = 7 }) * lm.complex(0, 0.1)
    for i, range in ipairs(ranges(30)) do
      for _, precondition in ipairs(PRECONDITIONERS) do
        for _, name in ipairs(i <= 2 and { "cg", "bicgstab", "gmres" } or { "cg" }) do
          check_solver(name, real, range, precondition)
        end
      end
      check_solver("cg", real + skew + skew.H, range)
      check_solver(i % 2 == 0 and "bicgstab" or "gmres", real + skew, range, lm.precond.jacobi)
    end
  end },
  { "an integer matrix, a complex b and device mode", function()
    local whole = poisson(4, 3)
    local b = lm.random({ 12 }, { seed = 1, dtype = "c128" })
    local x = lm.pointer_mode("device", lm.cg, lm.dist.sparse(cases.share(whole:astype "i32", {})), cases.share(b))
    close(cases.share(lm.solve(whole:todense(), b)), x, 1e-6)
  end },
  { "a solve that fails does so on every rank", function()
    local A = lm.dist.sparse(cases.share(poisson(6, 5), {}))
    local b = lm.ones { A.last - A.first + 1 }
    cases.raises(function() lm.cg(A, b, { maxiter = 2 }) end, "did not converge")
    cases.raises(function() lm.cg(A, rank == size - 1 and b / 0 or b) end, "b holds NaN or infinity")
  end },
  { "only the boundary moves, to neighbours", function()
    local neighbours = (rank > 0 and 1 or 0) + (rank < size - 1 and 1 or 0)
    for _, rows in ipairs { 12, 120 } do
      local A = lm.dist.sparse(cases.share(poisson(rows, 10), {}))
      local b = lm.ones { A.last - A.first + 1 }
      equal(neighbours * 10 * 8, cases.counted("sent_bytes", function() A:matvec(b) end))
      equal(neighbours, cases.counted("messages", function() A:matvec(b) end))
      local function growth(counter)
        local function after(maxiter)
          return cases.counted(counter, function() lm.cg(A, b, { maxiter = maxiter, check = false }) end)
        end
        return after(5) - after(4)
      end
      equal(cases.launched and neighbours * 10 * 8 + 2 * 8 or 0, growth "sent_bytes")
      equal(cases.launched and 3 or 0, growth "collectives")
      equal(arg[1] == "nccl" and 3 or arg[1] == "host" and 0 or growth "nccl_calls", growth "nccl_calls")
    end
  end },
}
