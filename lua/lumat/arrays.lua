-- The metamethods of arrays that are written in Lua.
local core = require "lumat.core"

core.array_meta.__index = require "lumat.fields" {
  noun = "an array",
  methods = core.methods,
  properties = core.properties,
  subscript = core.internal.subscript,
  instead = {
    transpose = "A.T or A:permute", t = "A.T", flatten = "A:reshape(-1)", ravel = "A:reshape(-1)", clone = "A:copy()",
    tolist = "A:totable()", numel = "A.size", cpu = 'A:to "cpu"', cuda = 'A:to "cuda"', clamp = "A:clip",
  },
}

---@param array lumat.Array
---@return string
function core.array_meta.__tostring(array)
  local printing = require "lumat.printing"
  return printing.hand_over(printing.describe(array))
end
