-- The prompt's statements. The program reads the lines, and shows the errors that these functions return.
local lm = require("lumat.core").lm

local repl = { complete = require "lumat.completion" }

local MOST_FIELDS, LINE_WIDTH = 20, 100

---The lines of a statement that is not finished.
local pending = ""

---@param value any
---@return boolean
local function is_plain_table(value)
  return type(value) == "table" and not rawget(debug.getmetatable(value) or {}, "__tostring")
end

---One line for a field of a table.
---@param value any
---@return string
local function brief(value)
  if is_plain_table(value) then
    return "{...}"
  end
  return type(value) == "string" and ("%q"):format(value):gsub("\\\n", "\\n") or tostring(value):match "[^\n]*"
end

---A table shows its fields, as a shape or a solver's report should.
---@param value any
---@return string
local function shown(value)
  if not is_plain_table(value) then
    return tostring(value)
  end
  local fields, named = {}, {}
  for i, item in ipairs(value) do
    fields[i] = i <= MOST_FIELDS and brief(item) or i == MOST_FIELDS + 1 and "..." or nil
  end
  for key, item in pairs(value) do
    if type(key) ~= "number" or key < 1 or key > #value or key % 1 ~= 0 then
      named[#named + 1] = ("%s = %s"):format(type(key) == "string" and key or "[" .. brief(key) .. "]", brief(item))
    end
  end
  table.sort(named)
  for i = 1, math.min(#named, MOST_FIELDS + 1) do
    fields[#fields + 1] = i <= MOST_FIELDS and named[i] or "..."
  end
  local line = table.concat(fields, ", ")
  return #line <= LINE_WIDTH and "{" .. line .. "}" or "{\n  " .. table.concat(fields, ",\n  ") .. "\n}"
end

---Waits first, so that an error that the device sees belongs to the statement that caused it.
local function show_results(...)
  lm.sync()
  local count, texts = select("#", ...), {}
  for i = 1, count do
    texts[i] = shown((select(i, ...)))
  end
  if count > 0 then
    local line = table.concat(texts, "\t")
    rawset(_G, "_", (...))
    io.stdout:write(line:find "\n" and table.concat(texts, "\n") or line, "\n")
  end
end

---@param failure any
---@return string
local function error_line(failure)
  local ok, text = pcall(shown, failure)
  return "error: " .. (ok and text or type(failure)):gsub("^stdin:%d+: ", ""):gsub("%s*\n%s*", " ")
end

---An expression is not left as a tail call, which would have no line in errors. A leading `local` is dropped, since
---the variable would end with its statement.
---@param source string
---@return function?
---@return string? problem
local function compile(source)
  local expression, unfinished = loadstring("return " .. source, "=stdin")
  if expression then
    return loadstring("return (function(...) return ... end)(" .. source .. "\n)", "=stdin") or expression
  end
  local statement, problem = loadstring(source, "=stdin")
  if statement then
    return loadstring((source:gsub("^%s*local%s", "")), "=stdin") or statement
  end
  return nil, unfinished and unfinished:find "'<eof>'$" and unfinished or problem
end

---@param line string
---@return boolean continues whether the statement needs more lines
---@return string? error
function repl.feed(line)
  local source = pending .. line
  local chunk, problem = compile(source)
  pending = problem and problem:find "'<eof>'$" and source or ""
  if not chunk then
    return pending ~= "", pending == "" and error_line(problem) or nil
  end
  local ok, failure = pcall(function() show_results(chunk()) end)
  if not ok then
    pcall(lm.sync)
    return false, error_line(failure)
  end
  return false
end

---Forgets an unfinished statement.
function repl.cancel()
  pending = ""
end

---@return boolean continues
---@return string? error
function repl.finish()
  return false, pending ~= "" and error_line(select(2, compile(pending))) or nil
end

function repl.greet()
  local info = lm.info()
  io.stdout:write(("lumat %s on %s (%s)\n"):format(info.version, info.device, info.name))
  io.stdout:write "The library is lm. Try help(), help(lm.solve) and Tab; Ctrl-D leaves.\n"
end

---Leaves alone what a script before the prompt has defined.
function repl.start()
  for name, value in pairs { lm = lm, help = lm.help } do
    if rawget(_G, name) == nil then
      rawset(_G, name, value)
    end
  end
end

return repl
