local lm = require "lumat"

-- The variance of the position along one principal axis of the first sensor, by the scalar recursion.
local function position_variance(sensor, steps)
  local position, mixed, speed = 1, 0, 1
  for _ = 1, steps do
    position, mixed, speed = position + 2 * mixed + speed + 0.0025, mixed + speed + 0.005, speed + 0.01
    local total = position + sensor
    position, mixed, speed = position * sensor / total, mixed * sensor / total, speed - mixed * mixed / total
  end
  return position
end

describe("kalman.lua", function()
  local examples = require "spec.support.examples"(before_each, after_each)
  local function run(...) return examples.run_on(lm.device(), "kalman", ...) end

  it("tracks as well as its covariances say, with no wait", function()
    local result = run("4000", "20")
    assert.same({ 0, "" }, { result.status, result.errors })
    local function figure(label)
      return tonumber(result.output:match(label .. " +([%d.]+)"))
    end
    assert.matches("4000 targets for 20 steps on .*, with 0 waits", result.output)
    assert.near(math.sqrt(position_variance(1.5, 20) + position_variance(0.5, 20)), figure "the first by", 1e-7)
    assert.near(math.sqrt(5), figure "sensors are off by", 0.1)
    assert.near(figure "expect to be off by", figure "filters are off by", 0.06)
    assert.near(1, figure "surprise", 0.07)
  end)

  it("explains its usage", function()
    assert.matches("^usage: kalman.lua", run("--help").output)
    assert.equal(2, run("0").status)
  end)
end)
