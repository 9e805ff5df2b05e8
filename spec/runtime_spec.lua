local lm = require "lumat"
local checks = require "spec.support.checks"

describe("devices", function()
  it("names the default device in lm.info", function()
    assert.equal(lm.device(), lm.info().device)
    assert.is_true(lm.info().memory_bytes > 2 ^ 20)
  end)

  it("refuses an unknown or missing device, and keeps the default", function()
    local before = lm.device()
    checks.raises(function() lm.set_device "gpu" end, "runtime_spec.lua:", "set_device: unknown device 'gpu'")
    checks.raises(function() lm.set_device "cuda:15" end, "cuda:15 is not available: ")
    assert.equal(before, lm.device())
  end)
end)
