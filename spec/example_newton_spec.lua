local lm = require "lumat"

describe("the Newton example", function()
  local examples = require "spec.support.examples"(before_each, after_each)
  local function run(...) return examples.run_on(lm.device(), "newton", ...) end

  it("finds every receiver in a few steps, with one wait", function()
    local result = run "2000"
    assert.same({ 0, "" }, { result.status, result.errors })
    assert.matches("systems      2000,", result.output, 1, true)
    assert.is_true(tonumber(result.output:match "steps +(%d+)\n") <= 12, result.output)
    assert.is_true(tonumber(result.output:match "worst error +(%S+)") < 1e-13, result.output)
    assert.matches("with 2 launches and 1 wait", result.output, 1, true)
  end)

  it("explains its usage", function()
    for word, status in pairs { ["--help"] = 0, ["0"] = 2, many = 2 } do
      local result = run(word)
      assert.equal(status, result.status)
      assert.matches("usage: newton.lua", status == 0 and result.output or result.errors, 1, true)
    end
  end)
end)
