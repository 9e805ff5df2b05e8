-- Fails each allocation of each valid call in turn. allocation_failures.c runs this.
local program, pattern = ...
local refuse = program.refuse
local lm = require "lumat"
local calls = require "spec.support.calls"

local problems, failures = 0, 0

local function complain(text, first, count, problem)
  problems = problems + 1
  io.stderr:write(("%s, with %d refused from allocation %d: %s\n"):format(text, count, first, problem))
end

-- Text that equal results share.
local function shown(value)
  if type(value) ~= "table" then
    return type(value) == "function" and "function" or tostring(value)
  end
  local parts = {}
  for key, part in pairs(value) do
    parts[#parts + 1] = key .. " = " .. shown(part)
  end
  table.sort(parts)
  return table.concat(parts, ", ")
end

-- Whether the call reached a refused allocation, and what was wrong. One that fails is tried again on its operands.
local function attempt(call, make_operands, expected, first, count)
  local operands = { make_operands() }
  refuse(first, count)
  local results = { pcall(call, unpack(operands)) }
  local reached = refuse() >= first
  if not results[1] then
    failures = failures + 1
    if not tostring(results[2]):find "^call:1: .*out of h?o?s?t? ?memory" then
      return reached, "the error is " .. tostring(results[2])
    end
    results = { pcall(call, unpack(operands)) }
  end
  lm.sync()
  return reached, shown(results) ~= expected and "the results are " .. shown(results) or nil
end

local function starve(text)
  local call, make_operands = calls.apart(text)
  local expected = shown { true, call(make_operands()) }
  for _, count in ipairs { 1, 2, 2 ^ 30 } do
    local first = 0
    repeat
      first = first + 1
      local reached, problem = attempt(call, make_operands, expected, first, count)
      if problem then
        complain(text, first, count, problem)
      end
    until not reached
  end
end

jit.off() -- compiled traces hold closures, and so their arrays
for _, text in ipairs(calls.valid) do
  if text:find(pattern) then
    starve(text)
    collectgarbage()
    collectgarbage()
    assert(lm.stats().bytes == 0, text .. " leaks")
  end
end
print(("%d calls failed for lack of memory, %d badly"):format(failures, problems))
assert(failures > 0 and problems == 0)
