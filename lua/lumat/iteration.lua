-- What the iterative solvers share: their type, progress on a terminal, and the verdict.
local core = require "lumat.core"
local arguments = require "lumat.arguments"
local lm, internal = core.lm, core.internal

local iteration = {}

---The type to compute in: the operands' common one, with f32 for the half types and f64 for integers.
---@param device string
---@param dtypes string[]
---@return string
function iteration.working_dtype(device, dtypes)
  local sum = lm.empty({ 0 }, { dtype = dtypes[1], device = device })
  for i = 2, #dtypes do
    sum = sum + lm.empty({ 0 }, { dtype = dtypes[i], device = device })
  end
  return sum.dtype:match "f16$" and "f32" or sum.dtype:match "^[fc].*" or "f64"
end

---A product is the quicker way for many real rows at once on the CPU.
---@param x lumat.Array
---@param y lumat.Array
---@return lumat.Array
function iteration.plain_dot(x, y)
  return x.ndim == 2 and not x.dtype:match "^c" and lm.matvec(x, y) or lm.dot(x, y, { axis = -1 })
end

---The `max` of an lm.loop that must not run at all unless `condition` holds.
---@param condition lumat.Array
---@param rounds? number
---@return lumat.LoopOptions
function iteration.only_if(condition, rounds)
  return { max = condition:astype "i64" * (rounds or (2 ^ 53)), fallback = true }
end

local SLICE_SECONDS, QUIET_SECONDS = 0.5, 1

---Gives a function that repeats a step on the device while the step returns true. To show progress, it stops now
---and then to write what `status` gives.
---@param wanted boolean? the option `progress`; by default, whether a terminal would show it
---@param status fun(): string
---@return fun(step: fun(): lumat.Array)
function iteration.repeater(wanted, status)
  if wanted == nil then
    wanted = internal.errors_go_to_terminal()
  end
  if not wanted or lm.pointer_mode() == "device" or lm.is_recording() then
    return function(step) lm.loop(step, { fallback = true }) end
  end
  local began, rounds = internal.now(), 8
  return function(step)
    local shown = false
    repeat
      local start = internal.now()
      local _, finished = lm.pointer_mode("host", lm.loop, step, { max = rounds, fallback = true })
      local now = internal.now()
      rounds = math.ceil(rounds * math.min(32, SLICE_SECONDS / (now - start)))
      if not finished and now - began > QUIET_SECONDS then
        shown = true
        io.stderr:write("\r", status(), "\27[K")
      end
    until finished
    io.stderr:write(shown and "\r\27[K" or "")
  end
end

---@alias lumat.Cause {[1]: lumat.Array, [2]: string} a 0-d mask, and what it means

---Ends a solve in the caller's pointer mode. In host mode the report's 0-d arrays become Lua values, and a failure is
---raised now; in device mode the next wait raises it.
---@param name string
---@param report table with `converged`, `iterations`, and the measure of the error
---@param measure string that field's name
---@param causes fun(): lumat.Cause[] the first that holds explains a failure; the last always holds
---@param check boolean? false if a failure is no error
function iteration.conclude(name, report, measure, causes, check)
  if lm.pointer_mode() == "device" then
    for _, cause in ipairs(check ~= false and causes() or {}) do
      lm.assert(lm.lor(report.converged, lm.lnot(cause[1])), name .. ": " .. cause[2])
    end
    return
  end
  for _, field in ipairs { "converged", "iterations", measure } do
    report[field] = report[field]:item()
  end
  for _, cause in ipairs(report.converged and {} or causes()) do
    report.reason = report.reason or cause[1]:item() and cause[2] or nil
  end
  if report.reason and check ~= false then
    arguments.refuse(name, "%s (the %s is %.3g after %d iterations; check = false gives the result as it is)",
      report.reason, measure, report[measure], report.iterations)
  end
end

return iteration
