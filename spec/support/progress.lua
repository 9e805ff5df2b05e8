-- A busted output handler for scripts/lib/specs.sh. It writes a line as each spec starts and ends, so that the log
-- of a run that crashed or hung still names the spec.
local busted = require "busted"
local pretty = require "pl.pretty"

local function say(event, text)
  io.stdout:write("[", event, "] ", text, "\n")
  io.stdout:flush()
end

return function()
  local handler = require "busted.outputHandlers.base"()

  local function on(channel, action)
    busted.subscribe(channel, function(...)
      action(...)
      return nil, true
    end)
  end

  local function fail(element, _, message, trace)
    local text = type(message) == "string" and message or pretty.write(message)
    local traceback = trace and trace.traceback or ""
    say("fail", (handler.getFullName(element) .. "\n" .. text .. traceback):gsub("\n+", "\n    "))
  end

  on({ "test", "start" }, function(element) say("start", handler.getFullName(element)) end)
  on({ "test", "end" }, function(element, _, status)
    if status == "success" or status == "pending" then
      local seconds = element.duration or 0
      say(status == "success" and "pass" or "skip", ("%.2f s %s"):format(seconds, handler.getFullName(element)))
    end
  end)
  on({ "failure" }, fail)
  on({ "error" }, fail)
  on({ "exit" }, function() say("done", require("lumat").device()) end)
  return handler
end
