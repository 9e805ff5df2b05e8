-- Elementwise work against the copy rate and PyTorch on a GPU, and against NumPy on the CPU.
local harness = require "harness"
local lm = require "lumat"

local SIDE = harness.on_gpu and 8192 or 2048
local QUEUED_CALLS, SAMPLES = 2000, 40
local PEER = harness.on_gpu and "PyTorch" or "NumPy"
local peer_seconds = harness.python(harness.on_gpu and "elementwise_torch" or "elementwise_numpy")

---@param shape number[]
---@param seed integer
---@param dtype? lumat.DType
---@return lumat.Array
local function random(shape, seed, dtype)
  return lm.random(shape, { dtype = dtype or "f32", seed = seed })
end

--- The largest difference from plain Lua at the last element and at some random ones.
---@param result lumat.Array
---@param formula function of plain numbers
---@param operands lumat.Array[]
---@return number
local function error_of(result, formula, operands)
  local worst = 0
  for sample = 1, SAMPLES do
    local indices, values = {}, {}
    for axis, extent in ipairs(result.shape) do
      indices[axis] = sample == 1 and extent or math.random(extent)
    end
    for i, operand in ipairs(operands) do
      values[i] = operand:expand(result.shape):get(unpack(indices))
    end
    local difference = lm.abs(result:get(unpack(indices)) - formula(unpack(values)))
    worst = difference == difference and math.max(worst, difference) or math.huge
  end
  return worst
end

---@class bench.Elementwise
---@field [1] string the case
---@field [2] function of arrays or plain numbers
---@field [3] lumat.Array[]
---@field call? function runs it on the arrays, if that is not the function itself
---@field queued? boolean whether to time many calls with one wait after them
---@field share? number
---@field target? number

---@param case bench.Elementwise
local function run(case)
  local formula, operands = case[2], case[3]
  local call, a, b, c = case.call or formula, unpack(operands)
  local result = call(a, b, c)
  local bytes = result.size * lm.dtype(result.dtype).size
  for _, operand in ipairs(operands) do
    bytes = bytes + operand.size * lm.dtype(operand.dtype).size
  end
  local function queue()
    for _ = 1, QUEUED_CALLS do
      call(a, b, c)
    end
  end
  local seconds = case.queued and harness.wall(queue) / QUEUED_CALLS
    or harness.device_time(function() return call(a, b, c) end)
  harness.report {
    case = case[1],
    seconds = seconds,
    peer = peer_seconds[case[1]] and PEER,
    peer_seconds = peer_seconds[case[1]],
    target = case.target,
    rate = not case.queued and bytes / seconds or nil,
    target_share = case.share,
    error = error_of(result, formula, operands),
    limit = 8 * lm.dtype(result.dtype).eps,
  }
end

local function add(a, b) return a + b end
local function mixed(a, b, c) return a * b + lm.exp(-c) * 2 end
local function fused(a, b, c) return lm.broadcast(mixed, a, b, c) end

local function arithmetic()
  local A, B, C = random({ SIDE, SIDE }, 1), random({ SIDE, SIDE }, 2), random({ SIDE, SIDE }, 3)
  run { "a*b + exp(-c)*2", mixed, { A, B, C }, call = fused, share = 0.85, target = not harness.on_gpu and 1.5 or nil }
  run { "a + b", add, { A, B }, share = 0.85 }
  run { "row + matrix", add, { B[1], A }, share = 0.85 }
  run { "matrix + transposed", add, { A, B.T } }
end

---@param dtype lumat.TypeName
---@param shape number[]
local function transposed_copy(dtype, shape)
  run {
    ("transposed copy %s %s"):format(dtype, table.concat(shape, "x")),
    function(a) return a end,
    { random(shape, 6, dtype).T },
    call = function(a) return lm.empty(a.shape, { dtype = dtype }):assign(a) end,
    share = 0.7,
  }
end

harness.heading "Elementwise work in f32, device time; the error is the largest of some elements"
arithmetic()
for _, dtype in ipairs { "f32", "f16" } do
  transposed_copy(dtype, { SIDE, SIDE })
end
transposed_copy("f32", { SIDE - 1, SIDE + 1 })
transposed_copy("f32", { SIDE * SIDE / 4, 3 })
for _, n in ipairs { 8, 32, 33, 100 } do
  transposed_copy("f32", { math.floor(SIDE * SIDE / (n * n)), n, n })
end

harness.heading "Small arrays, for each of many queued calls"
local small = { random({ 1024 }, 1), random({ 1024 }, 2), random({ 1024 }, 3) }
run { "queued a + b, 1024", add, { small[1], small[2] }, queued = true, target = 1.4 }
run { "queued a*b + exp(-c)*2, 1024", mixed, small, call = fused, queued = true }
