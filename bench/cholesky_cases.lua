-- Data, operations, errors and the vendor's times for Cholesky factors and triangular solves.
local harness = require "harness"
local lm = require "lumat"
local residual = require("lu_cases").residual

local vendor = harness.vendor [[
  void vendor_potrf_batched(int letter, int n, void *a, int *info, int count);
  void vendor_potrs_batched(int letter, int n, void *a, void *b, int *info, int count);
  void vendor_lower_trsm_batched(int letter, int n, int columns, void *a, void *b, int count);
  int vendor_potrf_workspace(int letter, int n);
  void vendor_potrf(int letter, int n, void *a, void *workspace, int elements, int *info);
  void vendor_potrs(int letter, int n, int columns, void *a, void *b, int *info);
  void vendor_lower_trsv(int letter, int n, void *a, void *b);
]]
local pointer = harness.pointer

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

---@param case bench.FactorisationCase
---@param copies bench.CholeskyData
---@return string, function
local function batched_routine(case, copies)
  local letter, n, count = harness.letters[case.dtype], case.rows, case.count
  local a, b, info = harness.addresses(copies.A), harness.addresses(copies.B), lm.empty({ count }, { dtype = "i32" })
  if case.operation == "solve_triangular" then
    return "cuBLAS trsmBatched", function()
      vendor.vendor_lower_trsm_batched(letter, n, case.columns or 1, pointer(a), pointer(b), count)
    end
  end
  return "cuSOLVER batched", function()
    vendor.vendor_potrf_batched(letter, n, pointer(a), pointer(info), count)
    if case.operation == "spd_solve" then
      vendor.vendor_potrs_batched(letter, n, pointer(a), pointer(b), pointer(info), count)
    end
  end
end

---@param case bench.FactorisationCase
---@param copies bench.CholeskyData
---@return string, function
local function single_routine(case, copies)
  local letter, n, info = harness.letters[case.dtype], case.rows, lm.empty({ 1 }, { dtype = "i32" })
  local workspace = lm.empty({ vendor.vendor_potrf_workspace(letter, n) }, { dtype = case.dtype })
  local a, b = pointer(copies.A), pointer(copies.B)
  if case.operation == "solve_triangular" then
    return "cuBLAS trsv", function() vendor.vendor_lower_trsv(letter, n, a, b) end
  end
  return "cuSOLVER", function()
    vendor.vendor_potrf(letter, n, a, pointer(workspace), workspace.size, pointer(info))
    if case.operation == "spd_solve" then
      vendor.vendor_potrs(letter, n, case.columns or 1, a, b, pointer(info))
    end
  end
end

--- The wall times of the vendor's routines, by name. They overwrite column-major copies, which are
--- restored outside the time.
---@param case bench.FactorisationCase
---@param data bench.CholeskyData
---@return table<string, number>
function cases.vendor_seconds(case, data)
  local copies, seconds = { A = data.A:copy { order = "F" }, B = data.B:copy { order = "F" } }, {}
  local function time(name, routine)
    seconds[name] = harness.wall(routine, function()
      copies.A:assign(data.A)
      copies.B:assign(data.B)
    end)
  end
  if case.count == 1 then
    time(single_routine(case, copies))
  end
  if case.count > 1 or case.rows <= 1024 then
    time(batched_routine(case, copies))
  end
  return seconds
end

return cases
