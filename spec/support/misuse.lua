-- `lumat misuse.lua SEED SHARE` misuses every public function, and lists on standard error each call that fails badly.
-- SHARE is the part of all spoilt calls to try. It writes files into the current folder, and there keeps the text of
-- the running call in last-call.
local root = arg[0]:match "^(.*)spec/support/misuse%.lua$"
package.path = root .. "?.lua;" .. package.path
local lm = require "lumat"
local core = require "lumat.core"
local lfs = require "lfs"
local calls = require "spec.support.calls"
local system = require "spec.support.system"
local random = require("spec.support.checks").generator(tonumber(arg[1]))
local share = tonumber(arg[2])

-- What starts processes, opens sockets or changes the device of later calls.
local left_out = { ["lm.dist"] = true, ["lm.set_device"] = true }

local function list_of(text)
  local list = {}
  for item in text:gmatch "[^;%s][^;\n]*" do
    list[#list + 1] = item
  end
  return list
end

local numbers = list_of [[
0; 1; 2; -1; -4; 0.5; 9; 0/0; 1/0; -1/0; 2^31 - 1; 2^31; -2^31; 2^32 + 1; 2^53; -2^53; 2^63; 1e300
]]

local shapes = list_of [[
{}; { 0 }; { 1 }; { 3 }; { 0, 0 }; { 0, 3 }; { 3, 0 }; { 1, 1 }; { 3, 3 }; { 0, 3, 3 }; { 2, 0, 0 }; { 2, 3, 0 }
{ 1, 1, 1, 1, 1, 1, 3, 3 }; { 0, 2^40 }; { 2^40, 0 }; { 2^40, 0, 0 }; { 0, 2^29, 2^29 }; { 0, 2^31, 3 }
{ 2^40, 0, 3, 3 }
]]

local arrays = list_of [[
A; Z; tall; batch; x; X; scalar; places; sizes; S; T; list; vectors; A.T; x:expand(3, 3); x:slice { 3, 1, -1 }
A * (0/0); A * 0; A * 1e308; A:astype 'f16'; A:astype 'bool'; x:astype 'u8'; x:astype 'i64'; places * -9; places * 2^29
places:astype 'i64' * 2^53; scalar:astype 'i64' * -2^53; scalar * (0/0); S:astype 'i32'; S:astype 'c64'; S * (0/0)
S - S; lm.sparse(tall); lm.sparse.eye(0); lm.sparse.coo({}, {}, {}, { 3, 3 })
lm.sparse.coo({}, {}, {}, { 0, 2^31 - 2 }); lm.sparse.coo({ 1 }, { 2^31 - 2 }, { 1 }, { 3, 2^31 - 2 }); freed(A)
freed(x); freed(scalar); freed(S); { A, freed(A) }; { A, x }; { A, 1 }; { A, S }; { A, Z }; { lm.zeros { 0, 0 } }
{ A, nil, A }
]]

local others = list_of [[
nil; true; false; ''; 'N'; 'L'; 'f32'; 'cpu'; 'a\0b'; '%s%n'; ('long'):rep(2000); 'missing.npy'; lm.complex(1, 0/0)
lm.dtype 'c64'; lm.lu(A); twice; function() end; function() return 'text', {} end; coroutine.create(twice); io.stdin
1LL; newproxy(true); traced(); cyclic(); { {} }; { { 1 }, { 1, 2 } }; { 'a' }; { true }; { unknown = 1 }; { [0.5] = 1 }
{ 1, 1, 1, 1, 1, 1, 1, 1, 1 }; { 2^31, 2^31, 2^31 }
]]

for _, shape in ipairs(shapes) do
  table.insert(arrays, "lm.ones " .. shape)
  table.insert(others, shape)
end
for _, number in ipairs(numbers) do
  for _, form in ipairs { "%s", "{ %s }", "{ %s, %s }", "{ 3, %s }", "{ 1, 3, %s }" } do
    table.insert(others, form:format(number, number))
  end
end
local values = { unpack(arrays) }
table.move(others, 1, #others, #values + 1, values)

function calls.helpers.freed(value)
  value:free()
  return value
end

function calls.helpers.traced()
  local kept
  lm.broadcast(function(a)
    kept = a
    return a
  end, lm.ones(1))
  return kept
end

function calls.helpers.cyclic()
  local list = {}
  list[1] = list
  return list
end

calls.helpers.core = core

local function pick(list)
  return list[random(1, #list)]
end

local tried, last_call = 0, assert(io.open("last-call", "w"))

-- An error must be raised at the caller's line, and start with a name. Returns its message.
local function try(callee, arguments)
  local text = ("%s(%s)"):format(callee, table.concat(arguments, ", "))
  if text:find "^lm.chunked.*2^%d%d, %d.*size" then
    return "" -- as many calls of fn as it asks for
  end
  last_call:seek "set"
  last_call:write(text, "\n")
  last_call:flush()
  tried = tried + 1
  local ok, message = pcall(calls.compile(text))
  if not ok and not (type(message) == "string" and message:find "^call:1: %S") then
    io.stderr:write(text, " --> ", tostring(message):sub(1, 200), "\n")
  end
  if lm.pointer_mode() ~= "host" or lm.is_recording() then
    io.stderr:write(text, " left its mode on\n")
  end
  pcall(lm.sync)
  return ok and "" or tostring(message)
end

-- --- Any arguments, for every function in the real tables ---

local function add_functions(names, prefix, holder)
  for key, value in pairs(holder) do
    local name = prefix .. "." .. key
    if type(value) == "table" and not left_out[name] then
      add_functions(names, name, value)
    elseif type(value) == "function" and not left_out[name] and key ~= "__gc" then
      names[#names + 1] = name
    end
  end
end

local function public_functions()
  local names = { "lm.sparse", "lm.lu(A).solve", "lm.record(shrink)", "lm.precond.jacobi(S)", "lm.precond.ilu0(S)" }
  for key, holder in pairs(core) do
    if key ~= "internal" then
      add_functions(names, key == "lm" and key or "core." .. key, holder)
    end
  end
  table.sort(names)
  return names
end

-- Scripts reach these only through a value of their own kind.
local owners = { array_meta = "A", sparse_meta = "S", complex_meta = "lm.complex(1, 2)" }

local function call_with_anything(name)
  for _ = 1, 300 * share do
    local arguments = { owners[name:match "^core%.([%w_]+)"] }
    for i = #arguments + 1, random(0, 4) do
      arguments[i] = pick(random() < (i == 1 and 0.7 or 0.4) and arrays or values)
    end
    try(name, arguments)
  end
end

-- --- Valid calls, spoilt ---

local function option_names()
  local names, seen = {}, {}
  for file in lfs.dir(root .. "lua/lumat/meta") do
    local text = file:find "%.lua$" and system.read(root .. "lua/lumat/meta/" .. file) or ""
    for class in text:gmatch "@class [%w.]+Options.-\n\n" do
      for name in class:gmatch "@field ([%w_]+)" do
        names[#names + 1], seen[name] = not seen[name] and name or nil, true
      end
    end
  end
  table.sort(names)
  return names
end

-- Puts odd values into `form`, and that in the place of one argument.
local function spoil(callee, arguments, place, form)
  local spoilt = { unpack(arguments) }
  for _, value in ipairs(values) do
    if random() < share then
      spoilt[place] = form:format(value)
      try(callee, spoilt)
    end
  end
end

-- Where an option goes, the form that adds it, and whether the function knows its name.
local function option_form(callee, arguments, name)
  local given = (arguments[#arguments] or ""):match "^{( %w+ = .*)}$"
  local place, form = #arguments + (given and 0 or 1), "{" .. (given and given .. "," or "") .. name .. " = %s }"
  local probe = { unpack(arguments) }
  probe[place] = form:format "true"
  return place, form, not try(callee, probe):find "unknown option"
end

local function spoil_options(callee, arguments, names)
  local takes_none = select(3, option_form(callee, arguments, "unheard_of"))
  for _, name in ipairs(takes_none and {} or names) do
    local place, form, known = option_form(callee, arguments, name)
    if known then
      spoil(callee, arguments, place, form)
    end
  end
end

-- Operands that are odd in the same way get past the checks of their agreement.
local function spoil_together(callee, arguments)
  for _, array in ipairs(arrays) do
    local spoilt = {}
    for i, argument in ipairs(arguments) do
      spoilt[i] = calls.operands[argument] and not calls.operands[argument]:find "function" and array or argument
    end
    try(callee, spoilt)
  end
end

jit.off() -- each text runs once
core.internal.limit_memory(16 * 2 ^ 20)
for _, name in ipairs(public_functions()) do
  call_with_anything(name)
end
local options = option_names()
for _, text in ipairs(calls.valid) do
  local callee, arguments = calls.split(text)
  assert(try(callee, arguments) == "", text)
  for place = 1, #arguments + 1 do
    spoil(callee, arguments, place, "%s")
  end
  spoil_options(callee, arguments, options)
  spoil_together(callee, arguments)
end
collectgarbage()
collectgarbage()
print(("%d calls left %d bytes"):format(tried, lm.stats().bytes))
