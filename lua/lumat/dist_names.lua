-- Puts the collectives' names into lm.dist. Their modules load at the first call.
local core = require "lumat.core"

for _, name in ipairs { "barrier", "allreduce", "bcast", "scatter", "gather", "load", "save" } do
  core.lm.dist[name] = core.internal.lazy("lumat.dist", name)
end
core.lm.dist.sparse = core.internal.lazy("lumat.dist_sparse", "new")
