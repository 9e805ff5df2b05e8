-- A graph's normalised Laplacian and its PageRank. Entry (i, j) of the matrix is a link from i to j.
local lm = require "lumat"
local main = dofile(arg[0]:match "^(.-)[^/]*$" .. "support/main.lua")

local usage = [[
usage: pagerank.lua            a generated graph, sized for the device
       pagerank.lua graph.mtx  a square Matrix Market file; the magnitudes of its entries are the weights
]]

local DAMPING, TOLERANCE, STEPS_PER_CHECK, MOST_STEPS, SHOWN = 0.85, 1e-10, 10, 1000, 5

-- Eight links for each node on average, with targets that crowd towards the first nodes.
---@return lumat.Sparse
local function generated_graph()
  local n = lm.device() == "cpu" and 2e4 or 1e6
  local function nodes(skew, seed)
    return (lm.floor(((lm.random({ 8 * n }, { seed = seed }) + 1) / 2) ^ skew * n) + 1):astype "i32"
  end
  return lm.sparse.coo(nodes(1, 1), nodes(3, 2), lm.ones { 8 * n }, { n, n })
end

---@param path string
---@return lumat.Sparse
local function loaded_graph(path)
  local A = lm.load(path)
  if A.shape[1] ~= A.shape[2] or A.shape[1] == 0 then
    error(("%s is %d by %d, but a graph needs a square matrix that is not empty"):format(path, unpack(A.shape)), 0)
  end
  local links = lm.abs(lm.sparse(A)):astype "f64"
  local total = links:sum()
  if total ~= total or total == math.huge then
    error(path .. " has weights that are not finite", 0)
  end
  return links
end

-- 1 / x, and 0 where x is.
---@param x lumat.Array
---@return lumat.Array
local function inverse(x)
  return lm.broadcast(function(v) return lm.where(lm.gt(v, 0), 1 / v, 0) end, x)
end

-- I - D^(-1/2) W D^(-1/2) for the undirected graph W = A + A^T. An isolated node has a row of zeros.
---@param A lumat.Sparse
---@return lumat.Sparse L, lumat.Array degrees
local function normalised_laplacian(A)
  local W = A + A.T
  local degrees = W:sum { axis = 2 }
  local scale = lm.sqrt(inverse(degrees))
  local L = lm.broadcast(function(identity, w, row_scale, column_scale, degree)
    return identity * lm.sign(degree) - w * row_scale * column_scale
  end, lm.sparse.eye(A.shape[1]), W, scale:unsqueeze(2), scale, degrees)
  return L, degrees
end

-- Power iteration. The rank of nodes with no links, and the share that is not damped, go to all nodes alike.
---@param A lumat.Sparse
---@return lumat.Array ranks, integer steps
local function pagerank(A)
  local n = A.shape[1]
  local inflow = (A * inverse(A:sum { axis = 2 }):unsqueeze(2)).T:tocsr()
  local ranks, previous, steps = lm.full({ n }, 1 / n), nil, 0
  local function step()
    local passed = lm.matvec(inflow, ranks)
    previous = ranks
    ranks = lm.broadcast(function(p, total) return DAMPING * p + (1 - DAMPING * total) / n end, passed, passed:sum())
  end
  repeat
    for _ = 1, STEPS_PER_CHECK do
      lm.pointer_mode("device", step) -- the sum stays on the device, so only the check below waits
    end
    steps = steps + STEPS_PER_CHECK
  until lm.abs(ranks - previous):sum() <= TOLERANCE or steps >= MOST_STEPS
  return ranks, steps
end

---@param label string
---@param format string
local function say(label, format, ...)
  print(("%-12s" .. format):format(label, ...))
end

---@param A lumat.Sparse
local function report(A)
  say("graph", "%d nodes and %d links, on %s", A.shape[1], A.nnz, lm.device())
  local L, degrees = normalised_laplacian(A)
  local null_vector = lm.sqrt(degrees)
  say("Laplacian", "%d entries, trace %.6g", L.nnz, L:diagonal():sum())
  say("", "|L sqrt(d)| = %.2g of |sqrt(d)| = %.4g; it should be 0", L:matvec(null_vector):norm(), null_vector:norm())

  local ranks, steps = pagerank(A)
  say("PageRank", "%d steps; the ranks sum to %.9f", steps, ranks:sum())
  for _ = 1, math.min(SHOWN, A.shape[1]) do
    local node = ranks:argmax()
    say("", "node %-8d %.8f", node, ranks[node])
    ranks[node] = -1
  end
end

main(usage, #arg <= 1, function() report(arg[1] and loaded_graph(arg[1]) or generated_graph()) end)
