-- Scopes and timing. They are written in Lua so that the functions they run may yield.
local core = require "lumat.core"
local lm, internal = core.lm, core.internal

---@param name string the public function
---@param fn any
function internal.check_function(name, fn)
  if type(fn) ~= "function" then
    local arguments = require "lumat.arguments" -- only now, to keep it out of the start-up
    arguments.expect(name, "fn", fn, arguments.rules.fn)
  end
end

---@param outer boolean
---@param ok boolean
---@return any ...
local function leave_scope(outer, ok, ...)
  internal.set_device_mode(outer)
  if not ok then
    error((...), 0)
  end
  return ...
end

---@param mode? "host"|"device"
---@param fn? function
---@return any ...
function lm.pointer_mode(mode, fn, ...)
  local outer = internal.device_mode()
  if mode == nil and fn == nil then
    return outer and "device" or "host"
  end
  if mode ~= "host" and mode ~= "device" then
    internal.raise(("pointer_mode: the mode must be 'host' or 'device', not '%s'"):format(tostring(mode)))
  end
  internal.check_function("pointer_mode", fn)
  ---@cast fn function
  internal.set_device_mode(mode == "device")
  return leave_scope(outer, pcall(fn, ...))
end

---@param fn function
---@return number seconds
function lm.time(fn, ...)
  internal.check_function("time", fn)
  lm.sync()
  local start = internal.now()
  fn(...)
  lm.sync()
  return internal.now() - start
end

local counts = { memory_bytes = true, threads = true, multiprocessors = true }

---@return table<string, string|number>
function lm.info()
  ---@type table<string, string|number>
  local info = { lua = jit.version }
  for key, value in internal.describe():gmatch "([^\t\n]+)\t([^\n]*)" do
    info[key] = counts[key] and tonumber(value) or value
  end
  return info
end
