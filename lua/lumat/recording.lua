-- lm.record and lm.loop: what is checked on the Lua side of a recording.
local core = require "lumat.core"
local lm, internal = core.lm, core.internal

---Every refusal of something that only a recording forbids has these words.
local REFUSAL = "inside a recording"

---@class lumat.Variable a variable that held an array before the recording
---@field name string
---@field value any
---@field owner function|table the closure of an upvalue, or the environment of a global
---@field index? integer of an upvalue

---@param value any
---@return boolean
local function is_array(value)
  return type(value) == "userdata" and (lm.is_array(value) or lm.is_sparse(value))
end

---Adds the array variables of a function, and of the script's functions that are its upvalues.
---@param fn function
---@param found lumat.Variable[]
---@param seen table<any, boolean>
---@return lumat.Variable[]
local function find_variables(fn, found, seen)
  local environment = getfenv(fn)
  if not seen[environment] then
    seen[environment] = true
    for name, value in next, environment do
      if is_array(value) then
        found[#found + 1] = { name = name, value = value, owner = environment }
      end
    end
  end
  seen[fn] = true
  for index = 1, math.huge do
    local name, value = debug.getupvalue(fn, index)
    if not name then
      break
    elseif is_array(value) then
      found[#found + 1] = { name = name, value = value, owner = fn, index = index }
    elseif type(value) == "function" and not seen[value] then
      find_variables(value, found, seen)
    end
  end
  return found
end

---Puts the arrays back into variables that were rebound, since their new ones hold nothing yet.
---@param variables lumat.Variable[]
---@return string? name of one such variable
local function restore(variables)
  local rebound
  for _, variable in ipairs(variables) do
    local owner, index, name = variable.owner, variable.index, variable.name
    if type(owner) == "table" then
      rebound = not rawequal(rawget(owner, name), variable.value) and name or rebound
      rawset(owner, name, variable.value)
    elseif index and not rawequal(select(2, debug.getupvalue(owner, index)), variable.value) then
      rebound = name
      debug.setupvalue(owner, index, variable.value)
    end
  end
  return rebound
end

---@return {n: integer, [integer]: any}
local function pack(...)
  return { n = select("#", ...), ... }
end

---Runs `fn` for the recording that is open.
---@param name string the public function
---@param fn function
---@return {n: integer, [integer]: any} results after a first `true`
local function run_checked(name, fn)
  local variables = find_variables(fn, {}, {})
  local results = pack(pcall(lm.pointer_mode, "device", fn))
  local rebound, failure = restore(variables), results[2]
  if not results[1] then
    if type(failure) == "string" and failure:find("attempt to yield across", 1, true) then
      internal.raise(("%s: fn cannot yield %s"):format(name, REFUSAL))
    end
    error(failure, 0)
  elseif rebound then
    local advice = "a replay runs no Lua, so change the array in place, with assign, out or lm.blas"
    internal.raise(("%s: the array variable '%s' cannot be rebound %s; %s"):format(name, rebound, REFUSAL, advice))
  end
  return results
end

---@param name string the public function
---@param fn any
local function check_function(name, fn)
  if type(fn) ~= "function" then
    internal.raise(("%s: fn must be a function, not %s"):format(name, fn == nil and "nil" or "a " .. type(fn)))
  end
end

---@param condition any
---@return lumat.Array
local function check_condition(condition)
  local problem
  if type(condition) == "boolean" then
    problem = "a Lua boolean, which is fixed when it is recorded; compare with lm.gt, lm.lt and the like"
  elseif not lm.is_array(condition) then
    problem = condition == nil and "nil" or lm.is_sparse(condition) and "a sparse matrix" or "a " .. type(condition)
  elseif internal.is_freed(condition) then
    problem = "one that has been freed"
  elseif condition.ndim > 0 then
    problem = ("one of shape (%s); lm.any and lm.all reduce a mask"):format(table.concat(condition.shape, ", "))
  end
  if problem then
    internal.raise("loop: fn must return a 0-d array, not " .. problem)
  end
  return condition
end

local recording = {}

---@param fn function
---@return function step
function recording.record(fn, ...)
  check_function("record", fn)
  if select("#", ...) > 0 then
    internal.raise "record: takes only fn; pass it arrays as upvalues"
  end
  local results
  local recorded = internal.record(function()
    results = run_checked("record", fn)
  end)
  return function(...)
    if select("#", ...) > 0 then
      internal.raise "replay: a recording takes no arguments; assign new values to the arrays that it reads"
    end
    internal.replay(recorded)
    return unpack(results, 2, results.n)
  end
end

---The same loop with a wait in each round.
---@param fn function
---@param max number|lumat.Array
---@return number|lumat.Array rounds
---@return boolean|lumat.Array finished
local function loop_eagerly(fn, max)
  local limit = type(max) == "number" and max or lm.item(max --[[@as lumat.Array]])
  local rounds, finished, device = 0, false, nil
  while rounds < limit and not finished do
    local condition = check_condition((lm.pointer_mode("device", fn)))
    rounds, finished, device = rounds + 1, not condition:astype("bool"):item(), condition.device
  end
  if not internal.device_mode() then
    return rounds, finished
  end
  return lm.full({}, rounds, { dtype = "i64", device = device }), lm.full({}, finished, { device = device })
end

---@param fn function
---@param options? lumat.LoopOptions
---@return number|lumat.Array rounds
---@return boolean|lumat.Array finished
function recording.loop(fn, options, ...)
  check_function("loop", fn)
  local max, fallback = internal.loop_options(options, ...)
  local function body()
    return check_condition(run_checked("loop", fn)[2])
  end
  if not fallback or lm.is_recording() then
    return internal.loop(body, max)
  end
  local ok, rounds, finished = pcall(internal.loop, body, max)
  if ok then
    return rounds, finished
  elseif type(rounds) ~= "string" or not rounds:find(REFUSAL, 1, true) then
    error(rounds, 0)
  end
  return loop_eagerly(fn, max)
end

return recording
