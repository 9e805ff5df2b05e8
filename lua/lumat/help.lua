-- Finds what `help` is asked about in the annotations, and lays it out as text.
local catalogue = require "lumat.annotations"
local core = require "lumat.core"
local lm, factors_meta = core.lm, debug.getregistry()["lumat.factors"]

local help = {}

local WIDTH, WIDEST_TERM, MOST_SUGGESTIONS = 80, 34, 5
local RECEIVERS = { A = "Array", S = "Sparse", F = "Factors" }

---@param text string
---@param first string what starts the first line; the others are indented as far
---@return string
local function wrapped(text, first)
  local lines, line = {}, first
  for word in text:gmatch "%S+" do
    if #line > #first and #line + 1 + #word > WIDTH then
      lines[#lines + 1], line = line, (" "):rep(#first)
    end
    line = line .. (#line > #first and " " or "") .. word
  end
  lines[#lines + 1] = line:gsub("%s+$", "")
  return table.concat(lines, "\n")
end

---@param title string
---@param rows string[][] each a term and its description
---@return string? section nil if there are no rows
local function listing(title, rows)
  local width, lines = 0, { title }
  for _, row in ipairs(rows) do
    width = #row[1] <= WIDEST_TERM and math.max(width, #row[1]) or width
  end
  for _, row in ipairs(rows) do
    lines[#lines + 1] = #row[1] > width and "  " .. row[1] or nil
    lines[#lines + 1] = wrapped(row[2], ("  %-" .. width + 2 .. "s"):format(#row[1] > width and "" or row[1]))
  end
  return rows[1] and table.concat(lines, "\n")
end

---@param ... string? sections, of which some may be missing
---@return string
local function page(...)
  local sections = {}
  for i = 1, select("#", ...) do
    local section = select(i, ...)
    sections[#sections + 1] = section ~= "" and section or nil
  end
  return table.concat(sections, "\n\n")
end

---@param example? string
---@return string?
local function example_section(example)
  return example and "Example:\n  " .. example:gsub("\n", "\n  ")
end

---A type without the prefix, and with an alias that is only a choice of words spelt out.
---@param type string
---@return string
function help.type_text(type)
  return (type:gsub("lumat%.(%w+)", function(name)
    local alias = catalogue.aliases["lumat." .. name]
    return alias and (alias.type:find '^"' or alias.type == "any") and #alias.type < WIDEST_TERM and alias.type or name
  end))
end

---@param slots lumat.Slot[]
---@param first integer
---@return string
local function names_of(slots, first)
  local names = {}
  for i = first, #slots do
    local name = slots[i].name ~= "" and slots[i].name or help.type_text(slots[i].type)
    names[#names + 1] = slots[i].optional and "[" .. name .. "]" or name
  end
  return table.concat(names, ", ")
end

---The name as it is written in a script: "lm.solve", "S:copy" or "A.shape".
---@param entry lumat.Entry
---@return string
function help.title(entry)
  return (entry.name:gsub("^(%u)%w*%.", entry.kind == "method" and "%1:" or "%1."))
end

---@param entry lumat.Entry
---@return string
function help.signature(entry)
  if entry.kind == "table" or entry.kind == "property" then
    return help.title(entry) .. (entry.type and " -> " .. help.type_text(entry.type) or "")
  end
  local results = names_of(entry.returns, 1)
  results = (results == "" or results == "any") and "" or " -> " .. results
  return ("%s(%s)%s"):format(help.title(entry), names_of(entry.params, 1), results)
end

---@param entry lumat.Entry
---@return string
local function signatures(entry)
  local lines = { help.signature(entry) }
  for _, receiver in ipairs(entry.receivers) do
    lines[#lines + 1] = ("%s:%s(%s)"):format(receiver:sub(1, 1), entry.name:match "[^.]+$", names_of(entry.params, 2))
  end
  for _, overload in ipairs(entry.overloads) do
    local form = help.type_text(overload):gsub("^fun", ""):gsub("%): ", ") -> ")
    lines[#lines + 1] = wrapped(form:sub(2), help.title(entry) .. "(")
  end
  return table.concat(lines, "\n")
end

---@param slots lumat.Slot[]
---@return string[][] rows
local function slot_rows(slots)
  local rows = {}
  for i, slot in ipairs(slots) do
    local text = slot.text ~= "" and slot.text or (catalogue.aliases[slot.type] or slot).text
    rows[i] = { slot.name, help.type_text(slot.type) .. (text ~= "" and ": " .. text or "") }
  end
  return rows
end

---The class of a function's options.
---@param entry lumat.Entry
---@return string?
function help.options_of(entry)
  local last = entry.params[#entry.params]
  return last and last.type:match "lumat%.%w*Options"
end

---The fields of a result that is a record, such as a solver's report.
---@param entry lumat.Entry
---@return string?
local function result_fields(entry)
  for _, result in ipairs(entry.returns) do
    local class = catalogue.classes[result.type]
    if class and not class.parents[1] then
      return listing(("Fields of %s:"):format(help.type_text(result.type)), slot_rows(class.fields))
    end
  end
end

---@param slots lumat.Slot[]
---@param keep fun(slot: lumat.Slot): any
---@return string[][] rows
local function some_rows(slots, keep)
  local kept = {}
  for _, slot in ipairs(slots) do
    kept[#kept + 1] = keep(slot) and slot or nil
  end
  return slot_rows(kept)
end

---@param belongs fun(entry: lumat.Entry): any
---@return string[][] rows the title and first sentence of each entry that belongs
---@return string? example the first that they have
local function summaries(belongs)
  local rows, example = {}, nil
  for _, entry in ipairs(catalogue.entries) do
    if belongs(entry) then
      rows[#rows + 1] = { help.title(entry), entry.text:match "^(.-%.) [%u`]" or entry.text }
      example = example or entry.kind ~= "property" and entry.example or nil
    end
  end
  return rows, example
end

---@param entry lumat.Entry
---@return string
local function entry_page(entry)
  local options, prefix = help.options_of(entry), entry.name .. "."
  local members, example = summaries(function(other) return other.name:sub(1, #prefix) == prefix end)
  return page(
    signatures(entry),
    wrapped(entry.text, ""),
    listing("Arguments:", some_rows(entry.params, function(param) return param.type ~= options end)),
    options and listing("Options:", slot_rows(catalogue.fields_of(options))),
    listing("Results:", some_rows(entry.returns, function(result) return result.text ~= "" end)),
    result_fields(entry),
    listing("Functions:", members),
    example_section(entry.example or example),
    entry.topic and ('See also help "%s".'):format(entry.topic)
  )
end

---@param name string
---@return string
local function class_page(name)
  local class, methods = catalogue.classes[name], {}
  for key, entry in pairs(catalogue.named) do
    methods[#methods + 1] = entry.kind ~= "property" and key:match("^" .. name:match "%w+$" .. "%.(.*)") or nil
  end
  table.sort(methods)
  local fields = slot_rows(methods[1] and class.fields or catalogue.fields_of(name))
  return page(name, wrapped(class.text, ""), listing("Fields:", fields),
    methods[1] and "Methods:\n" .. wrapped(table.concat(methods, " "), "  "), example_section(class.example))
end

---@param topic lumat.Topic
---@return string
local function topic_page(topic)
  local rows, example = summaries(function(entry) return entry.topic == topic.name end)
  return page(wrapped(topic.text, topic.name .. ": "), listing("Names:", rows), example_section(example))
end

---@return string
local function contents()
  local rows = {}
  for i, topic in ipairs(catalogue.topics) do
    rows[i] = { topic.name, topic.text }
  end
  return page(listing("Topics:", rows),
    'Ask for a topic, a name or a value:\n  help "sparse", help "blas.axpy", help(lm.solve), help(A)')
end

---The fewest insertions, deletions, changes and swaps of neighbouring letters that turn one word into the other.
---@param a string
---@param b string
---@return integer
local function edit_distance(a, b)
  local cost = {}
  for i = 0, #a do
    cost[i] = { [0] = i }
    for j = 1, #b do
      local swapped = i > 1 and j > 1 and a:sub(i - 1, i) == b:sub(j - 1, j):reverse()
      cost[i][j] = i == 0 and j or math.min(cost[i - 1][j] + 1, cost[i][j - 1] + 1,
        cost[i - 1][j - 1] + (a:byte(i) == b:byte(j) and 0 or 1), swapped and cost[i - 2][j - 2] + 1 or math.huge)
    end
  end
  return cost[#a][#b]
end

---How far a word is from a name: a slip of one letter, then a part of the name, a word of its description, two slips.
---One slip in three letters says as little as two in more.
---@param word string
---@param item lumat.Entry|lumat.Topic
---@return integer? rank nil if they have nothing in common
local function remoteness(word, item)
  local name = item.name:lower():match "[^.]*$"
  local distance = edit_distance(word, name)
  if distance <= math.min(1, #word - 1) then
    return distance == 1 and #word == 3 and name:sub(1, 3) ~= word and 4 or distance
  elseif #word < 3 then
    return nil
  end
  return (name:find(word, 1, true) or #name > 2 and word:sub(1, #name) == name) and 2
    or item.text:lower():find("%f[%w]" .. word:gsub("[%p%z]", ".")) and 3 or distance == 2 and #word > 3 and 4 or nil
end

---@param name string
---@return string[] near the nearest first, and functions before methods
local function near_names(name)
  local word, near, ranks = name:lower():match "[^.:]*$", {}, {}
  for _, list in ipairs { catalogue.entries, catalogue.topics } do
    for _, item in ipairs(list) do
      local title, rank = item.kind and help.title(item) or item.name, remoteness(word, item)
      near[#near + 1], ranks[title] = rank and title, rank and rank + (title:find "^%u" and 0.5 or 0)
    end
  end
  table.sort(near, function(a, b) return ranks[a] < ranks[b] or ranks[a] == ranks[b] and a < b end)
  return { unpack(near, 1, math.min(#near, MOST_SUGGESTIONS)) }
end

---@param name string such as "solve", "lm.blas.axpy", "axpy", "A:solve" or "Sparse.nnz"
---@return lumat.Entry?
local function entry_named(name)
  local key = name:gsub(":", "."):gsub("^lumat%.", ""):gsub("^(%u)%f[.]", RECEIVERS)
  local found = catalogue.named[key] or catalogue.named["lm." .. key]
  for _, entry in ipairs(catalogue.entries) do
    found = found or entry.name:sub(-#key - 1) == "." .. key and entry or nil
  end
  return found
end

---@param name string
---@return string
local function page_named(name)
  for _, topic in ipairs(catalogue.topics) do
    if topic.name == name then
      return topic_page(topic)
    end
  end
  local entry, type = entry_named(name), "lumat." .. name:gsub("^lumat%.", "")
  local alias = catalogue.aliases[type]
  local found = entry and entry_page(entry) or catalogue.classes[type] and class_page(type)
    or alias and page(wrapped(help.type_text(alias.type), type .. " = "), wrapped(alias.text, ""))
  if not found then
    local short = name:sub(1, 40)
    local near = table.concat(near_names(short), ", ")
    core.internal.raise(("help: nothing is called '%s'; %s"):format(
      short, near ~= "" and "did you mean " .. near .. "?" or "help() lists the topics"))
  end
  return found --[[@as string]]
end

---What a name of the catalogue stands for in the running library.
---@param name string
---@return any
local function value_of(name)
  ---@type any
  local value = { lm = lm, Array = core.methods, Sparse = core.sparse_methods, Factors = factors_meta.__index }
  for part in name:gmatch "[^.]+" do
    value = type(value) == "table" and value[part] or nil
  end
  return value
end

---@param value any
---@return string?
local function class_of(value)
  local meta = debug.getmetatable(value)
  return lm.is_array(value) and "lumat.Array" or lm.is_sparse(value) and "lumat.Sparse"
    or meta == core.complex_meta and "lumat.Complex"
    or meta == factors_meta and "lumat.Factors" or nil
end

---@param value any
---@return lumat.Entry
local function entry_of(value)
  local found
  for _, entry in ipairs(catalogue.entries) do
    found = found or rawequal(value_of(entry.name), value) and entry
  end
  if not found then
    core.internal.raise(("help: this %s is no part of lumat; help() lists the topics"):format(type(value)))
  end
  return found --[[@as lumat.Entry]]
end

---@param subject any
---@return string
function help.text(subject)
  local class = class_of(subject)
  if class then
    return class_page(class)
  elseif subject == nil or subject == lm then
    return contents()
  elseif type(subject) == "string" then
    return page_named(subject)
  end
  return entry_page(entry_of(subject))
end

---`help(lm.slove)` passes nil, which is not the same as no argument.
---@param ... any
function help.show(...)
  if select("#", ...) > 0 and ... == nil then
    core.internal.raise "help: the argument is nil; give the name in quotes to see those near it"
  end
  io.stdout:write(help.text((...)), "\n")
end

return help
