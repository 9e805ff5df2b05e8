-- Runs the examples of the annotations and of the manual, and compares what they print with their `-->` comments.
local lfs = require "lfs"
local lm = require "lumat"
local system = require "spec.support.system"

local snippets = {}

local HEADING = "%w+ array %b() on [%w:]+"

-- Brackets, spacing, the slashes that stand for line breaks, and the device's name do not count.
local function words_of(text)
  local words = {}
  for word in text:gsub("on cuda:%d+", "on cpu"):gmatch "[^%s%[%]/]+" do
    words[#words + 1] = word
  end
  return words
end

local function same_word(printed, promised)
  local a, b = tonumber(printed), tonumber(promised)
  return printed == promised or a and b and math.abs(a - b) <= 1e-9 * math.max(1, math.abs(b))
end

-- A comment may leave out the headings of arrays.
function snippets.agrees(printed, promised)
  local got = words_of(promised:find(HEADING) and printed or printed:gsub(HEADING, ""))
  local wanted = words_of(promised)
  for i = 1, math.max(#got, #wanted) do
    if not same_word(got[i], wanted[i]) then
      return false
    end
  end
  return true
end

-- The text of the `-->` comments, by the line of code that they are on or follow.
local function promises_of(code)
  local promises, number, owner = {}, 0, nil
  for line in (code .. "\n"):gmatch "(.-)\n" do
    number = number + 1
    owner = line:find "^%s*%-%->" and owner or number
    local promise = line:match "%-%->(.*)"
    promises[owner] = promise and (promises[owner] or "") .. " " .. promise or promises[owner]
  end
  return promises
end

-- Standard output is kept from the test's report, and the working folder is a scratch one.
local function run_apart(chunk)
  local folder, before, stdout = system.folder(), lfs.currentdir(), io.stdout
  local sink = assert(io.open("/dev/null", "w"))
  assert(lfs.chdir(folder.name))
  rawset(io, "stdout", sink)
  io.output(sink)
  local ok, failure = pcall(function()
    chunk()
    lm.sync()
  end)
  io.output(stdout)
  rawset(io, "stdout", stdout)
  sink:close()
  assert(lfs.chdir(before))
  folder:remove()
  return ok, failure
end

-- Raises if the code fails or prints something else than it says. `globals` are its own. The place at the start
-- of a printed error does not count.
function snippets.run(code, name, globals)
  local printed = {}
  function globals.print(...)
    local line = debug.getinfo(2, "l").currentline
    for i = 1, select("#", ...) do
      printed[line] = (printed[line] or "") .. " " .. tostring((select(i, ...))):gsub("^%S+:%d+: ", "")
    end
  end
  assert(run_apart(setfenv(assert(loadstring(code, "=" .. name)), setmetatable(globals, { __index = _G }))))
  for line, promise in pairs(promises_of(code)) do
    if not snippets.agrees(printed[line] or "", promise) then
      error(("%s:%d: printed%s, not%s"):format(name, line, printed[line] or " nothing", promise), 0)
    end
  end
end

-- Whether the code needs gnuplot, and that is missing.
function snippets.lacks_gnuplot(code)
  return (code:find "plot%(" or code:find "file = ") and os.execute "command -v gnuplot >/dev/null" ~= 0
end

return snippets
