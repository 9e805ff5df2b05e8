-- Puts in place the functions that are written in Lua. Each module loads at its first call, to keep the start quick.
local core = require "lumat.core"
local lm, methods, sparse_methods = core.lm, core.methods, core.sparse_methods

---@param module string
---@param name string
---@return function
local function lazy(module, name)
  module = "lumat." .. module
  return function(...) return require(module)[name](...) end
end

---@param module string
---@param names string[]
---@param ... table each gets the very same functions
local function place(module, names, ...)
  for _, name in ipairs(names) do
    local fn = lazy(module, name)
    for _, holder in ipairs { ... } do
      holder[name] = fn
    end
  end
end

lm.precond = {}
lm.help, lm.dist.sparse = lazy("help", "show"), lazy("dist_sparse", "new")
place("recording", { "record", "loop" }, lm)
place("chunked", { "chunked" }, lm)
place("pictures", { "plot" }, lm, methods)
place("pictures", { "heatmap", "spy" }, lm, methods, sparse_methods)
place("krylov", { "cg", "bicgstab", "gmres" }, lm, methods, sparse_methods)
place("lasso", { "lasso" }, lm, methods)
place("precond", { "jacobi", "block_jacobi", "ilu0" }, lm.precond)
place("dist", { "barrier", "allreduce", "bcast", "scatter", "gather", "load", "save" }, lm.dist)
