-- Reading a Matrix Market file of 100 MB against SciPy. lumat also assembles the matrix, which mmread does not.
local harness = require "harness"
local lm = require "lumat"

local N, COUNT = 2 ^ 20, 2.95e6

---@param seed integer
---@return lumat.Array
local function places(seed)
  return (lm.floor((lm.random({ COUNT }, { seed = seed }) + 1) / 2 * N) + 1):astype "i32"
end

--- By columns, as the public collections are, so that the entries do not arrive in CSR's order.
local S = lm.sparse.coo(places(1), places(2), lm.random({ COUNT }, { seed = 3 }), { N, N }, { format = "csc" })
local unique = os.tmpname()
local path = unique .. ".mtx"
lm.save(path, S)

local seconds = harness.wall(function()
  local loaded = lm.load(path)
  assert(loaded.nnz == S.nnz)
  loaded:free()
end)
local difference = (lm.load(path, { format = "csc" }).values - S.values):norm { ord = math.huge }
local row = { case = "100 MB to CSR", seconds = seconds, error = difference, limit = 0 }
harness.heading "Reading a .mtx file; the error is the largest difference from what was saved"
harness.report(row)

local scipy = harness.python("mtx_read_scipy", path)
os.remove(path)
os.remove(unique)
for _, peer in ipairs { "mmread", "mmread, tocsr" } do
  row.peer, row.peer_seconds, row.target = "SciPy " .. peer, scipy[peer], peer == "mmread" and 0.5 or nil
  harness.report(row)
end
