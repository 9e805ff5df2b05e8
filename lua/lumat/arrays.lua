-- The metamethods of arrays that are written in Lua, where the JIT compiles a method's look-up away.
local core = require "lumat.core"
local methods, properties, internal = core.methods, core.properties, core.internal
local subscript, type = internal.subscript, type

---@param array lumat.Array
---@param key any
---@return any
function core.array_meta.__index(array, key)
  local method = methods[key]
  if method then
    return method
  end
  local property = properties[key]
  if property then
    return (property(array))
  end
  if type(key) == "string" then
    internal.raise(("an array has no field or method '%s'"):format(key:sub(1, 40)))
  end
  return (subscript(array, key))
end

---@param array lumat.Array
---@return string
function core.array_meta.__tostring(array)
  return require("lumat.printing").describe(array)
end
