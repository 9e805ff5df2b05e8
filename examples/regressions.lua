-- Many small regressions: each of many falling stones is timed at its own moments, with noise, and gives its own
-- estimate of gravity with a confidence interval.
local lm = require "lumat"
local main = dofile(arg[0]:match "^(.-)[^/]*$" .. "support/main.lua")

local usage = "usage: regressions.lua [number of regressions]\n"

local GRAVITY, NOISE, SAMPLES, TERMS = 9.81, 0.05, 32, 3
local STUDENT_95 = 2.0452 -- for SAMPLES - TERMS degrees of freedom

--- The model is height = start + speed t - gravity t^2 / 2.
---@param count integer
---@return lumat.Array design (count, SAMPLES, TERMS)
---@return lumat.Array heights (count, SAMPLES)
local function measure(count)
  local t = lm.random({ count, SAMPLES }, { seed = 1 }) + 1
  local design = lm.stack({ lm.ones(t.shape), t, -t * t / 2 }, { axis = 3 })
  local truth = lm.random({ count, TERMS }, { seed = 2 }) * lm.array { 5, 2, 0 } + lm.array { 30, 0, GRAVITY }
  return design, lm.matvec(design, truth) + NOISE * lm.randn(t.shape, { seed = 3 })
end

--- The last coefficient's standard error is the residuals' deviation over the last element of R.
---@param design lumat.Array
---@param heights lumat.Array
---@param fits lumat.Array
---@return lumat.Array
local function standard_errors(design, heights, fits)
  local deviations = (heights - lm.matvec(design, fits)):norm { axis = 2 } / math.sqrt(SAMPLES - TERMS)
  local _, R = lm.qr(design)
  return deviations / lm.abs(R:slice({}, TERMS, TERMS))
end

---@param count integer
local function report(count)
  local design, heights = measure(count)
  local fits = lm.lstsq(design, heights) -- on a GPU, the first call compiles the kernel
  local seconds = lm.time(lm.lstsq, design, heights, { out = fits })
  local estimates, margins = fits:slice({}, TERMS), STUDENT_95 * standard_errors(design, heights, fits)
  local covered = lm.le(lm.abs(estimates - GRAVITY), margins):astype("f64"):mean()

  print(("%d regressions of %d samples on %s in %.3f ms"):format(count, SAMPLES, lm.device(), 1e3 * seconds))
  for stone = 1, math.min(count, 3) do
    print(("stone %d: gravity %.3f +- %.3f"):format(stone, estimates[stone], margins[stone]))
  end
  print(("mean estimate %.4f; the truth is %g"):format(estimates:mean(), GRAVITY))
  print(("%.1f%% of the 95%% intervals hold the truth"):format(100 * covered))
end

local count = arg[1] or (lm.device() == "cpu" and "20000" or "1000000")
main(usage, #arg <= 1 and count:match "^[1-9]%d*$", function() report(tonumber(count) --[[@as integer]]) end)
