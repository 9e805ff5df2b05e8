-- The square matrices that the sparse suites time.
local harness = require "harness"
local lm = require "lumat"

---@class bench.SparseCase
---@field name string
---@field n integer rows and columns
---@field count integer triplets, of which a few are duplicates
---@field skew number a row is n * u^skew for a uniform u

local cases = {}

---@type bench.SparseCase[]
cases.all = {
  { name = "1024^2 d=0.1", n = 1024, count = 110480, skew = 1 },
  { name = "2^20 rows x32", n = 2 ^ 20, count = 2 ^ 25, skew = 1 },
  { name = "2^20 rows skewed", n = 2 ^ 20, count = 2 ^ 25, skew = 4 },
}

---@param case bench.SparseCase
---@param skew number
---@param seed integer
---@return lumat.Array
local function places(case, skew, seed)
  local uniform = lm.random({ case.count }, { seed = seed })
  local result = lm.broadcast(function(u)
    return (lm.minimum(lm.floor(((u + 1) / 2) ^ skew * case.n), case.n - 1) + 1):astype "i32"
  end, uniform)
  uniform:free()
  return result
end

--- Triplets in random order, from 1, with values in [0, 1). Each seed gives another matrix.
---@param case bench.SparseCase
---@param seed integer
---@return lumat.Array rows
---@return lumat.Array cols
---@return lumat.Array values
function cases.triplets(case, seed)
  local values = lm.random({ case.count }, { dtype = "f32", seed = 3 * seed + 2 })
  return places(case, case.skew, 3 * seed), places(case, 1, 3 * seed + 1), lm.abs(values, { out = values })
end

--- Those triplets as a CSR matrix whose count is known.
---@param case bench.SparseCase
---@param seed integer
---@return lumat.Sparse
function cases.matrix(case, seed)
  local rows, cols, values = cases.triplets(case, seed)
  local matrix = lm.sparse.coo(rows, cols, values, { case.n, case.n })
  rows:free()
  cols:free()
  values:free()
  return matrix
end

--- A CSR matrix of neighbouring diagonals, whose rows read neighbouring elements of a vector.
---@param n integer rows and columns
---@param diagonals integer
---@return lumat.Sparse
function cases.banded(n, diagonals)
  local values, offsets = {}, {}
  for i = 1, diagonals do
    values[i], offsets[i] = i / diagonals, i - diagonals / 2
  end
  return lm.sparse.diags(values, offsets, { n, n }, { dtype = "f32" })
end

--- The five-point Laplacian on a square grid, in f64.
---@param side integer
---@return lumat.Sparse
function cases.poisson(side)
  local line, eye = lm.sparse.diags(lm.array { -1, 2, -1 }, { -1, 0, 1 }, { side, side }), lm.sparse.eye(side)
  return (lm.sparse.kron(line, eye) + lm.sparse.kron(eye, line)):prune()
end

--- Reports rows again, each against the fastest of its Python peers. The suites call it last, since Python is slow.
---@param script string in bench/peers/, which prints "peer case" and its seconds
---@param rows bench.Row[]
function cases.compare(script, rows)
  local times = harness.python(script)
  for _, row in ipairs(rows) do
    for _, peer in ipairs { "CuPy", "PyTorch", "SciPy" } do
      local seconds = times[peer .. " " .. row.case]
      if seconds and seconds < (row.peer_seconds or math.huge) then
        row.peer, row.peer_seconds = peer, seconds
      end
    end
    if row.peer then
      harness.report(row)
    end
  end
end

return cases
