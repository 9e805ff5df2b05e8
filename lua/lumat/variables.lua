-- The variables in which a function may keep arrays: its globals, its upvalues, the fields of the tables among those,
-- and the same for the functions among its upvalues. Those of a function are numbered, as the debug library has them.
local core = require "lumat.core"
local lm, internal = core.lm, core.internal

---@alias lumat.Snapshot table<function|table, table> the values of each owner's variables

local variables = {}

---@param value any
---@return boolean
local function is_array(value)
  return type(value) == "userdata" and (lm.is_array(value) or lm.is_sparse(value))
end

---@param owner function|table
---@return table
local function values_of(owner)
  local values = {}
  if type(owner) == "table" then
    for key, value in next, owner do
      values[key] = value
    end
  else
    for index = 1, debug.getinfo(owner, "u").nups do
      values[index] = select(2, debug.getupvalue(owner, index))
    end
  end
  return values
end

---A list of numbers, or of such lists, may be long.
---@param value any
---@return boolean
local function may_hold_arrays(value)
  local first = type(value) == "table" and value ~= lm and type(rawget(value, 1))
  return first == "nil" or first == "userdata"
end

---@param fn function
---@param snapshot? lumat.Snapshot to add to
---@return lumat.Snapshot
function variables.snapshot(fn, snapshot)
  snapshot = snapshot or {}
  local globals = getfenv(fn)
  snapshot[fn], snapshot[globals] = values_of(fn), snapshot[globals] or values_of(globals)
  for _, value in pairs(snapshot[fn]) do
    if type(value) == "function" and not snapshot[value] then
      variables.snapshot(value, snapshot)
    elseif may_hold_arrays(value) and not snapshot[value] then
      snapshot[value] = values_of(value)
    end
  end
  return snapshot
end

---Puts back the old value of each variable that has changed, if `test` says so.
---@param snapshot lumat.Snapshot
---@param test fun(old: any, new: any, owner: function|table): boolean
---@return string? name of one such variable
local function put_back(snapshot, test)
  local name
  for owner, olds in pairs(snapshot) do
    for key, new in pairs(values_of(owner)) do
      if not rawequal(olds[key], new) and test(olds[key], new, owner) then
        if type(owner) == "table" then
          name = tostring(key)
          rawset(owner, key, olds[key])
        else
          name = debug.setupvalue(owner, key, olds[key])
        end
      end
    end
  end
  return name
end

---Gives variables their arrays back. A field only counts if the open recording uses its array, since tables also
---collect results.
---@param snapshot lumat.Snapshot
---@return string? name of a variable that was rebound
function variables.undo_rebinding(snapshot)
  return put_back(snapshot, function(old, _, owner)
    return is_array(old) and (type(owner) == "function" or not internal.is_freed(old) and internal.is_recorded(old))
  end)
end

---Takes back the arrays that a failed recording left in variables, since they hold nothing.
---@param snapshot lumat.Snapshot
function variables.undo_new_arrays(snapshot)
  put_back(snapshot, function(_, new) return is_array(new) end)
end

return variables
