-- Fails every spec that leaves live bytes, a pending fault or device mode behind.
local busted = require "busted"
local lm = require "lumat"

local function live_bytes()
  if lm.stats().bytes > 0 then
    collectgarbage()
  end
  if lm.stats().bytes > 0 then
    jit.flush() -- compiled traces hold closures, and so their arrays
    collectgarbage()
    collectgarbage()
  end
  return lm.stats().bytes
end

busted.after_each(function()
  lm.sync()
  assert(lm.pointer_mode() == "host", "the spec left device mode on")
  local bytes = live_bytes()
  assert(bytes == 0, ("the spec left %d live bytes"):format(bytes))
end)
