local lm = require "lumat"
local checks = require "spec.support.checks"
local replays = require "spec.support.replays"

-- A matrix with a full diagonal, and a function that gives it the latest values of an input.
local function changing(input, n, format)
  local S = lm.sparse(lm.sparse.random({ n, n }, 4 / n, { seed = 3 }):todense() + lm.eye(n), { format = format })
  local values = input(S.nnz)
  local rows, cols = S:triplets()
  local diagonal = lm.eq(rows, cols) * 20
  return function()
    S.values:assign(values + diagonal)
    return S
  end
end

local function products(n, format)
  return function(input)
    local refilled, x, X, alpha = changing(input, n, format), input(n), input(n, 3), input()
    return function()
      local S = refilled()
      return lm.matmul(S, x), lm.matmul(x, S), lm.matmul(S, X), lm.matmul(X.T, S),
        lm.blas.gemv("N", alpha, S, x, 2, x:copy())
    end
  end
end

local function triangles(format, ...)
  local shape = { 30, ... }
  return function(input)
    local refilled, b = changing(input, 30, format), input(unpack(shape))
    return function()
      local S = refilled()
      return lm.solve_triangular(S, b, { lower = true }), lm.solve_triangular(S, b, { trans = "T" })
    end
  end
end

describe("a replay equals the eager run of", function()
  replays.cases(it, {
    ["small CSR products"] = products(12, "csr"),
    ["small CSC products"] = products(12, "csc"),
    ["larger CSR products"] = products(1500, "csr"),
    ["triangular solves of a vector"] = triangles "csr",
    ["triangular solves of a matrix"] = triangles("csc", 3),
    ["sparse broadcasts"] = function(input)
      local refilled, v = changing(input, 10), input(10)
      local T, out = lm.sparse.eye(10), lm.sparse.random({ 10, 10 }, 0.5, { seed = 1 })
      return function()
        local S = refilled()
        return S * v, S + 1, lm.broadcast(function(s, t) return s + 2 * t end, S, T, { out = out })
      end
    end,
    ["sparse parts and reductions"] = function(input)
      local refilled = changing(input, 10)
      return function()
        local S = refilled()
        return S:todense(), S:tocsc(), S:copy(), S:diagonal(), S:diagonal_blocks(4), lm.sum(S, { axis = 1 }),
          lm.max(S, { axis = 2 }), lm.norm(S), S:triplets()
      end
    end,
    ["reassembly"] = function(input)
      local S, slots = lm.sparse.pattern({ 1, 2, 2, 1 }, { 1, 2, 1, 1 }, { 2, 2 })
      local values = input(4)
      return function()
        lm.scatter_add(S.values:fill(0), slots, values)
        return S
      end
    end,
    ["a product with a matrix whose count is not yet known"] = function(input)
      local S, x = lm.sparse.eye(5) + lm.sparse.random({ 5, 5 }, 0.3, { seed = 2 }), input(5)
      return function() return lm.matmul(S, x) end
    end,
  })
end)

describe("inside a recording", function()
  it("new sparse patterns are refused by name", function()
    local S, T, A = lm.sparse.eye(3), lm.sparse.random({ 3, 3 }, 0.5), lm.ones { 3, 3 }
    local index = lm.range(1, 3)
    for _, case in ipairs {
      { "sparse", lm.sparse, A },
      { "coo", lm.sparse.coo, { 1 }, { 1 }, { 1 }, { 2, 2 } },
      { "coo", lm.sparse.coo, index, index, A[1], { 3, 3 } },
      { "csr", lm.sparse.csr, { 1, 2 }, { 1 }, { 1 }, { 1, 2 } },
      { "pattern", lm.sparse.pattern, index, index, { 3, 3 } },
      { "eye", lm.sparse.eye, 3 },
      { "diags", lm.sparse.diags, { 1, 2 }, { 0, 1 }, { 3, 3 } },
      { "random", lm.sparse.random, { 3, 3 }, 0.5 },
      { "kron", lm.sparse.kron, S, T },
      { "matmul", lm.matmul, S, T },
      { "prune", lm.prune, T },
      { "tril", lm.tril, T },
      { "broadcast", lm.broadcast, function(s, t) return s + t end, S, T },
    } do
      checks.raises(function()
        lm.record(function() case[2](unpack(case, 3)) end)
      end, case[1] .. ": ", "new sparse pattern", "inside a recording")
    end
    assert.equal(3, lm.sum(S))
  end)

  it("a sparse matrix that it uses cannot be freed", function()
    local S = lm.sparse.eye(3)
    checks.raises(function()
      lm.record(function()
        lm.sum(S)
        S:free()
      end)
    end, "free: ", "inside a recording")
    assert.equal(3, lm.sum(S))
  end)
end)
