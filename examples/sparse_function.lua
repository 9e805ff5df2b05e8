-- One Lua function over three sparse matrices, as one generated pass and as a chain of operators.
local lm = require "lumat"

-- It is zero where all three are, so the result is sparse. It takes numbers and whole matrices alike.
---@param a any
---@param b any
---@param c any
---@return any
local function f(a, b, c)
  return 2 * a + b * lm.tanh(c)
end

local A = lm.sparse(lm.array { { 1, 0, 0 }, { 0, 0, 2 }, { 0, 0, 0 } })
local B = lm.sparse(lm.array { { 3, 0, 0 }, { 0, 4, 0 }, { 5, 0, 0 } }, { format = "csc" })
local C = lm.sparse(lm.array { { 0, 6, 0 }, { 0, 0, 0 }, { 1, 0, 0 } })
print "f(a, b, c) = 2 a + b tanh(c), on a CSR, a CSC and a CSR matrix:"
print(lm.broadcast(f, A, B, C))

local n = lm.device() == "cpu" and 2 ^ 15 or 2 ^ 20
local operands = {}
for seed = 1, 3 do
  operands[seed] = lm.sparse.random({ n, n }, 8 / n, { dtype = "f32", seed = seed })
end
print(("\nThree %d by %d matrices of about %d entries, on %s:"):format(n, n, operands[1].nnz, lm.device()))

-- Prints the best time of a few calls; on a GPU the first one compiles kernels.
---@param name string
---@param compute fun(): lumat.Sparse
---@return lumat.Sparse
local function timed(name, compute)
  local result, best = compute(), math.huge
  for _ = 1, 3 do
    best = math.min(best, (lm.time(compute)))
  end
  print(("%-12s %8.3f ms, %d entries"):format(name, 1e3 * best, result.nnz))
  return result
end

local fused = timed("one pass", function() return lm.broadcast(f, unpack(operands)) end)
local chained = timed("operators", function() return f(unpack(operands)) end)
print(("The largest difference is %.2g."):format(lm.abs(fused - chained):max()))
