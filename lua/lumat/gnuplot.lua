-- Runs gnuplot on a script of ours. What users wrote reaches it only as escaped bytes, and file names not at all.
local internal = require("lumat.core").internal

local gnuplot = {}

local TERMINALS = { png = "pngcairo size %d,%d", svg = "svg size %d,%d background 'white'" }
local NOT_FOUND = 127 * 256 -- the shell's status

---Replaces what would spoil a terminal or an SVG file: control characters, and bytes that are not UTF-8.
---@param text string
---@return string
function gnuplot.printable(text)
  return (text:gsub("[%z\1-\9\11-\31\127]", " "):gsub("[\128-\255][\128-\191]*", function(char)
    local lead = char:byte()
    return #char ~= (lead > 244 and 0 or lead >= 240 and 4 or lead >= 224 and 3 or lead >= 194 and 2) and "?" or nil
  end))
end

---A gnuplot string in which quotes, backquotes and line ends are inert.
---@param text string
---@return string
function gnuplot.string(text)
  return '"' .. gnuplot.printable(text):gsub("[^A-Za-z0-9 ]", function(char)
    return (char:byte() < 64 and "\\%04o" or "\\%03o"):format(char:byte())
  end) .. '"'
end

---@param word string
---@return string
local function shell_word(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

---@param path string
---@return string
local function take_file(path)
  local file = assert(io.open(path, "rb"))
  local bytes = file:read "*a"
  file:close()
  os.remove(path)
  return bytes
end

---@param path string
---@param bytes string
---@return string? problem
local function write_file(path, bytes)
  local file, problem = io.open(path, "wb")
  if not file then
    return problem and problem:sub(#path + 3)
  end
  local _, unwritten = file:write(bytes)
  local _, unclosed = file:close()
  return unwritten or unclosed
end

---@param name string the public function
---@param script string
---@return string picture
local function run(name, script)
  local input, output, errors = os.tmpname(), os.tmpname(), os.tmpname()
  local unwritten = write_file(input, script)
  local command = ("gnuplot -d <%s >%s 2>%s"):format(shell_word(input), shell_word(output), shell_word(errors))
  local status, _, code = os.execute(unwritten and "false" or command)
  local _, picture, complaint = os.remove(input), take_file(output), take_file(errors)
  if status == NOT_FOUND or code == 127 then
    internal.raise(name .. ": this needs the program gnuplot, which was not found (Debian's is gnuplot-nox)")
  elseif status ~= 0 and status ~= true then
    internal.raise(("%s: gnuplot failed: %s"):format(name, unwritten or complaint:match "([^\n]*)%s*$"))
  end
  return picture
end

---The `set terminal` line for a picture.
---@param name string
---@param options lumat.PictureOptions
---@return string
local function terminal_of(name, options)
  if not options.file then
    return "set terminal dumb noenhanced nofeed size 79,24"
  end
  local terminal = TERMINALS[(options.file:match "%.(%w+)$" or ""):lower()]
  if not terminal or options.file:find "%z" then
    internal.raise(("%s: file must end in .png or .svg, not '%s'"):format(name, options.file:gsub("%c", "?")))
  end
  return "set terminal " .. terminal:format(options.width or 800, options.height or 600) .. " noenhanced"
end

---Draws to `options.file`, which is replaced in one step, or else to standard output.
---@param name string the public function
---@param options lumat.PictureOptions
---@param commands string[] lines of the script
function gnuplot.draw(name, options, commands)
  local lines = { "set encoding utf8", terminal_of(name, options) }
  for _, label in ipairs { "title", "xlabel", "ylabel" } do
    lines[#lines + 1] = options[label] and ("set %s %s"):format(label, gnuplot.string(options[label])) or nil
  end
  local picture = run(name, table.concat(lines, "\n") .. "\n" .. table.concat(commands, "\n") .. "\n")
  if not options.file then
    io.stdout:write((picture:gsub(" +\n", "\n"):gsub("^%s*\n", ""):gsub("%s*$", "\n", 1)))
    return
  end
  local draft = ("%s.%.0f.part"):format(options.file, internal.now() * 1e6)
  local problem = write_file(draft, picture) or select(2, os.rename(draft, options.file))
  if problem then
    os.remove(draft)
    internal.raise(("%s: %s: %s"):format(name, options.file, problem))
  end
end

return gnuplot
