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

local scipy = harness.python("mtx_read_scipy", path)
local seconds = harness.wall(function()
  local loaded = lm.load(path)
  assert(loaded.nnz == S.nnz)
  loaded:free()
end)
local difference = (lm.load(path, { format = "csc" }).values - S.values):norm { ord = math.huge }
os.remove(path)
os.remove(unique)

harness.heading "Reading a .mtx file; the error is the largest difference from what was saved"
for _, peer in ipairs { "mmread", "mmread, tocsr" } do
  harness.report {
    case = "100 MB to CSR",
    seconds = seconds,
    peer = "SciPy " .. peer,
    peer_seconds = scipy[peer],
    target = peer == "mmread" and 0.5 or nil,
    error = difference,
    limit = 0,
  }
end
