local lm = require "lumat"
local catalogue = require "lumat.annotations"
local public_names = require "spec.support.public"
local snippets = require "spec.support.snippets"
local system = require "spec.support.system"

describe("the annotations", function()
  it("declare every public name, and no other", function()
    local unmatched = {}
    for name in pairs(catalogue.named) do
      unmatched[name] = "is declared but does not exist"
    end
    for _, name in ipairs(public_names()) do
      unmatched[name] = not unmatched[name] and "has no annotation" or nil
    end
    assert.same({}, unmatched)
  end)

  it("give each name a description, a topic, and an example that uses it", function()
    local lacks = {}
    for _, entry in ipairs(catalogue.entries) do
      local use = "[.:]" .. entry.name:match "[^.]+$" .. "%f[^%w_]"
      local used = entry.kind == "table" or (entry.example or ""):find(use)
      lacks[entry.name] = entry.text == "" and "a description" or not entry.topic and "a topic"
        or not used and "an example" or nil
    end
    assert.same({}, lacks)
  end)

  it("describe every option", function()
    for name, class in pairs(catalogue.classes) do
      for _, field in ipairs(name:find "Options$" and class.fields or {}) do
        assert.are_not.equal("", field.text, name .. "." .. field.name)
      end
    end
  end)

  it("are what docs/reference.md was made from; `build/lumat scripts/reference.lua` makes it again", function()
    local folder = system.folder()
    finally(function() folder:remove() end)
    assert.equal("", folder:lumat("--device", "cpu", system.root .. "/scripts/reference.lua", "made.md").errors)
    assert.is_true(system.read(folder:path "made.md") == system.read(system.root .. "/docs/reference.md"))
  end)
end)

-- These check the text. They run on the CPU, as on a GPU nearly each would compile a kernel of its own.
describe("the example of", function()
  local device, seen = lm.device(), {}
  setup(function() lm.set_device "cpu" end)
  teardown(function() lm.set_device(device) end)

  local function try(name, example)
    if example and not seen[example] then
      seen[example] = true
      local run = snippets.lacks_gnuplot(example) and pending or it
      run(name .. " runs", function() snippets.run(example, name, { lm = lm }) end)
    end
  end
  for _, entry in ipairs(catalogue.entries) do
    try(entry.name, entry.example)
  end
  for name, class in pairs(catalogue.classes) do
    try(name, class.example)
  end
end)
