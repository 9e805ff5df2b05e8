-- Reads the LuaLS annotations of lua/lumat/meta into a catalogue, for `help` and the reference.
-- A comment `-- topic: A sentence.` puts what follows it in the file under that topic; `-- topic:` adds to one.
local internal = require("lumat.core").internal
local map = require "lumat.map"

---A parameter, a result, or a field of a class.
---@class lumat.Slot
---@field name string
---@field type string
---@field text string
---@field optional boolean
---@field example? string
---@field topic? string

---A function, a property or a sub-table. A method that is also a function of `lm` shares that one's entry.
---@class lumat.Entry
---@field name string Such as "lm.blas.axpy", "Sparse.copy" or "Array.shape".
---@field kind "function"|"method"|"property"|"table"
---@field text string
---@field example? string
---@field topic? string
---@field type? string
---@field params lumat.Slot[]
---@field returns lumat.Slot[]
---@field overloads string[]
---@field receivers string[] The classes that have this function as a method.

---@class lumat.Class
---@field text string
---@field example? string
---@field parents string[]
---@field fields lumat.Slot[]
---@field overloads string[]
---@field path? string Where it lies in `lm`, if it is a table of functions.

---@class lumat.Topic
---@field name string
---@field text string

local catalogue = {
  entries = {}, ---@type lumat.Entry[]
  named = {}, ---@type table<string, lumat.Entry>
  classes = {}, ---@type table<string, lumat.Class>
  aliases = {}, ---@type table<string, lumat.Slot>
  topics = {}, ---@type lumat.Topic[]
}

local PRIVATE = { ["lumat.core"] = true, ["lumat.internal"] = true }
local OPENERS, CLOSERS = "[({<[]", "[)}>%]]"

---A type ends at a space that is outside brackets and quotes, and does not follow a colon.
---@param text string
---@return string type
---@return string rest
local function split_type(text)
  local depth, quoted = 0, false
  for at, char in text:gmatch "()(.)" do
    if char == '"' then
      quoted = not quoted
    elseif not quoted and char == " " and depth == 0 and text:sub(at - 1, at - 1) ~= ":" then
      return text:sub(1, at - 1), text:sub(at + 1)
    elseif not quoted then
      depth = depth + (char:find(OPENERS) and 1 or char:find(CLOSERS) and -1 or 0)
    end
  end
  return text, ""
end

---@param text string a name, a type and a description
---@return lumat.Slot
local function named_slot(text)
  local name, mark, rest = text:match "^([^%s?]+)(%??) (.*)$"
  local type, description = split_type(rest)
  return { name = name, type = type, text = description, optional = mark == "?" }
end

---@param text string a type, and perhaps a name and a description
---@return lumat.Slot
local function result_slot(text)
  local type, rest = split_type(text)
  local name, description = rest:match "^(%S*) ?(.*)$"
  return { name = name, type = type, text = description, optional = false }
end

---@param lines string[] a run of `---` comments, less the dashes
---@return table comment its text, its example, and a list for each tag
local function read_comment(lines)
  local comment, prose = { class = {}, alias = {}, field = {}, param = {}, overload = {}, ["return"] = {} }, {}
  for _, line in ipairs(lines) do
    local tag, rest = line:match "^@(%a+) ?(.*)$"
    table.insert(tag and (comment[tag] or {}) or prose, rest or line)
  end
  local text = table.concat(prose, "\n")
  comment.example = text:match "```lua\n(.-)\n```"
  comment.text = text:gsub("\n?```lua\n.-\n```", ""):gsub("\n", " ")
  return comment
end

---A class may be declared in parts. The example of a part serves its fields.
---@param comment table
---@param topic? string
---@return string name
local function add_class(comment, topic)
  local name, parents = comment.class[1]:match "^([%w_.]+):? ?(.*)$"
  local class = catalogue.classes[name] or { text = "", parents = {}, fields = {}, overloads = {} }
  catalogue.classes[name] = class
  class.text, class.example = class.text ~= "" and class.text or comment.text, class.example or comment.example
  class.overloads = comment.overload[1] and comment.overload or class.overloads
  for parent in parents:gmatch "[%w_.]+" do
    table.insert(class.parents, parent)
  end
  for _, field in ipairs(map(comment.field, named_slot)) do
    field.example, field.topic = comment.example, topic
    class.fields[#class.fields + 1] = field.name:find "^[%a_]" and field or nil
  end
  return name
end

---@param comment table
local function add_aliases(comment)
  for _, alias in ipairs(map(comment.alias, named_slot)) do
    alias.text, alias.example = alias.text ~= "" and alias.text or comment.text, comment.example
    catalogue.aliases[alias.name] = alias
  end
end

---@param name string
---@param kind string
---@param source table a comment or a field
---@param topic? string
---@return lumat.Entry
local function add_entry(name, kind, source, topic)
  local entry = {
    name = name, kind = kind, text = source.text, example = source.example, type = source.type, topic = topic,
    params = map(source.param or {}, named_slot), returns = map(source["return"] or {}, result_slot),
    overloads = source.overload or {}, receivers = {},
  }
  catalogue.named[name] = entry
  table.insert(catalogue.entries, entry)
  return entry
end

---Records classes and aliases. Lines of code are returned for later, as they may use a class of another file.
---@param source string
---@param statements table[] gets each line of code, with its comment, its topic and the classes of the file's locals
local function read_file(source, statements)
  local lines, locals, topic = {}, {}, nil
  for line in (source .. "\n"):gmatch "(.-)\n" do
    if line:find "^%-%-%-" then
      lines[#lines + 1] = line:sub(4)
    else
      local comment, heading, summary = read_comment(lines), line:match "^%-%- (%l+):%s?(.*)$"
      local class = comment.class[1] and add_class(comment, topic)
      add_aliases(comment)
      lines, topic, locals[line:match "^local (%w+)" or ""] = {}, heading or topic, class
      catalogue.topics[#catalogue.topics + 1] = heading and summary ~= "" and { name = topic, text = summary } or nil
      table.insert(statements, { code = line, comment = comment, topic = topic, locals = locals })
    end
  end
end

---@param class string
---@return string
local function path_of(class)
  return catalogue.classes[class].path or class:match "[^.]+$"
end

---@param name string such as "blas.axpy", in a file that has the local `blas`
---@param locals table<string, string>
---@return string? name such as "lm.blas.axpy"; nil if it is private
local function public_name(name, locals)
  local head, rest = name:match "^(%w+)[.:](.*)$"
  return locals[head] and not PRIVATE[locals[head]] and path_of(locals[head]) .. "." .. rest or nil
end

---@param statement table
local function declare(statement)
  local declared, subtable = statement.code:match "^function ([%w_.:]+)", statement.code:match "^([%w_.]+) = {}"
  local name = (declared or subtable) and public_name(declared or subtable, statement.locals)
  if name and (declared or statement.comment.text ~= "") then
    local kind = subtable and "table" or declared:find ":" and "method" or "function"
    add_entry(name, kind, statement.comment, statement.topic)
  end
end

---@param entry lumat.Entry
---@param name string such as "Array.solve"
local function add_method(entry, name)
  catalogue.named[name] = entry
  table.insert(entry.receivers, (name:match "^%w+"))
end

---Reads `Array.solve = lm.solve`, and lists of such.
---@param statement table
local function share(statement)
  local methods, functions = statement.code:match "^(%u[%w_., ]+) = (%l[%w_., ]+)$"
  local next_function = (functions or ""):gmatch "[%w_.]+"
  for method in (methods or ""):gmatch "[%w_.]+" do
    local shared = next_function()
    add_method(assert(catalogue.named[public_name(shared, statement.locals)], shared), method)
  end
end

---The fields of a class, and then those that it inherits.
---@param class string
---@return lumat.Slot[]
function catalogue.fields_of(class)
  local fields = { unpack(catalogue.classes[class].fields) }
  for _, parent in ipairs(catalogue.classes[class].parents) do
    for _, field in ipairs(catalogue.fields_of(parent)) do
      fields[#fields + 1] = field
    end
  end
  return fields
end

---A function that is declared as a field takes its parameters from its type, and that type's example too, with its
---own name in the place of NAME.
---@param field lumat.Slot
local function add_elementwise(field)
  local alias = catalogue.aliases[field.type]
  local source = { text = field.text, example = alias.example and alias.example:gsub("NAME", field.name), param = {} }
  for name, type in alias.type:gmatch "([%w?]+): ([%w.]+)" do
    table.insert(source.param, name .. " " .. type)
  end
  local entry = add_entry("lm." .. field.name, "function", source, field.topic)
  add_method(entry, "Array." .. field.name)
  add_method(entry, "Sparse." .. field.name)
end

local function add_fields()
  for _, field in ipairs(catalogue.classes.lumat.fields) do
    local class = catalogue.classes[field.type]
    class.path = "lm." .. field.name
    local text = field.text ~= "" and field.text or class.text
    add_entry(class.path, "table", { text = text, example = class.example, overload = class.overloads }, field.topic)
  end
  for _, field in ipairs(catalogue.classes["lumat.Elementwise"].fields) do
    add_elementwise(field)
  end
  for _, class in ipairs { "Array", "Sparse" } do
    for _, field in ipairs(catalogue.classes["lumat." .. class].fields) do
      add_entry(class .. "." .. field.name, "property", field, field.topic)
    end
  end
end

local sources, files, statements = internal.annotations(), {}, {}
for name in pairs(sources) do
  files[#files + 1] = name
end
-- The file that introduces a topic comes before those that add to it.
table.sort(files, function(a, b)
  local a_adds, b_adds = sources[a]:find "\n%-%- %l+:\n", sources[b]:find "\n%-%- %l+:\n"
  return not a_adds == not b_adds and a < b or not a_adds and b_adds ~= nil
end)
for _, name in ipairs(files) do
  read_file(sources[name], statements)
end
catalogue.classes.lumat.path = "lm"
add_fields()
map(statements, declare)
map(statements, share)
table.sort(catalogue.topics, function(a, b) return a.name < b.name end)

return catalogue
