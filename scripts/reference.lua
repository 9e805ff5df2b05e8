-- Writes the reference from the annotations built into the program: `build/lumat scripts/reference.lua [FILE]`.
local catalogue = require "lumat.annotations"
local help = require "lumat.help"

local HEAD = [[
# Reference

Every public name, by topic. `A` is an array, `S` a sparse matrix and `F` what `lm.lu` returns. The middle column says
which of them have a function as a method, and brackets mark an argument that may be left out. `lm.help "name"` adds the
types and an example. A name that is not here, such as any in `lumat.core`, is private and may change.

`build/lumat scripts/reference.lua` makes this page from `lua/lumat/meta/`; change it there.
]]

local lines = { HEAD }

---@param ... string
local function row(...)
  local cells = { ... }
  for i, cell in ipairs(cells) do
    cells[i] = cell:gsub("|", "\\|")
  end
  lines[#lines + 1] = "| " .. table.concat(cells, " | ") .. " |"
end

---@param title string
---@param ... string the columns' names
local function start_table(title, ...)
  lines[#lines + 1] = title .. "\n"
  row(...)
  lines[#lines + 1] = ("|---"):rep(select("#", ...)) .. "|"
end

---Options that mean the same to several functions share a row.
---@param entries lumat.Entry[]
local function write_options(entries)
  local fields, takers = {}, {}
  for _, entry in ipairs(entries) do
    local options = help.options_of(entry)
    for _, field in ipairs(options and catalogue.fields_of(options) or {}) do
      fields[#fields + 1] = not takers[field] and field or nil
      takers[field] = takers[field] or {}
      table.insert(takers[field], (help.title(entry):gsub("^.*%.", "")))
    end
  end
  if fields[1] then
    start_table("", "option", "type", "of", "meaning")
  end
  for _, field in ipairs(fields) do
    local names = #takers[field] > 20 and table.concat(takers[field], ", ", 1, 3) .. " and their like"
      or table.concat(takers[field], ", ")
    row("`" .. field.name .. "`", "`" .. help.type_text(field.type) .. "`", names, field.text)
  end
end

for _, topic in ipairs(catalogue.topics) do
  local entries = {}
  start_table(("## %s\n\n%s"):format(topic.name, topic.text), "name", "method of", "meaning")
  for _, entry in ipairs(catalogue.entries) do
    if entry.topic == topic.name then
      entries[#entries + 1] = entry
      row("`" .. help.signature(entry) .. "`", (table.concat(entry.receivers, " "):gsub("%l", "")), entry.text)
    end
  end
  write_options(entries)
  lines[#lines + 1] = ""
end

local file = assert(io.open(arg[1] or arg[0]:gsub("scripts/reference%.lua$", "docs/reference.md"), "w"))
assert(file:write((table.concat(lines, "\n"):gsub("\n\n\n", "\n\n"))))
assert(file:close())
