local system = require "spec.support.system"

describe("--profile", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function profiled(script)
    folder:write("s.lua", "local lm = require 'lumat'\nlocal x = lm.ones{100}\n" .. script)
    return folder:lumat("--profile", "s.lua")
  end

  -- Its calls, launches and waits.
  local function row(report, name)
    local calls, launches, waits = report:match("\n" .. name .. " +(%d+) +[%d.]+ +(%d+) +(%d+)")
    return { tonumber(calls), tonumber(launches), tonumber(waits) }
  end

  it("counts each operation, names the lines that waited, and changes no result", function()
    local result = profiled [[
for _ = 1, 3 do lm.dot(x, x) end
lm.pointer_mode("device", function() for _ = 1, 5 do lm.sum(x) end end)
print(x[7], lm.stats().waits)]]
    assert.same({ 0, "1\t4\n" }, { result.status, result.output })
    assert.same({ 3, 3, 3 }, row(result.errors, "dot"))
    assert.same({ 5, 5, 0 }, row(result.errors, "sum"))
    assert.matches("\n +3 +[%d.]+  s.lua:3  dot\n +1 +[%d.]+  s.lua:5 ", result.errors)
    assert.is_nil(result.errors:find("s.lua:4", 1, true))
  end)

  it("leaves fused functions and recordings working", function()
    local result = profiled [[
local function add_one() lm.broadcast(function(v) return lm.abs(v) + 1 end, x, {out = x}) return x:sum():lt(500) end
print(lm.loop(add_one, {max = 9}))]]
    assert.same({ 0, "4\ttrue\n" }, { result.status, result.output })
    assert.matches("s.lua:4  loop", result.errors)
  end)

  it("reports after an error and at os.exit too", function()
    local failed, left = profiled "x:sum() x:solve(x)", profiled "x:sum() os.exit(3, true)"
    assert.same({ 1, 3 }, { failed.status, left.status })
    assert.matches("s.lua:3: solve: ", failed.errors)
    assert.same({ { 1, 1, 1 }, { 1, 1, 1 } }, { row(failed.errors, "sum"), row(left.errors, "sum") })
  end)
end)
