local lm = require "lumat"

describe("examples/regressions.lua", function()
  local examples = require "spec.support.examples"(before_each, after_each)
  local function run(...) return examples.run_on(lm.device(), "regressions", ...) end

  it("finds gravity, with intervals that hold it as often as they should", function()
    local result = run "20000"
    assert.same({ 0, "" }, { result.status, result.errors })
    assert.near(9.81, tonumber(result.output:match "mean estimate ([%d.]+)"), 0.002)
    assert.near(95, tonumber(result.output:match "([%d.]+)%% of the"), 0.6)
  end)

  it("refuses a count that is not one", function()
    local result = run "many"
    assert.equal(2, result.status)
    assert.matches("usage", result.errors)
  end)
end)
