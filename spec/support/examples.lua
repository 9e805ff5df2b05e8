-- Runs the programs in examples/. `require` gives a function to call inside a `describe`, with its hooks.
local assert = require "luassert"
local lm = require "lumat"
local system = require "spec.support.system"

return function(before_each, after_each)
  local examples = {}
  before_each(function() examples.folder = system.folder() end)
  after_each(function() examples.folder:remove() end)

  function examples.run_on(device, name, ...)
    return examples.folder:lumat("--device", device, ("%s/examples/%s.lua"):format(system.root, name), ...)
  end

  function examples.output_on(device, ...)
    local result = examples.run_on(device, ...)
    assert.same({ 0, "" }, { result.status, result.errors })
    return result.output
  end

  function examples.output_of(...)
    return examples.output_on(lm.device(), ...)
  end

  return examples
end
