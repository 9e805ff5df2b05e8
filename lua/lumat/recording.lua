-- lm.record and lm.loop: what is checked on the Lua side of a recording.
local core = require "lumat.core"
local lm, internal = core.lm, core.internal
local variables = require "lumat.variables"

---Every refusal of something that only a recording forbids has these words.
local REFUSAL = "inside a recording"

---@return {n: integer, [integer]: any}
local function pack(...)
  return { n = select("#", ...), ... }
end

---Runs `fn` for the recording that is open.
---@param name string the public function
---@param fn function
---@param before lumat.Snapshot of its variables
---@return {n: integer, [integer]: any} results after a first `true`
local function run_checked(name, fn, before)
  local results = pack(pcall(lm.pointer_mode, "device", fn))
  local rebound, failure = variables.undo_rebinding(before), results[2]
  if not results[1] then
    if type(failure) == "string" and failure:find("attempt to yield across", 1, true) then
      internal.raise(("%s: fn cannot yield %s"):format(name, REFUSAL))
    elseif type(failure) == "string" and failure:find "attempt to compare [%a ]*userdata[%a ]*$" then
      failure = failure .. "; for an array, use lt, le, gt or ge"
    end
    error(failure, 0)
  elseif rebound then
    local advice = "a replay runs no Lua, so change the array in place, with assign, out or lm.blas"
    internal.raise(("%s: the array variable '%s' cannot be rebound %s; %s"):format(name, rebound, REFUSAL, advice))
  end
  return results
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
  internal.check_function("record", fn)
  if select("#", ...) > 0 then
    internal.raise "record: takes only fn; pass it arrays as upvalues"
  end
  local results
  local recorded = internal.record(function()
    results = run_checked("record", fn, variables.snapshot(fn))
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
  internal.check_function("loop", fn)
  local max, fallback = internal.loop_options(options, ...)
  local before = variables.snapshot(fn)
  local function body()
    return check_condition(run_checked("loop", fn, before)[2])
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
  variables.undo_new_arrays(before)
  return loop_eagerly(fn, max)
end

return recording
