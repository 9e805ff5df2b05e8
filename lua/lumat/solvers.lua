-- Puts the solvers' names in place. Their modules load at the first call.
local core = require "lumat.core"
local lazy = core.internal.lazy

for name, module in pairs { cg = "krylov", bicgstab = "krylov", gmres = "krylov", lasso = "lasso" } do
  local solver = lazy("lumat." .. module, name)
  core.lm[name], core.methods[name], core.sparse_methods[name] = solver, solver, solver
end

core.lm.precond = {}
for _, name in ipairs { "jacobi", "block_jacobi", "ilu0" } do
  core.lm.precond[name] = lazy("lumat.precond", name)
end
