-- Finds the dominant eigenvalue of a matrix by power iteration. The host never waits inside the loop: every norm and
-- product stays on the device as a 0-d array.
local lm = require "lumat"
local main = dofile(arg[0]:match "^(.-)[^/]*$" .. "support/main.lua")

local usage = [[
usage: power_iteration.lua                 a generated matrix of positive numbers
       power_iteration.lua FILE [steps]    a square matrix from a file; 200 steps unless you say
]]

---@param path? string
---@return lumat.Array
local function chosen_matrix(path)
  if not path then
    return lm.abs(lm.random({ 1000, 1000 }, { seed = 1 }))
  end
  local A = lm.load(path, { dense = true })
  if A.ndim ~= 2 or A.shape[1] ~= A.shape[2] or A.size == 0 then
    error(("%s has shape (%s), but needs a square matrix"):format(path, table.concat(A.shape, ", ")), 0)
  end
  return A:astype(lm.dtype(A.dtype).real == A.dtype and "f64" or "c128")
end

---@param A lumat.Array
---@param steps integer
---@return lumat.Array eigenvalue, lumat.Array residual |A x - eigenvalue x| for a unit x
local function iterate(A, steps)
  local x, y = lm.empty({ #A }, { dtype = A.dtype }), lm.random({ #A }, { dtype = A.dtype, seed = 2 })
  for _ = 1, steps do
    lm.blas.scal(1 / lm.blas.nrm2(y), y)
    x, y = y, x
    lm.blas.gemv("N", 1, A, x, 0, y)
  end
  local eigenvalue = lm.blas.dotc(x, y) --[[@as lumat.Array]]
  return eigenvalue, lm.blas.nrm2(lm.blas.axpy(-eigenvalue, x, y)) --[[@as lumat.Array]]
end

---@param path? string
---@param steps integer
local function report(path, steps)
  local A = chosen_matrix(path)
  local before = lm.stats().waits
  local eigenvalue, residual = lm.pointer_mode("device", iterate, A, steps)
  local waits = lm.stats().waits - before
  local relative = (residual / lm.abs(eigenvalue)):item()
  print(("matrix      %d by %d in %s, on %s"):format(#A, #A, A.dtype, A.device))
  print(("eigenvalue  %s"):format(eigenvalue:item()))
  print(("residual    %.2g of the eigenvalue%s"):format(relative, relative < 1e-6 and "" or ": not converged"))
  print(("waits       %d in %d steps"):format(waits, steps))
end

local path, steps = arg[1], arg[2] or "200"
main(usage, #arg <= 2 and steps:match "^[1-9]%d*$", function() report(path, tonumber(steps) --[[@as integer]]) end)
