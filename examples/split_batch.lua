-- Solves a batch of which each rank holds only its share: mpirun -n 4 lumat split_batch.lua
local lm = require "lumat"
local dist = lm.dist

local usage = [[
usage: split_batch.lua                      a generated batch of 50,000 systems
       split_batch.lua A.npy B.npy X.npy    solves A X = B for each member, and writes X
]]

---@param A_path? string
---@param B_path string
---@return lumat.Array A, lumat.Array B
local function own_systems(A_path, B_path)
  if A_path then
    return dist.load(A_path), dist.load(B_path)
  end
  local first, last = dist.share(50000)
  lm.seed(dist.rank()) -- or every rank would draw the same systems
  return lm.make_diagonally_dominant(lm.random { last - first + 1, 8, 8 }), lm.random { last - first + 1, 8 }
end

local A_path, B_path, X_path = ...
if select("#", ...) ~= 0 and select("#", ...) ~= 3 then
  (A_path == "--help" and io.stdout or io.stderr):write(dist.rank() == 0 and usage or "")
  dist.barrier()
  os.exit(A_path == "--help" and 0 or 2, true)
end

local A, B = own_systems(A_path, B_path)
local X = lm.solve(A, B) -- the first call may compile a kernel, so the second is timed
dist.barrier()
local seconds = dist.allreduce(lm.time(lm.solve, A, B), "max")
local residual = lm.abs((B.ndim < A.ndim and A:matvec(X) or A:matmul(X)) - B)
local worst = dist.allreduce(residual.size > 0 and residual:max() or 0, "max")
local counts = dist.gather(lm.array { #A })
if X_path then
  dist.save(X_path, X)
end

if counts then
  print(("ranks           %d, the first on %s"):format(dist.size(), A.device))
  print(("members         %d = %s"):format(counts:sum(), table.concat(counts:totable(), " + ")))
  print(("speed           %.0f members a second"):format(counts:sum() / seconds))
  print(("worst residual  %.2g"):format(worst))
end
