-- Completes a global name, a field or a method. It runs none of the user's code and never waits.
local core = require "lumat.core"
local lm = core.lm

local KEYWORDS = "and break do else elseif end false for function if in local nil not or repeat return then true "
  .. "until while"

---The tables in which a value's fields are looked up.
---@param value any
---@param methods_only boolean
---@return table[]
local function holders_of(value, methods_only)
  if lm.is_array(value) then
    return { methods_only and core.methods or core.properties }
  elseif lm.is_sparse(value) then
    return { methods_only and core.sparse_methods or core.sparse_properties }
  end
  local holders, meta = { type(value) == "table" and value or nil }, debug.getmetatable(value)
  while meta and type(rawget(meta, "__index")) == "table" and #holders < 8 do
    holders[#holders + 1] = meta.__index
    meta = debug.getmetatable(meta.__index)
  end
  return holders
end

---@param path string such as "lm.blas", or empty for the globals
---@return any
local function value_at(path)
  local value = _G ---@type any
  for name in path:gmatch "[^.]+" do
    value = name == "T" and (lm.is_array(value) or lm.is_sparse(value)) and value
      or type(value) == "table" and rawget(value, name)
  end
  return value
end

---@param path string
---@param mark string what follows the path: a dot, a colon or nothing
---@param start string
---@return string[] names sorted
local function names_of(path, mark, start)
  local found, names = {}, {}
  for _, holder in ipairs(holders_of(value_at(path), mark == ":")) do
    for name, field in next, holder do
      found[name] = mark ~= ":" or type(field) == "function" or nil
    end
  end
  for keyword in (mark == "" and KEYWORDS or ""):gmatch "%a+" do
    found[keyword] = true
  end
  for name in pairs(found) do
    if type(name) == "string" and name:find "^%a[%w_]*$" and name:sub(1, #start) == start then
      names[#names + 1] = name
    end
  end
  table.sort(names)
  return names
end

---@param names string[]
---@param columns integer
---@return string
local function in_columns(names, columns)
  local width, lines = 0, {}
  for _, name in ipairs(names) do
    width = math.max(width, #name + 2)
  end
  local rows = math.ceil(#names / math.max(1, math.floor(columns / width)))
  for i, name in ipairs(names) do
    local row = (i - 1) % rows + 1
    lines[row] = (lines[row] or "") .. name .. (i + rows <= #names and (" "):rep(width - #name) or "")
  end
  return table.concat(lines, "\n")
end

---@param text string the line up to the cursor
---@param columns integer of the terminal
---@return string? insertion
---@return string? choices if the names have nothing more in common
return function(text, columns)
  if text:find "^%s*$" then
    return "  "
  end
  local word = text:match("[%w_.:]*$"):gsub("^.*%.%.", "")
  local path, mark, start = word:match "^(.*)([.:])(.*)$"
  if not path then
    path, mark, start = "", "", word
  elseif path == "" then
    return nil
  end
  local names = names_of(path, mark, start)
  local first, last, shared = names[1], names[#names], #start
  while first and shared < #first and first:byte(shared + 1) == last:byte(shared + 1) do
    shared = shared + 1
  end
  if shared > #start then
    return first:sub(#start + 1, shared)
  end
  return nil, #names > 1 and in_columns(names, columns) or nil
end
