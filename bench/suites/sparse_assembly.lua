-- Assembly, conversion and row sums of sparse matrices, against CuPy on a GPU. The CPU runs a sixteenth of each
-- large case, with no peer.
local cases = require "sparse_cases"
local harness = require "harness"
local lm = require "lumat"

local reported = {}

--- A sum that changes when a value moves to another place.
---@param rows lumat.Array
---@param cols lumat.Array
---@param values lumat.Array
---@return number
local function checksum(rows, cols, values)
  return lm.broadcast(function(row, col, value)
    return (row % 101 - 50):astype "f64" * (col % 103 - 51) * value
  end, rows, cols, values):sum()
end

--- How far the matrix is from that sum, and infinity unless its entries are sorted and distinct.
---@param matrix lumat.Sparse
---@param expected number
---@return number
local function error_of(matrix, expected)
  local rows, cols, values = matrix:triplets()
  local keys = lm.broadcast(function(line, index)
    return line:astype "i64" * 2 ^ 31 + index
  end, unpack(matrix.format == "csr" and { rows, cols } or { cols, rows }))
  local sorted = keys:slice({ 2, -1 }):gt(keys:slice { 1, -2 }):all()
  return sorted and math.abs(checksum(rows, cols, values) - expected) / math.sqrt(matrix.nnz) or math.huge
end

---@param case bench.SparseCase
local function measure(case)
  local function report(work, seconds, error, target)
    local row = { case = work .. ", " .. case.name, seconds = seconds, error = error, limit = 1e-3, target = target }
    harness.report(row)
    table.insert(reported, row)
  end
  local rows, cols, values = cases.triplets(case, 1)
  local shape, expected = { case.n, case.n }, checksum(rows, cols, values)
  local S = lm.sparse.coo(rows, cols, values, shape)
  local function assemble()
    S:free()
    S = lm.sparse.coo(rows, cols, values, shape)
  end
  local function convert()
    S:tocsc():free()
  end
  report("triplets", harness.wall(assemble), error_of(S, expected), 1)
  report("first tocsc", harness.wall(convert, assemble), error_of(S:tocsc(), expected), 1)
  report("later tocsc", harness.wall(convert), error_of(S:tocsc(), expected))

  local sums = lm.zeros { case.n }:scatter_add(rows, values)
  local difference = (S:sum { axis = 2 } - sums):norm() / sums:norm()
  report("row sums", harness.wall(function() return S:sum { axis = 2 } end), difference)

  local P, slots = lm.sparse.pattern(rows, cols, shape, { dtype = "f32" })
  report("reassembly", harness.wall(function() P.values:fill(0):scatter_add(slots, values) end), error_of(P, expected))
end

harness.heading "Sparse assembly, f32; the error is that of a sum over the entries, weighted by their places"
for _, case in ipairs(cases.all) do
  if harness.on_gpu or case.n < 2 ^ 20 then
    measure(case)
  else
    measure { name = case.name:gsub("2^20", "2^16"), n = case.n / 16, count = case.count / 16, skew = case.skew }
  end
end
if harness.on_gpu then
  cases.compare("sparse_assembly", reported)
end
