-- Checks of operands and options, for the public functions that are written in Lua.
local core = require "lumat.core"
local lm, internal = core.lm, core.internal

local arguments = {}

---Raises "name: message" at the caller's line.
---@param name string
---@param format string
function arguments.refuse(name, format, ...)
  internal.raise(name .. ": " .. format:format(...))
end

---@param value any
---@return string
function arguments.describe(value)
  if internal.is_freed(value) then
    return "an array that has been freed"
  elseif lm.is_array(value) or lm.is_sparse(value) then
    local kind = lm.is_array(value) and "an array" or "a sparse matrix"
    return ("%s of shape (%s)"):format(kind, table.concat(value.shape, ", "))
  end
  return (value == nil or type(value) == "number") and tostring(value) or "a " .. type(value)
end

---@param value any
---@return boolean
function arguments.is_array(value)
  return lm.is_array(value) and not internal.is_freed(value)
end

---@param value any
---@return boolean
function arguments.is_dense_or_sparse(value)
  return (lm.is_array(value) or lm.is_sparse(value)) and not internal.is_freed(value)
end

---@alias lumat.Rule {[1]: string, [2]: fun(value: any): boolean} what a value must be, and the test

---@param test fun(number: number): boolean
---@return fun(value: any): boolean
local function number_that(test)
  return function(value) return type(value) == "number" and test(value) end
end

---@param name type
---@return fun(value: any): boolean
local function of_type(name)
  return function(value) return type(value) == name end
end

---@type table<string, lumat.Rule>
arguments.rules = {
  flag = { "true or false", of_type "boolean" },
  array = { "an array", arguments.is_array },
  fn = { "a function", of_type "function" },
  text = { "a string", of_type "string" },
  list = { "a table", of_type "table" },
  tolerance = { "a finite number, 0 or more", number_that(function(t) return t >= 0 and t < math.huge end) },
  positive = { "a finite number above 0", number_that(function(t) return t > 0 and t < math.huge end) },
  fraction = { "a number from 0 to 1", number_that(function(t) return t >= 0 and t <= 1 end) },
  count = { "a whole number, 0 or more", number_that(function(n) return n >= 0 and n == math.floor(n) end) },
  size = { "a whole number, 1 or more", number_that(function(n) return n >= 1 and n == math.floor(n) end) },
}

---@param name string the public function
---@param what string the operand or option
---@param value any
---@param rule lumat.Rule
function arguments.expect(name, what, value, rule)
  if not rule[2](value) then
    arguments.refuse(name, "%s must be %s, not %s", what, rule[1], arguments.describe(value))
  end
end

---@param rules table<string, lumat.Rule>
---@return string
local function names_of(rules)
  local names = {}
  for name in pairs(rules) do
    names[#names + 1] = name
  end
  table.sort(names)
  return table.concat(names, ", ")
end

---Checks the options, and that no argument follows them.
---@param name string
---@param rules table<string, lumat.Rule> one for each known option
---@param options any
---@return table options
function arguments.options(name, rules, options, ...)
  if options ~= nil and type(options) ~= "table" then
    arguments.refuse(name, "the options must be a table, not %s", arguments.describe(options))
  elseif (...) ~= nil or options and options[1] ~= nil then
    arguments.refuse(name, "has too many operands; the last argument may be a table of options")
  end
  for key, value in pairs(options or {}) do
    if not rules[key] then
      arguments.refuse(name, "unknown option '%s'; the options are %s", tostring(key), names_of(rules))
    end
    arguments.expect(name, key, value, rules[key])
  end
  return options or {}
end

return arguments
