-- Solves a batch of linear systems, and says how fast and how well.
local lm = require "lumat"

local usage = [[
usage: batched_solve.lua                     a generated batch, sized for the device
       batched_solve.lua A.npy B.npy         matrices (..., n, n) and right-hand sides (..., n) or (..., n, k)
       batched_solve.lua M.mtx [block size]  the diagonal blocks of a matrix, 8 by 8 unless you say
]]

---@return lumat.Array A, lumat.Array b
local function generated_batch()
  local count, n = lm.device() == "cpu" and 1e5 or 1e6, 8
  return lm.random({ count, n, n }, { dtype = "f32", seed = 1 }), lm.random({ count, n }, { dtype = "f32", seed = 2 })
end

-- Integers and halves become f64, since a solve takes neither.
---@param A lumat.Array
---@return lumat.Array
local function solvable(A)
  local taken = { f32 = true, f64 = true, c64 = true, c128 = true }
  return taken[A.dtype] and A or A:astype "f64"
end

-- The systems of a block Jacobi step with b = 1. The last block is padded with the identity.
---@param path string
---@param size integer
---@return lumat.Array A, lumat.Array b
local function diagonal_blocks(path, size)
  local M = lm.sparse(lm.load(path))
  local rows, columns = M.shape[1], M.shape[2]
  if rows ~= columns then
    error(("%s is %d by %d, but only a square matrix has diagonal blocks"):format(path, rows, columns), 0)
  end
  local A = solvable(M:diagonal_blocks(math.max(math.min(size, rows), 1)))
  return A, lm.ones({ A.shape[1], A.shape[2] }, { dtype = A.dtype })
end

---@param ... string the command line
---@return lumat.Array? A, lumat.Array? B nothing if the arguments are wrong
local function chosen_batch(...)
  local count, first, second = select("#", ...), ...
  if count == 0 then
    return generated_batch()
  elseif count == 2 and first:lower():match "%.npy$" and second:lower():match "%.npy$" then
    return solvable(lm.load(first)), solvable(lm.load(second))
  elseif count <= 2 and first:lower():gsub("%.gz$", ""):match "%.mtx$" and (second or "8"):match "^[1-9]%d*$" then
    return diagonal_blocks(first, tonumber(second or "8") --[[@as integer]])
  end
end

-- The best time of a few solves, and LAPACK's code for each member.
---@param A lumat.Array
---@param B lumat.Array
---@param X lumat.Array gets the solution
---@param batch integer[]
---@return number seconds, lumat.Array info
local function timed_solve(A, B, X, batch)
  local info = lm.zeros(batch, { dtype = "i32" })
  local best, total, runs = math.huge, 0, 0
  repeat
    local seconds = lm.time(lm.solve, A, B, { out = X, info = info })
    best, total, runs = math.min(best, seconds), total + seconds, runs + 1
  until runs == 10 or total > 0.5
  return best, info
end

-- LAPACK's measure, |b - A x| / (|A| |x| eps) in the 1-norm, at its largest over the members that were solved.
---@param A lumat.Array (..., n, n)
---@param B lumat.Array (..., n, k)
---@param X lumat.Array (..., n, k)
---@param info lumat.Array (...)
---@return number
local function worst_residual(A, B, X, info)
  local function column_norms(M)
    return lm.abs(M):sum { axis = -2, keepdims = true }
  end
  local errors = column_norms(B - lm.matmul(A, X))
  local scaled = errors / column_norms(A):max { axis = -1, keepdims = true } / column_norms(X)
  local counted = lm.land(lm.eq(info, 0):unsqueeze(-1):unsqueeze(-1), lm.ne(errors, 0))
  return lm.where(counted, scaled, 0):max() / lm.dtype(X.dtype).eps --[[@as number]]
end

-- Members are numbered through all the batch axes, the last one fastest.
---@param info lumat.Array
---@return integer count, string[] descriptions of the first few
local function failed_members(info)
  local count, descriptions = 0, {}
  for member, code in ipairs(info:reshape { info.size }:totable()) do
    count = count + (code ~= 0 and 1 or 0)
    if code ~= 0 and count <= 10 then
      local cause = code < 0 and "holds NaN or infinity" or ("is singular: pivot %d is zero"):format(code)
      descriptions[count] = ("member %d %s"):format(member, cause)
    end
  end
  return count, descriptions
end

---@param label string
---@param format string
local function say(label, format, ...)
  print(("%-16s" .. format):format(label, ...))
end

---@param A lumat.Array
---@param B lumat.Array
local function solve_and_report(A, B)
  local X = lm.solve(A, B, { check = false }) -- on a GPU, the first call compiles the kernel
  local vectors = B.ndim == 1 or B.ndim == A.ndim - 1
  local seconds, info = timed_solve(A, B, X, { unpack(X.shape, 1, X.ndim - (vectors and 1 or 2)) })
  if vectors then
    B, X = B:unsqueeze(-1), X:unsqueeze(-1)
  end
  local n, sides = X.shape[X.ndim - 1], X.shape[X.ndim]
  local failures, descriptions = failed_members(info)

  say("device", "%s, %s", lm.device(), lm.info().name)
  say("systems", "%d of %d by %d in %s, with %d right-hand side%s", info.size, n, n, X.dtype, sides,
    sides == 1 and "" or "s")
  say("speed", "%.0f systems a second (%.3f ms)", info.size / seconds, 1e3 * seconds)
  if X.size > 0 and failures < info.size then
    say("worst residual", "%.3g, in units of |A| |x| eps; under 30 is accurate", worst_residual(A, B, X, info))
  end
  say("failed members", "%s", failures == 0 and "none" or failures)
  for _, description in ipairs(descriptions) do
    say("", "%s", description)
  end
  if failures > #descriptions then
    say("", "and %d more", failures - #descriptions)
  end
end

local function main(...)
  local A, B = chosen_batch(...)
  if A and B then
    solve_and_report(A, B)
  elseif ... == "--help" then
    io.stdout:write(usage)
  else
    io.stderr:write(usage)
    os.exit(2, true)
  end
end

-- An error here is about the user's files, so it needs no traceback and no line of this script.
local ok, message = pcall(main, ...)
if not ok then
  io.stderr:write("batched_solve: ", (tostring(message):gsub("^.-batched_solve%.lua:%d+: ", "")), "\n")
  os.exit(1, true)
end
