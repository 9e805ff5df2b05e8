-- Locates many receivers from their distances to three beacons, by Newton's method on a 3 by 3 nonlinear system for
-- each. The whole iteration, with its test, is one lm.loop: one launch, and one wait at the end.
local lm = require "lumat"
local main = dofile(arg[0]:match "^(.-)[^/]*$" .. "support/main.lua")

local usage = "usage: newton.lua [count]    how many receivers; by default a million on a GPU and 100000 on the CPU\n"

local TOLERANCE, MOST_STEPS = 1e-12, 50

---@param places lumat.Array (count, 3)
---@param beacons lumat.Array (3, 3), one in each row
---@return lumat.Array offsets (count, 3, 3) from each beacon, lumat.Array distances (count, 3)
local function sight(places, beacons)
  local offsets = places:unsqueeze(2) - beacons
  return offsets, lm.norm(offsets, { axis = -1 }) --[[@as lumat.Array]]
end

---Solves |x - beacon|^2 / 2 = measured^2 / 2, whose Jacobian has the offsets for its rows.
---@param beacons lumat.Array
---@param measured lumat.Array
---@return lumat.Array places, integer steps, boolean converged
local function locate(beacons, measured)
  local x = lm.array({ 0, 0, 10 }):expand(measured.shape):copy()
  local steps, converged = lm.loop(function()
    local jacobian, distances = sight(x, beacons)
    local misfit = lm.broadcast(function(d, m) return (d - m) * (d + m) / 2 end, distances, measured)
    local step = lm.solve(jacobian, misfit)
    lm.blas.axpy(-1, step, x) -- in place: a later round runs no Lua, so `x = x - step` would be refused
    return lm.gt(lm.max(lm.abs(step)), TOLERANCE)
  end, { max = MOST_STEPS })
  return x, steps --[[@as integer]], converged --[[@as boolean]]
end

---@param count integer
local function report(count)
  local beacons = lm.array { { 5, 0, 0 }, { -3, 4, 0 }, { -3, -4, 0 } }
  local truth = lm.random({ count, 3 }, { seed = 1 }) * lm.array { 4, 4, 2 } + lm.array { 0, 0, 3 }
  local _, measured = sight(truth, beacons)
  locate(beacons, measured) -- compiles the kernels, so that the time below is the method's
  local found, steps, converged, before, after
  local seconds = lm.time(function()
    before = lm.stats()
    found, steps, converged = locate(beacons, measured)
    after = lm.stats()
  end)
  print(("systems      %d, on %s"):format(count, found.device))
  print(("steps        %d%s"):format(steps, converged and "" or ": not converged"))
  print(("worst error  %.2g"):format(lm.max(lm.abs(found - truth))))
  print(("time         %.2f ms, with %d launches and %d wait"):format(
    1e3 * seconds, after.launches - before.launches, after.waits - before.waits))
end

local count = ...
main(usage, #arg <= 1 and (count or "1"):match "^[1-9]%d*$", function()
  report(tonumber(count) or (lm.device() == "cpu" and 100000 or 1000000))
end)
