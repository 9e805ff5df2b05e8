-- The solver of simulation.cu. It can be changed without compiling anything.
local lm = require "lumat"

local solver = {}

--- Overwrites each cell's rates with the change of its state over one step.
---@param matrices lumat.Array
---@param rates lumat.Array
function solver.step(matrices, rates)
  -- In device mode nothing waits: a singular cell would be reported by the host's lumat_sync.
  lm.pointer_mode("device", lm.solve, matrices, rates, { out = rates })
end

---@return number
function solver.waits()
  return lm.stats().waits
end

package.loaded.solver = solver
