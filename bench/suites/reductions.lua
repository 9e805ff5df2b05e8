-- Reductions and running sums against the copy rate, and the cost of a small step in each mode.
local harness = require "harness"
local lm = require "lumat"

local ELEMENTS = harness.on_gpu and 2 ^ 26 or 2 ^ 22
local SIDE = math.sqrt(ELEMENTS)
local LIMIT = 1e-5

local numbers = lm.abs(lm.random({ ELEMENTS }, { dtype = "f32", seed = 1 })) --[[@as lumat.Array]]
local reference = numbers:to("cpu"):astype "f64"

---@param name string a function of one array
---@param shape number[]
---@param axis? integer
---@param target_share? number
local function run(name, shape, axis, target_share)
  local range = { 1, shape[1] * (shape[2] or 1) }
  local A, options = numbers:slice(range):reshape(shape), { axis = axis }
  local result = lm[name](A, options):to "cpu"
  local expected = lm[name](reference:slice(range):reshape(shape), options)
  local seconds = harness.device_time(function() return lm[name](A, options) end)
  harness.report {
    case = ("%s %s%s"):format(name, table.concat(shape, "x"), axis and ", axis " .. axis or ""),
    seconds = seconds,
    rate = 4 * (A.size + result.size) / seconds,
    target_share = target_share,
    error = (lm.abs(result - expected):max() / expected:max()):item(),
    limit = LIMIT,
  }
end

harness.heading "Reductions of f32, device time; the error is relative to f64 on the CPU"
lm.pointer_mode("device", function()
  run("sum", { ELEMENTS }, nil, 0.85)
  for axis = 1, 2 do
    run("sum", { SIDE, SIDE }, axis, 0.85)
    run("sum", { SIDE - 1, SIDE - 1 }, axis, 0.85)
    run("sum", { ELEMENTS / 16, 16 }, axis, 0.85)
    run("sum", { 16, ELEMENTS / 16 }, axis, 0.85)
  end
  run("max", { ELEMENTS })
  run("norm", { ELEMENTS })
  run("cumsum", { ELEMENTS })
  run("cumsum", { SIDE, SIDE }, 2)
end)

local STEPS = 200
local x = numbers:slice { 1, 65536 }

---@return number seconds for each step
local function time_dots()
  return harness.wall(function()
    for _ = 1, STEPS do
      x:dot(x)
    end
  end) / STEPS
end

harness.heading "A loop of dot products of 65,536 f32, wall time of one; the error is relative to norm squared"
harness.report {
  case = "dot, device mode",
  seconds = lm.pointer_mode("device", time_dots),
  peer = "host mode",
  peer_seconds = time_dots(),
  error = math.abs(x:dot(x) / x:norm() ^ 2 - 1),
  limit = LIMIT,
}
