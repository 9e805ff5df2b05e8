-- Timing, peers and the table that every suite prints.
local ffi = require "ffi"
local lm = require "lumat"
local internal = require("lumat.core").internal

ffi.cdef [[
  char *realpath(const char *path, char *resolved);
  void vendor_open(void *stream);
  void vendor_start_clock(void);
  double vendor_stop_clock(void);
  void vendor_copy(void *target, const void *source, size_t bytes);
]]

local harness = {}

harness.on_gpu = lm.device() ~= "cpu"
harness.program = ffi.string(ffi.C.realpath("/proc/self/exe", ffi.new "char[4096]"))
harness.folder = debug.getinfo(1, "S").source:match "^@(.*)/[^/]*$"
harness.wrong, harness.missed = 0, 0

--- BLAS's letter for each type, as the vendor functions take it.
harness.letters = { f32 = ("S"):byte(), f64 = ("D"):byte(), c64 = ("C"):byte(), c128 = ("Z"):byte() }

local MOST_RUNS = 200

--- A time is the median of at least this many runs, which take at least this long in all.
harness.effort = { runs = 3, seconds = 0.02 }

---@type any
local library

--- The baselines in bench/vendor/ for the default device, after adding these C declarations.
---@param declarations? string
---@return any
function harness.vendor(declarations)
  ffi.cdef(declarations or "")
  if not library then
    local name = harness.on_gpu and "cuda" or "cpu"
    library = ffi.load(("%s/bench/libvendor_%s.so"):format(harness.program:match "^(.*)/", name))
    if harness.on_gpu then
      library.vendor_open(ffi.cast("void *", internal.stream()))
    end
  end
  return library
end

--- The address of an array's first element. Keep the array alive while it is in use.
---@param array lumat.Array
---@return ffi.cdata*
function harness.pointer(array)
  return ffi.cast("void *", internal.address(array))
end

--- The addresses of a batch's members, on the device, as cuBLAS's batched routines take them.
---@param batch lumat.Array with one batch axis
---@return lumat.Array
function harness.addresses(batch)
  local first, step = internal.address(batch), batch.strides[1] * lm.dtype(batch.dtype).size
  return lm.range(first, first + step * (#batch - 1), step)
end

--- Frees the arrays among what a timed function returned, also inside a table.
local function discard(...)
  for _, result in pairs { ... } do
    if lm.is_array(result) or lm.is_sparse(result) then
      result:free()
    elseif type(result) == "table" then
      for _, part in pairs(result) do
        discard(part)
      end
    end
  end
end

---@param times number[] which are sorted in place
---@return number
function harness.median(times)
  table.sort(times)
  return times[math.ceil(#times / 2)]
end

---@param measure fun(): number
---@return number
local function median_of(measure)
  measure()
  local times, start = {}, internal.now()
  repeat
    times[#times + 1] = measure()
    local spent = internal.now() - start
  until spent > 1 or #times == MOST_RUNS or (#times >= harness.effort.runs and spent > harness.effort.seconds)
  return harness.median(times)
end

--- The median times of both sides, which take turns because a host's speed drifts.
---@param turns integer
---@param clock fun(call: function): number
---@param ours function
---@param theirs? function without it, `ours` is timed once
---@return number, number?
function harness.in_turns(turns, clock, ours, theirs)
  if not theirs then
    return clock(ours)
  end
  local our_times, their_times = {}, {}
  for turn = 1, turns do
    our_times[turn] = clock(ours)
    their_times[turn] = clock(theirs)
  end
  return harness.median(our_times), harness.median(their_times)
end

--- The median wall time of a call and a wait. Whatever fn returns is freed, so it returns no `out`.
---@param fn function
---@param restore? function runs before each call, outside the time
---@param waits? boolean the call ends with a wait of its own, so none is added
---@return number seconds
function harness.wall(fn, restore, waits)
  return median_of(function()
    if restore then
      restore()
    end
    lm.sync()
    local start = internal.now()
    local first, second = fn()
    if not waits then
      lm.sync()
    end
    local seconds = internal.now() - start
    discard(first, second)
    return seconds
  end)
end

--- The median device time of a call that does not wait, by events around several queued ones. On
--- the CPU it is the wall time. Whatever fn returns is freed.
---@param fn function
---@param calls? integer queued between the events; 3 by default
---@return number seconds
function harness.device_time(fn, calls)
  if not harness.on_gpu then
    return harness.wall(fn)
  end
  local vendor = harness.vendor()
  calls = calls or 3
  return median_of(function()
    discard(fn()) -- keeps the card busy while the timed calls are queued
    vendor.vendor_start_clock()
    for _ = 1, calls do
      discard(fn())
    end
    return vendor.vendor_stop_clock() / calls
  end)
end

---@type number?
local copy_rate

--- Bytes a second, read and written, of the driver's copy of 1 GiB; nil on the CPU.
---@return number?
function harness.copy_rate()
  if harness.on_gpu and not copy_rate then
    local source, target = lm.random({ 2 ^ 28 }, { dtype = "f32" }), lm.empty({ 2 ^ 28 }, { dtype = "f32" })
    copy_rate = 2 ^ 31 / harness.device_time(function()
      harness.vendor().vendor_copy(harness.pointer(target), harness.pointer(source), 2 ^ 30)
    end)
    discard(source, target)
  end
  return copy_rate
end

--- Quotes one word for the shell.
---@param word string
---@return string
function harness.quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

--- Runs bench/<name>.lua on all cores, with no card, on a few of the arguments at a time. The kernels
--- that it needs are then in the cache; compiling them one by one takes longer than timing them.
---@param name string
---@param arguments string[]
function harness.precompile(name, arguments)
  local command = "LUMAT_COMPILE_FOR=sm_%s xargs -r -d '\\n' -n 2 -P $(nproc) env OMP_NUM_THREADS=1 %s --device cpu %s"
  local pipe = assert(io.popen(command:format(tostring(lm.info().capability):gsub("%.", ""),
    harness.quote(harness.program), harness.quote(("%s/%s.lua"):format(harness.folder, name))), "w"))
  pipe:write(table.concat(arguments, "\n"))
  pipe:close()
end

--- The shell command for bench/peers/<name>.py.
---@param name string
---@return string
function harness.python_command(name)
  return "python3 -B -W ignore " .. harness.quote(("%s/peers/%s.py"):format(harness.folder, name))
end

--- Runs bench/peers/<name>.py, which prints lines of "case<TAB>seconds". A peer that is not
--- installed gives no figures.
---@param name string
---@param argument? string
---@return table<string, number>
function harness.python(name, argument)
  local pipe = assert(io.popen(harness.python_command(name) .. (argument and " " .. harness.quote(argument) or "")))
  local seconds = {}
  for case, time in pipe:read("*a"):gmatch "([^\t\n]+)\t([^\n]+)" do
    seconds[case] = tonumber(time)
  end
  pipe:close()
  return seconds
end

---@class bench.Row
---@field case string
---@field seconds number lumat's time
---@field peer? string the peer's name
---@field peer_seconds? number
---@field target? number the least ratio of the peer's time to lumat's
---@field rate? number bytes that must move, over device time
---@field target_share? number the least share of the copy rate; with `target`, either will do
---@field error number of lumat's result, in the suite's own measure
---@field limit number which the error must not pass

local LINE = "%-40s %10s  %-22s %10s %7s %6s %9s  %s"

---@param format string
---@param value? number
---@return string
local function cell(format, value)
  return value and format:format(value) or "-"
end

--- Starts a table.
---@param title string says what the error column measures
function harness.heading(title)
  print("\n" .. title)
  print(LINE:format("case", "lumat us", "peer", "peer us", "ratio", "copy", "error", "target"))
end

--- Prints one row, and counts it if it is wrong or misses its target.
---@param row bench.Row
function harness.report(row)
  local ratio = row.peer_seconds and row.peer_seconds / row.seconds
  local share = row.rate and harness.copy_rate() and row.rate / harness.copy_rate()
  local targets, met = {}, false
  if row.target and ratio then
    targets[#targets + 1], met = ("%gx"):format(row.target), ratio >= row.target
  end
  if row.target_share and share then
    targets[#targets + 1], met = ("%g%%"):format(100 * row.target_share), met or share >= row.target_share
  end
  local verdict = table.concat(targets, " or ")
  if #targets > 0 and not met then
    harness.missed, verdict = harness.missed + 1, verdict .. " MISSED"
  end
  local right = row.error <= row.limit
  if not right then
    harness.wrong, verdict = harness.wrong + 1, verdict .. " WRONG"
  end
  print(LINE:format(
    row.case, cell("%.1f", row.seconds * 1e6),
    row.peer or "-", cell("%.1f", row.peer_seconds and row.peer_seconds * 1e6),
    cell("%.2fx", ratio), cell("%.0f%%", share and 100 * share), cell("%.2g", row.error), verdict
  ))
  io.stdout:flush()
  collectgarbage()
end

return harness
