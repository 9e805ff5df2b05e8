-- Data, operations and errors for the Cholesky suite and its tuning script.
local lm = require "lumat"
local residual = require("lu_cases").residual

local cases = {}

---@class bench.CholeskyData
---@field A lumat.Array positive definite
---@field B lumat.Array

---@param case bench.FactorisationCase
---@return bench.CholeskyData
function cases.data(case)
  local n, options = case.rows, { dtype = case.dtype }
  local random = lm.random({ case.count, n, n }, options)
  local A = lm.broadcast(function(a, mirrored, diagonal)
    return a + lm.conj(mirrored) + 3 * n * diagonal
  end, random, random.T, lm.eye(n, options))
  random:free()
  return { A = A, B = lm.random({ case.count, n, case.columns or 1 }, options) }
end

--- Each takes the data and the value of `check`.
---@type table<string, fun(data: bench.CholeskyData, check: boolean): lumat.Array>
cases.operations = {
  cholesky = function(data, check)
    return lm.cholesky(data.A, { check = check })
  end,
  spd_solve = function(data, check)
    return lm.solve(data.A, data.B, { assume = "spd", check = check })
  end,
  solve_triangular = function(data, check)
    return lm.solve_triangular(data.A, data.B, { lower = true, check = check })
  end,
  solve_upper = function(data, check)
    return lm.solve_triangular(data.A, data.B, { check = check })
  end,
}

--- The bytes of the operands and the result, with both triangles counted.
---@param case bench.FactorisationCase
---@return number
function cases.bytes(case)
  local n = case.rows
  local rest = case.operation == "cholesky" and n or 2 * (case.columns or 1)
  return case.count * n * (n + rest) * lm.dtype(case.dtype).size
end

--- The largest scaled residual of the last members.
---@param case bench.FactorisationCase
---@param data bench.CholeskyData
---@return number
function cases.error(case, data)
  local tail = { -math.min(case.count, 1001), -1 }
  local A, B = data.A:slice(tail), data.B:slice(tail)
  local X = cases.operations[case.operation](data, true):slice(tail)
  if case.operation == "cholesky" then
    local Y = (lm.conj(X) * B):sum { axis = 2 }
    return residual(A, B, (X * Y:unsqueeze(2)):sum { axis = 3, keepdims = true })
  end
  local part = ({ solve_triangular = lm.tril, solve_upper = lm.triu })[case.operation]
  return residual(part and part(A) or A, X, B)
end

return cases
