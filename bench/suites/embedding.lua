-- A host's lumat_call of a Lua function that solves a batch, against a script's call of the same
-- function. The FFI plays the host, so its small cost counts against lumat_call.
local ffi = require "ffi"
local harness = require "harness"
local internal = require("lumat.core").internal

local header = assert(io.open(harness.folder .. "/../src/lumat.h")):read "*a"
ffi.cdef((header:gsub("#ifdef __cplusplus.-#endif", ""):gsub("\n#[^\n]*", ""):gsub("LUMAT_API", "")))
---@type any
local C = ffi.C

local SCRIPT = [[
  local lm = require "lumat"
  function make(count, n)
    return lm.make_diagonally_dominant(lm.random({count, n, n}, {dtype = "f32"})),
      lm.random({count, n}, {dtype = "f32"}), lm.empty({count, n}, {dtype = "f32"})
  end
  function checked(A, b) return A:solve(b) end
  function queued(A, b, x) return A:solve(b, {check = false, out = x}) end
  function repeated(A, b, x, name, calls)
    for _ = 1, calls do _G[name](A, b, x) end
  end
  function residual(A, b, x) return (A:matvec(x) - b):abs():max() end
]]
local CALLS, SECONDS = 20, 0.4

--- The two take turns, so that both meet the same state of the machine.
---@param first function
---@param second function
---@return number, number
local function time_in_turns(first, second)
  local times, start = { {}, {} }, nil
  repeat
    for side, run in ipairs { first, second } do
      local before = internal.now()
      run()
      table.insert(times[side], (internal.now() - before) / CALLS)
    end
    start = start or internal.now()
  until #times[1] >= 5 and internal.now() - start > SECONDS
  return harness.median(times[1]), harness.median(times[2])
end

---@param stream any the host's, or nil
---@param count integer
---@param name string of the function
---@param target? number
local function compare(stream, count, name, target)
  local context = C.lumat_open(ffi.new("lumat_options", { size = ffi.sizeof "lumat_options", stream = stream }))
  local function check(status)
    if status ~= 0 then
      error(ffi.string(C.lumat_error(context)))
    end
  end
  ---@type any, any
  local values, result = ffi.new "lumat_value[5]", ffi.new "lumat_value[1]"
  for i, number in ipairs { count, 8, 0, 0, CALLS } do
    values[i - 1].type, values[i - 1].as.number = C.LUMAT_NUMBER, number
  end
  values[3].type, values[3].as.string.chars, values[3].as.string.length = C.LUMAT_STRING, name, #name
  check(C.lumat_run_string(context, SCRIPT))
  check(C.lumat_call(context, "make", values, 2, values, 3))
  local seconds, script_seconds = time_in_turns(function()
    for _ = 1, CALLS do
      check(C.lumat_call(context, name, values, 3, result, 1))
      C.lumat_release(result[0].as.array)
    end
    check(C.lumat_sync(context))
  end, function()
    check(C.lumat_call(context, "repeated", values, 5, nil, 0))
    check(C.lumat_sync(context))
  end)
  C.lumat_release(values[2].as.array)
  check(C.lumat_call(context, name == "checked" and name or "lumat.solve", values, 2, values + 2, 1))
  check(C.lumat_call(context, "residual", values, 3, result, 1))
  for i = 0, 2 do
    C.lumat_release(values[i].as.array)
  end
  C.lumat_close(context)
  local where = not harness.on_gpu and "" or stream and ", own stream" or ", default stream"
  harness.report {
    case = ("%d 8x8, %s%s"):format(count, name, where),
    seconds = seconds, peer = "a script", peer_seconds = script_seconds, target = target,
    error = result[0].as.number, limit = 1e-5,
  }
end

harness.heading "A solve in f32 called from a host; error: the largest residual"
local batches = harness.on_gpu and { 1e6, 1e5, 100 } or { 1e4, 1e3, 10 }
for _, stream in ipairs(harness.on_gpu and { ffi.cast("void *", internal.stream()), false } or { false }) do
  for i, count in ipairs(batches) do
    for _, name in ipairs { "checked", "queued" } do
      compare(stream or nil, count, name, i < #batches and 0.95 or nil)
    end
  end
end
