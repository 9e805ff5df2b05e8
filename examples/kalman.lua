-- Tracks many targets at once with a bank of Kalman filters. Each target drifts across a plane, and has its own sensor,
-- which reads its position with correlated noise. Every line of the filter works on the whole bank.
local lm = require "lumat"
local main = dofile(arg[0]:match "^(.-)[^/]*$" .. "support/main.lua")

local usage = "usage: kalman.lua [targets [steps]]    10000 targets for 50 steps unless you say\n"

-- A state is the column (x, y, x's speed, y's speed). In each step a random push changes the speed.
local MOTION = lm.array { { 1, 0, 1, 0 }, { 0, 1, 0, 1 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 } }
local PUSH = 0.1 * lm.array { { 0.5, 0 }, { 0, 0.5 }, { 1, 0 }, { 0, 1 } }
local PUSH_COVARIANCE = PUSH:matmul(PUSH.T)
local POSITION = { 1, 2 }

---@class kalman.Bank
---@field x lumat.Array the estimated states
---@field P lumat.Array their covariances
---@field R lumat.Array the sensors' covariances

---@param bank kalman.Bank
local function predict(bank)
  bank.x = MOTION:matmul(bank.x)
  bank.P = MOTION:matmul(bank.P):matmul(MOTION.T) + PUSH_COVARIANCE
end

--- With L L' for the covariance of the surprise, the gain is W' / L, so no inverse is formed and P stays symmetric.
---@param bank kalman.Bank
---@param readings lumat.Array
---@return lumat.Array surprise in standard deviations
local function correct(bank, readings)
  local L = lm.cholesky(bank.P:slice({}, POSITION, POSITION) + bank.R)
  local W = lm.solve_triangular(L, bank.P:slice({}, POSITION), { lower = true })
  local surprise = lm.solve_triangular(L, readings - bank.x:slice({}, POSITION), { lower = true })
  bank.x = bank.x + W.T:matmul(surprise)
  bank.P = bank.P - W.T:matmul(W)
  return surprise
end

--- The first sensor has the variance 1 in each coordinate, and the last has 4. All have the correlation 0.5.
---@param targets integer
---@return kalman.Bank
local function new_bank(targets)
  local variances = lm.linspace(1, 4, targets):reshape { targets, 1, 1 }
  return {
    x = lm.zeros { targets, 4, 1 },
    P = lm.eye(4):expand { targets, 4, 4 },
    R = variances * lm.array { { 1, 0.5 }, { 0.5, 1 } },
  }
end

---@param bank kalman.Bank
---@param steps integer
---@return lumat.Array truth, lumat.Array readings, lumat.Array surprise all at the last step
local function track(bank, steps)
  local targets, noise = #bank.x, lm.cholesky(bank.R)
  local truth, readings, surprise = lm.randn { targets, 4, 1 }, nil, nil
  for _ = 1, steps do
    truth = MOTION:matmul(truth) + PUSH:matmul(lm.randn { targets, 2, 1 })
    readings = truth:slice({}, POSITION) + noise:matmul(lm.randn { targets, 2, 1 })
    predict(bank)
    surprise = correct(bank, readings)
  end
  return truth, assert(readings), assert(surprise)
end

---@param targets integer
---@param steps integer
local function report(targets, steps)
  lm.seed(1)
  local bank, before = new_bank(targets), lm.stats().waits
  local truth, readings, surprise = lm.pointer_mode("device", track, bank, steps)
  local waits = lm.stats().waits - before
  local function distance(estimates)
    return lm.norm(estimates:slice({}, POSITION) - truth:slice({}, POSITION)) / math.sqrt(targets)
  end
  local expected = bank.P:slice({}, POSITION, POSITION):trace()
  print(("%d targets for %d steps on %s, with %d waits"):format(targets, steps, lm.device(), waits))
  print(("the sensors are off by  %.4f"):format(distance(readings)))
  print(("the filters are off by  %.4f"):format(distance(bank.x)))
  print(("and expect to be off by %.4f; the first by %.8f"):format(math.sqrt(expected:mean()), math.sqrt(expected[1])))
  print(("mean squared surprise   %.4f, where the model says 1"):format((surprise * surprise):mean()))
end

local targets, steps = arg[1] or "10000", arg[2] or "50"
main(usage, #arg <= 2 and targets:match "^[1-9]%d*$" and steps:match "^[1-9]%d*$", function()
  report(tonumber(targets) --[[@as integer]], tonumber(steps) --[[@as integer]])
end)
