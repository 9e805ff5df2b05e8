-- Reductions and running sums against the copy rate, and the cost of a small step in each mode.
local harness = require "harness"
local lm = require "lumat"

local ELEMENTS = harness.on_gpu and 2 ^ 26 or 2 ^ 22
local SIDE = math.sqrt(ELEMENTS)
local LIMIT = 1e-5

--- The largest difference from the same call in f64, over the largest result.
---@param call fun(A: lumat.Array): lumat.Array
---@param A lumat.Array
---@return number
local function error_of(call, A)
  local expected = lm.pointer_mode("device", call, A:astype "f64")
  local difference = lm.pointer_mode("device", call, A) - expected
  return difference:norm { ord = math.huge } / expected:norm { ord = math.huge }
end

---@param name string a function that takes the array, and for dot a second one
---@param shape number[]
---@param axis? integer
---@param target_share? number
local function run(name, shape, axis, target_share)
  local A = lm.abs(lm.random(shape, { dtype = "f32", seed = 1 })) --[[@as lumat.Array]]
  local B = name == "dot" and A:copy()
  local function call(X)
    return B and lm.dot(X, B, { axis = axis }) or lm[name](X, { axis = axis })
  end
  local results = lm.pointer_mode("device", call, A).size
  local seconds = lm.pointer_mode("device", harness.device_time, function() return call(A) end)
  harness.report {
    case = ("%s %s%s"):format(name, table.concat(shape, "x"), axis and ", axis " .. axis or ""),
    seconds = seconds,
    rate = 4 * (A.size * (B and 2 or 1) + results) / seconds,
    target_share = target_share,
    error = error_of(call, A),
    limit = LIMIT,
  }
end

harness.heading "Reductions of f32, device time; the error is relative to f64"
run("sum", { ELEMENTS }, nil, 0.85)
run("sum", { ELEMENTS - 1 }, nil, 0.85)
for axis = 1, 2 do
  run("sum", { SIDE, SIDE }, axis, 0.85)
  run("sum", { SIDE - 1, SIDE - 1 }, axis, 0.85)
  for _, few in ipairs { 3, 4, 7, 16, 33, 64, 300 } do
    run("sum", { math.floor(ELEMENTS / few), few }, axis, 0.85)
    run("sum", { few, math.floor(ELEMENTS / few) }, axis, 0.85)
  end
end
run("sum", { ELEMENTS / 64, 8, 8 }, 2)
for _, name in ipairs { "max", "argmax", "norm", "dot", "cumsum" } do
  run(name, { ELEMENTS })
  run(name, { SIDE, SIDE }, 1)
  run(name, { SIDE, SIDE }, 2)
end

local STEPS = 200
local x = lm.random({ 65536 }, { seed = 2 })

---@return number seconds for each step
local function time_dots()
  return harness.wall(function()
    for _ = 1, STEPS do
      x:dot(x)
    end
  end) / STEPS
end

harness.heading "A loop of dot products of 65,536 f64, wall time of one; the error is relative to norm squared"
harness.report {
  case = "dot, device mode",
  seconds = lm.pointer_mode("device", time_dots),
  peer = "host mode",
  peer_seconds = time_dots(),
  error = math.abs(x:dot(x) / x:norm() ^ 2 - 1),
  limit = 1e-14,
}
