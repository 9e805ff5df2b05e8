-- How `x.name` is found on arrays and sparse matrices. It is Lua so that the JIT compiles a method's look-up away.
local raise, type = require("lumat.core").internal.raise, type

---@class lumat.Fields
---@field noun string what a message calls the value
---@field methods table<string, function>
---@field properties table<string, function>
---@field instead table<string, string> what to write for names that other libraries have
---@field subscript fun(value: any, key: any): any for a key that is no string

---@param fields lumat.Fields
---@return function __index
return function(fields)
  local methods, properties, subscript = fields.methods, fields.properties, fields.subscript
  return function(value, key)
    local method = methods[key]
    if method then
      return method
    end
    local property = properties[key]
    if property then
      return (property(value))
    end
    if type(key) == "string" then
      local instead = fields.instead[key]
      raise(("%s has no field or method '%s'%s"):format(fields.noun, key:sub(1, 40),
        instead and "; use " .. instead or ""))
    end
    return (subscript(value, key))
  end
end
