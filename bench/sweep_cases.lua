-- The operations of the suite `sweep`: their data, lumat's default call, the vendor's times and a check.
local cholesky = require "cholesky_cases"
local lm = require "lumat"
local lu = require "lu_cases"
local matmul = require "matmul_cases"
local qr = require "qr_cases"
local spectral = require "spectral_cases"
local norms = lu.norms

---@class bench.SweepOperation
---@field name string
---@field sizes integer[]
---@field most_work? number of count times n^3, where the vendor's routine is slow
---@field most_count? fun(n: integer): number
---@field tall? boolean members have 2 n rows
---@field data fun(case: bench.FactorisationCase): lumat.Array, lumat.Array
---@field ours fun(A: lumat.Array, B: lumat.Array): any
---@field peers fun(case: bench.FactorisationCase, A: lumat.Array, B: lumat.Array): table<string, number>
---@field results? fun(result: any, B: lumat.Array): lumat.Array[] what `error` takes, if not the result itself
---@field error fun(A: lumat.Array, B: lumat.Array, ...: lumat.Array): number which LAPACK would hold to 30

--- Both sides of the thresholds that most families have, and of these others.
---@param ... integer
---@return integer[]
local function sizes_with(...)
  local sizes = { 1, 2, 3, 4, 8, 16, 32, 33, 64, 65, 96, 97, 128, 129, 192, 256, ... }
  table.sort(sizes)
  return sizes
end

local EVERY_SIZE = {}
for n = 1, 256 do
  EVERY_SIZE[n] = n
end

--- The largest of the members' differences, over their sizes and n eps.
---@param differences lumat.Array
---@param sizes lumat.Array|number
---@return number
local function relative(differences, sizes)
  return (norms(differences) / sizes):max() / (differences.shape[2] * lm.dtype(differences.dtype).eps)
end

---@param A lumat.Array
---@return lumat.Array
local function identity_like(A)
  return lm.eye(A.shape[3], { dtype = A.dtype, device = A.device })
end

--- Rounding makes some random matrices singular, so these are rows of a dominant matrix in reverse,
--- which still need pivoting.
local function regular_data(case)
  local A, B = qr.generate(case)
  local shifts = lm.eye(case.cols, { dtype = case.dtype }):slice { -1, 1, -1 }
  local square = A:slice({}, { 1, case.cols })
  square:assign(square + shifts * (case.cols + 1))
  return A, B
end

local function definite_data(case)
  local data = cholesky.data(case)
  return data.A, data.B
end

local function spectral_data(case)
  local A = spectral.matrices(case)
  return A, A
end

local function lu_peers(case, A, B)
  local name, seconds = lu.peer(case.operation, { A = A, B = B })
  return { [name] = seconds }
end

local function cholesky_peers(case, A, B)
  return cholesky.vendor_seconds(case, { A = A, B = B })
end

local function solution_error(A, B, X)
  return lu.residual(A, X, B)
end

local function as_listed(results)
  return results
end

local SPD, LOWER = { assume = "spd" }, { lower = true }

---@type bench.SweepOperation[]
return {
  {
    name = "solve", sizes = EVERY_SIZE, data = regular_data, ours = lm.solve, peers = lu_peers, error = solution_error,
  },
  {
    name = "lu", sizes = sizes_with(111, 112, 193), data = regular_data, peers = lu_peers, error = solution_error,
    ours = function(A) return lm.lu(A) end,
    results = function(F, B) return { F:solve(B) } end,
  },
  {
    name = "inv", sizes = sizes_with(), most_work = 3e10, peers = lu_peers, error = solution_error,
    data = function(case)
      local A = regular_data(case)
      return A, identity_like(A):expand(A.shape)
    end,
    ours = function(A) return lm.inv(A) end,
  },
  {
    name = "cholesky", sizes = sizes_with(48), data = definite_data, peers = cholesky_peers,
    ours = function(A) return lm.cholesky(A) end,
    error = function(A, _, L) return relative(L:matmul(L.H) - A, norms(A)) end,
  },
  {
    name = "spd_solve", sizes = sizes_with(48), data = definite_data, peers = cholesky_peers, error = solution_error,
    ours = function(A, B) return lm.solve(A, B, SPD) end,
  },
  {
    name = "solve_triangular", sizes = sizes_with(48), data = definite_data, peers = cholesky_peers,
    ours = function(A, B) return lm.solve_triangular(A, B, LOWER) end,
    error = function(A, B, X) return lu.residual(lm.tril(A), X, B) end,
  },
  {
    name = "qr", sizes = sizes_with(), most_work = 3e9, data = regular_data, peers = qr.vendors, results = as_listed,
    ours = function(A) return { lm.qr(A) } end,
    error = function(A, _, Q, R)
      return relative(Q:matmul(R) - A, norms(A)) + relative(Q.H:matmul(Q) - identity_like(Q), 1)
    end,
  },
  {
    name = "lstsq", sizes = sizes_with(), most_work = 2e9, tall = true, data = regular_data, peers = qr.vendors,
    ours = lm.lstsq,
    error = function(A, B, X)
      return relative(A.H:matmul(A:matmul(X) - B), norms(A) * (norms(A) * norms(X) + norms(B)))
    end,
  },
  {
    name = "eigh", sizes = sizes_with(48), most_work = 3e9, data = spectral_data, peers = spectral.vendor_seconds,
    ours = function(A) return { lm.eigh(A) } end,
    results = as_listed,
    error = function(A, _, w, V) return spectral.worst_ratio(A, V, w, V.H) end,
  },
  {
    name = "svd", sizes = sizes_with(48), data = spectral_data, peers = spectral.vendor_seconds,
    most_count = function(n) return n <= 32 and 1e4 or n <= 64 and 100 or 10 end,
    ours = function(A) return { lm.svd(A) } end,
    results = as_listed,
    error = function(A, _, U, s, Vh) return spectral.worst_ratio(A, U, s, Vh) end,
  },
  {
    name = "matmul", sizes = sizes_with(48), ours = lm.matmul,
    data = function(case) return qr.generate(case), (qr.generate(case)) end,
    peers = function(_, A, B) return { cuBLAS = matmul.vendor_seconds(A, B) } end,
    error = function(A, B, C) return relative(A:matmul(B) - C, norms(A) * norms(B)) end,
  },
}
