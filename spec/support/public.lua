-- The public names of the running library, spelt as the annotations' catalogue spells them.
local core = require "lumat.core"

local function add(names, prefix, holder)
  for key, value in pairs(holder) do
    names[#names + 1] = prefix .. "." .. key
    if type(value) == "table" then
      add(names, names[#names], value)
    end
  end
end

return function()
  local names = {}
  add(names, "lm", core.lm)
  add(names, "Array", core.methods)
  add(names, "Array", core.properties)
  add(names, "Sparse", core.sparse_methods)
  add(names, "Sparse", core.sparse_properties)
  add(names, "Factors", debug.getregistry()["lumat.factors"].__index)
  table.sort(names)
  return names
end
