local system = require "spec.support.system"

-- Calls of every family, in random order. The collector is left to itself, as in a script.
local script = [[
package.path = arg[1] .. "/?.lua;" .. package.path
local lm = require "lumat"
local calls = require "spec.support.calls"
local random = require("spec.support.checks").generator(1)

local mixed = {}
for _, text in ipairs(calls.valid) do
  mixed[#mixed + 1] = not (text:find "save" or text:find "out = '" or text:find "large") and calls.compile(text) or nil
end

local function peaks_after(launches)
  while lm.stats().launches < launches do
    mixed[random(1, #mixed)]()
  end
  local status = assert(io.open "/proc/self/status")
  local resident = 1024 * status:read "*a":match "VmHWM:%s*(%d+)"
  status:close()
  return resident .. " " .. lm.stats().peak_bytes
end
print(peaks_after(1e5), peaks_after(1.1e6))
]]

describe("a million mixed operations #large", function()
  it("hold memory flat", function()
    local folder = system.folder()
    finally(function() folder:remove() end)
    local result = folder:lumat("--device", "cpu", folder:write("s.lua", script), system.root)
    assert.same({ 0, "" }, { result.status, result.errors })
    local resident, arrays, resident_after, arrays_after = result.output:match "(%d+) (%d+)\t(%d+) (%d+)"
    assert.is_true(resident_after - resident < 8 * 2 ^ 20, result.output)
    assert.is_true(arrays_after - arrays < 2 ^ 20, result.output)
  end)
end)
