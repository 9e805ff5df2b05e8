-- The report of --profile. What a call does inside another, as in a recorded function, counts for the inner one.
local internal = require("lumat.core").internal

local profile = {}

local MOST_LINES = 20

---@class lumat.ProfileRow
---@field name string
---@field calls integer
---@field seconds number
---@field launches integer
---@field waits integer
---@field compiles integer

---@type table<string, lumat.ProfileRow>, table<string, lumat.ProfileRow>
local operations, lines = {}, {}

---@param rows table<string, lumat.ProfileRow>
---@param name string
---@return lumat.ProfileRow
local function row_of(rows, name)
  rows[name] = rows[name] or { name = name, calls = 0, seconds = 0, launches = 0, waits = 0, compiles = 0 }
  return rows[name]
end

local script = row_of(operations, "(Lua)")
local current = script

---@type fun(): number, integer, integer, integer
local read_counters
local last = {}

---The first line on the stack that is not lumat's own.
---@return string?
local function script_line()
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sl")
    if not frame or frame.currentline > 0 and not frame.source:find "^=lumat/" then
      return frame and ("%s:%d"):format(frame.short_src, frame.currentline)
    end
  end
end

---Charges the current operation with all since the last charge, and makes another the current one.
---@param next lumat.ProfileRow
local function switch_to(next)
  local now, launches, waits, compiles = read_counters()
  local line = waits > last[3] and script_line()
  if line then
    local row = row_of(lines, line .. "  " .. current.name)
    row.waits, row.seconds = row.waits + waits - last[3], row.seconds + now - last[1]
  end
  current.seconds, current.launches = current.seconds + now - last[1], current.launches + launches - last[2]
  current.waits, current.compiles = current.waits + waits - last[3], current.compiles + compiles - last[4]
  last[1], last[2], last[3], last[4], current = now, launches, waits, compiles, next
end

---@param outer lumat.ProfileRow
---@param ok boolean
---@return any ...
local function leave(outer, ok, ...)
  switch_to(outer)
  if not ok then
    error((...), 0)
  end
  return ...
end

---@param name string
---@param binding function
---@return any ...
local function measure(name, binding, ...)
  local outer, row = current, row_of(operations, name)
  row.calls = row.calls + 1
  switch_to(row)
  return leave(outer, pcall(binding, ...))
end

function profile.start()
  read_counters = internal.set_profiler(measure)
  last = { read_counters() }
end

---@param rows table<string, lumat.ProfileRow>
---@param field "seconds"|"waits"
---@return lumat.ProfileRow[] from the largest
local function sorted(rows, field)
  local list = {}
  for _, row in pairs(rows) do
    list[#list + 1] = row
  end
  table.sort(list, function(a, b) return a[field] > b[field] or a[field] == b[field] and a.name < b.name end)
  return list
end

---Stops counting, and writes the report to standard error. Calls that only look at an array's shape are left out.
function profile.report()
  switch_to(script)
  internal.set_profiler(nil)
  local total, text = 0, {}
  for _, row in pairs(operations) do
    total = total + row.seconds
  end
  text[1] = ("%-24s %9s %12s %9s %9s %9s"):format("operation", "calls", "ms", "launches", "waits", "compiles")
  for _, row in ipairs(sorted(operations, "seconds")) do
    if row.launches + row.waits > 0 or row.seconds > total / 100 then
      text[#text + 1] = ("%-24s %9s %12.3f %9d %9d %9d"):format(
        row.name, row == script and "" or row.calls, 1e3 * row.seconds, row.launches, row.waits, row.compiles)
    end
  end
  text[#text + 1] = ("%-24s %9s %12.3f\n"):format("total", "", 1e3 * total)
  text[#text + 1] = next(lines) and ("%9s %12s  %s"):format("waits", "ms", "line") or "No line of the script waited."
  for i, row in ipairs(sorted(lines, "waits")) do
    text[#text + 1] = i <= MOST_LINES and ("%9d %12.3f  %s"):format(row.waits, 1e3 * row.seconds, row.name) or nil
  end
  io.stdout:flush()
  io.stderr:write(table.concat(text, "\n"), "\n")
end

return profile
