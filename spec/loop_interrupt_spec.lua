local lm = require "lumat"
local system = require "spec.support.system"

describe("Ctrl-C", function()
  it("ends a loop that would never finish", function()
    local folder = system.folder()
    finally(function() folder:remove() end)
    folder:write("endless.lua", [[
      local lm = require "lumat"
      local ffi = require "ffi"
      ffi.cdef "int getpid(void);"
      local x = lm.zeros { 100 }
      local function body() return lm.ge(lm.sum(x:assign(x + 1)), 0) end
      local function outer() return lm.lnot((select(2, lm.loop(body)))) end
      local step = lm.record(function() lm.loop(outer) end)
      os.execute(("(sleep 0.3; kill -INT %d) &"):format(ffi.C.getpid()))
      step()
      lm.sync()
    ]])
    local result = folder:shell("timeout -s KILL 60 " .. system.lumat("--device", lm.device(), "endless.lua"))
    assert.equal(1, result.status, result.errors)
    assert.matches("interrupted", result.errors)
  end)
end)
