-- Solves Poisson's equation on the unit square, with a strip of the grid on each rank:
-- mpirun -n 4 lumat split_poisson.lua
local lm = require "lumat"
local dist = lm.dist

local usage = [[
usage: split_poisson.lua [n] [u.npy]    a grid of n by n inner points, 200 unless you say; may write the solution
]]

local side, path = ...
if select("#", ...) > 2 or not (side or "1"):match "^[1-9]%d*$" then
  (side == "--help" and io.stdout or io.stderr):write(dist.rank() == 0 and usage or "")
  dist.barrier()
  os.exit(side == "--help" and 0 or 2, true)
end

local n = tonumber(side or "200") --[[@as integer]]
local first, last = dist.share(n)
local strip, h = { first, last }, 1 / (n + 1)

-- A rank builds only the rows of its own strip.
local second_difference = lm.sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { n, n }) / h ^ 2
local identity = lm.sparse.eye(n)
local A = dist.sparse(lm.sparse.kron(second_difference:slice(strip, {}), identity)
  + lm.sparse.kron(identity:slice(strip, {}), second_difference))

-- The source is minus the Laplacian of a known solution, which is 0 on the edge.
local x = lm.range(1, n) * h
local y = x:slice(strip):unsqueeze(2)
local exact = x * (1 - x) * lm.sin(math.pi * y)
local source = math.pi ^ 2 * exact + 2 * lm.sin(math.pi * y)

local sent = dist.stats().sent_bytes
local u, report = lm.cg(A, source:reshape(-1), { precond = lm.precond.jacobi(A), progress = false })
sent = dist.allreduce(dist.stats().sent_bytes - sent, "max")
local distance = A:norm(u - exact:reshape(-1)) / A:norm(exact:reshape(-1))
if path then
  dist.save(path, u:reshape(last - first + 1, n))
end

if dist.rank() == 0 then
  print(("ranks       %d, the first on %s"):format(dist.size(), A.device))
  print(("unknowns    %d"):format(A.shape[1]))
  print(("iterations  %d, to a residual of %.2g"):format(report.iterations, report.residual))
  print(("error       %.3g of the exact solution"):format(distance))
  print(("sent        %.0f bytes an iteration, by the busiest rank"):format(sent / report.iterations))
end
