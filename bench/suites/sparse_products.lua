-- SpMV, SpMM and SpGEMM against cuSPARSE called from C. On the CPU there is no peer, and the large matrices shrink.
local cases = require "sparse_cases"
local harness = require "harness"
local lm = require "lumat"

local TARGET, LIMIT, COLUMNS, TURNS = 0.95, 1e-4, 32, 7

local vendor = harness.on_gpu and harness.vendor [[
  void vendor_product_matrix(int n, int count, const int *rows, int *columns, float *values);
  void vendor_spmv_prepare(int transposed, int repeatable, float *x, float *y);
  void vendor_spmv(void);
  void vendor_spmm_prepare(int transposed, int column_major, int columns, float *b, float *c);
  void vendor_spmm(void);
  int vendor_spgemm(int algorithm);
  void vendor_trim_pool(void);
]]
local pointer = harness.pointer

--- What the vendor's matrix points to.
---@type lumat.Array[]
local lent = {}

---@param case bench.SparseCase
---@return lumat.Sparse
local function matrix_of(case)
  local shrink = (harness.on_gpu or case.n < 2 ^ 20) and 1 or 16
  local S = cases.matrix({ name = case.name, n = case.n / shrink, count = case.count / shrink, skew = case.skew }, 1)
  if vendor then
    local rows, columns, values = S:triplets()
    lent[1], lent[2], lent[3] = (rows - 1):astype "i32", (columns - 1):astype "i32", values
    vendor.vendor_product_matrix(S.shape[1], S.nnz, pointer(lent[1]), pointer(lent[2]), pointer(lent[3]))
  end
  return S
end

--- The largest difference between y and op(S) x summed from the triplets in f64, over the largest element.
---@param S lumat.Sparse
---@param trans string
---@param x lumat.Array
---@param y lumat.Array
---@return number
local function error_of(S, trans, x, y)
  local rows, columns, values = (trans == "T" and S.T or S):triplets()
  local expected = lm.zeros(y.shape)
  lm.scatter_add(expected, rows, values * lm.take(x:astype "f64", columns))
  return (y - expected):norm { ord = math.huge } / expected:norm { ord = math.huge }
end

--- On a small matrix, queues enough calls for the host's share to show.
---@param S lumat.Sparse
---@param ours function
---@param theirs? function
---@return number, number?
local function time(S, ours, theirs)
  if S.nnz >= 2 ^ 20 then
    return harness.device_time(ours), theirs and harness.device_time(theirs)
  end
  return harness.in_turns(TURNS, function(call) return harness.device_time(call, 100) end, ours, theirs)
end

---@param name string
---@param S lumat.Sparse
---@param trans string
local function spmv(name, S, trans)
  local x, y = lm.random({ S.shape[1] }, { dtype = "f32", seed = 7 }), lm.empty({ S.shape[1] }, { dtype = "f32" })
  local row = { case = ("SpMV %s, %s"):format(trans, name), limit = LIMIT }
  local function ours() lm.blas.gemv(trans, 1, S, x, 0, y) end
  ours()
  row.error = error_of(S, trans, x, y)
  if not vendor then
    row.seconds = time(S, ours)
    return harness.report(row)
  end
  for repeatable = 0, trans == "N" and 1 or 0 do
    vendor.vendor_spmv_prepare(trans == "T" and 1 or 0, repeatable, pointer(x), pointer(y))
    row.peer = repeatable == 1 and "cuSPARSE, repeatable" or "cuSPARSE"
    row.seconds, row.peer_seconds = time(S, ours, vendor.vendor_spmv)
    row.target = repeatable == 0 and TARGET or nil
    harness.report(row)
  end
end

---@param name string
---@param S lumat.Sparse
---@param trans string
---@param order "C"|"F"
local function spmm(name, S, trans, order)
  local B = lm.random({ S.shape[1], COLUMNS }, { dtype = "f32", seed = 8, order = order })
  local C = lm.empty(B.shape, { dtype = "f32", order = order })
  local row = { case = ("SpMM %s, order %s, %s"):format(trans, order, name), target = TARGET, limit = LIMIT }
  local function ours() lm.blas.gemm(trans, "N", 1, S, B, 0, C) end
  ours()
  row.error = error_of(S, trans, B:slice({}, COLUMNS), C:slice({}, COLUMNS))
  if vendor then
    vendor.vendor_spmm_prepare(trans == "T" and 1 or 0, order == "F" and 1 or 0, COLUMNS, pointer(B), pointer(C))
    row.peer = "cuSPARSE"
  end
  row.seconds, row.peer_seconds = time(S, ours, vendor and vendor.vendor_spmm or nil)
  harness.report(row)
  B:free()
  C:free()
end

--- The first of cuSPARSE's algorithms, from the fastest to the leanest, that can square the matrix.
---@param count integer of the square's entries
---@return integer
local function first_algorithm(count)
  for algorithm = 1, 3 do
    local theirs = vendor.vendor_spgemm(algorithm)
    if theirs >= 0 then
      assert(theirs == count, "the counts differ")
      return algorithm
    end
  end
  error "cuSPARSE cannot square the matrix"
end

---@param name string
---@param S lumat.Sparse
local function spgemm(name, S)
  local C, x = lm.matmul(S, S) --[[@as lumat.Sparse]], lm.random({ S.shape[1] }, { dtype = "f32", seed = 9 })
  local row = { case = "SpGEMM, " .. name, target = TARGET, limit = LIMIT }
  local count = C.nnz
  row.error = error_of(S, "N", lm.matvec(S, x), lm.matvec(C, x))
  C:free()
  local function ours() lm.matmul(S, S):free() end
  if not vendor then
    row.seconds = harness.wall(ours)
    return harness.report(row)
  end
  local algorithm = first_algorithm(count)
  local function theirs() vendor.vendor_spgemm(algorithm) end
  row.peer = "cuSPARSE ALG" .. algorithm
  if count < 2 ^ 26 then
    row.seconds, row.peer_seconds = harness.in_turns(TURNS, harness.wall, ours, theirs)
  else
    row.seconds, row.peer_seconds = harness.wall(ours), harness.wall(theirs)
  end
  vendor.vendor_trim_pool()
  harness.report(row)
end

harness.heading(("Sparse products of f32, SpMM with %d columns; the error is relative to f64"):format(COLUMNS))
for _, case in ipairs(cases.all) do
  local S = matrix_of(case)
  spmv(case.name, S, "N")
  spmv(case.name, S, "T")
  spmm(case.name, S, "N", "C")
  spmm(case.name, S, "N", "F")
  spmm(case.name, S, "T", "C")
  S:free()
end
for _, case in ipairs(cases.all) do
  spgemm(case.name, matrix_of(case))
end
