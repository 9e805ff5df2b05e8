-- Solves A x = b, for a b whose solution is known, with each preconditioner in turn.
local lm = require "lumat"
local main = dofile(arg[0]:match "^(.-)[^/]*$" .. "support/main.lua")

local usage = [[
usage: sparse_solve.lua        a generated diffusion problem, sized for the device
       sparse_solve.lua A.mtx  a square Matrix Market file
]]

local BLOCK = 32

-- Diffusion on a square grid, in a material whose conductivity varies from node to node.
---@return lumat.Sparse
local function generated_matrix()
  local side = lm.device() == "cpu" and 48 or 192
  local line, eye = lm.sparse.diags(lm.array { -1, 2, -1 }, { -1, 0, 1 }, { side, side }), lm.sparse.eye(side)
  local scale = 4 ^ lm.random({ side * side }, { seed = 1 })
  return lm.broadcast(function(across, down, row, column) return (across + down) * (row * column) end,
    lm.sparse.kron(eye, line), lm.sparse.kron(line, eye), scale:unsqueeze(2), scale)
end

---@param path string
---@return lumat.Sparse
local function loaded_matrix(path)
  local A = lm.sparse((lm.load(path)))
  if A.shape[1] ~= A.shape[2] or A.shape[1] == 0 then
    error(("%s is %d by %d, but must be square and not empty"):format(path, unpack(A.shape)), 0)
  end
  return A.dtype == "i64" and A:astype "f64" or A
end

---@param message any
---@return string
local function without_place(message)
  return (tostring(message):gsub("^.-sparse_solve%.lua:%d+: ", ""))
end

---@type {[1]: string, [2]: fun(A: lumat.Sparse): lumat.Preconditioner?}[]
local preconditioners = {
  { "none", function() end },
  { "jacobi", lm.precond.jacobi },
  { "block_jacobi", function(A) return lm.precond.block_jacobi(A, BLOCK) end },
  { "ilu0", lm.precond.ilu0 },
}

---@param A lumat.Sparse
---@return boolean whether any solve converged
local function compare(A)
  local may_be_definite = not (A - A.H):any() and lm.real(A:diagonal()):gt(0):all()
  local exact = lm.random({ A.shape[1] }, { seed = 2 })
  local b, solved_by = A:matvec(exact), nil
  print(("%d unknowns and %d entries in %s, on %s"):format(A.shape[1], A.nnz, A.dtype, lm.device()))
  print(("%-9s %-13s %10s %10s %10s"):format("method", "precond", "iterations", "residual", "error"))
  for _, method in ipairs { "cg", "gmres", "bicgstab" } do
    local is_needed = method == "cg" and may_be_definite or method ~= "cg" and solved_by ~= "cg"
    for _, choice in ipairs(is_needed and preconditioners or {}) do
      local made, precond = pcall(choice[2], A)
      local outcome = not made and without_place(precond)
      if made then
        local x, report = lm[method](A, b, { precond = precond, check = false })
        solved_by = report.converged and method or solved_by
        outcome = ("%10d %10.2g %10.2g%s"):format(report.iterations, report.residual, (x - exact):norm() / exact:norm(),
          report.reason and "  " .. report.reason or "")
      end
      print(("%-9s %-13s %s"):format(method, choice[1], outcome))
    end
  end
  return solved_by ~= nil
end

main(usage, #arg <= 1, function()
  assert(compare(arg[1] and loaded_matrix(arg[1]) or generated_matrix()), "no method converged")
end)
