local lm = require "lumat"
local dir = require "pl.dir"
local snippets = require "spec.support.snippets"
local system = require "spec.support.system"

local function read(page)
  return system.read(system.root .. "/" .. page)
end

local function files_in(folder, pattern)
  local paths = dir.getallfiles(system.root .. "/" .. folder, pattern)
  for i, path in ipairs(paths) do
    paths[i] = folder .. path:match(".*/" .. folder .. "(/.*)$")
  end
  table.sort(paths)
  return paths
end

describe("the runner of examples", function()
  it("compares each comment with what its line printed", function()
    snippets.run("print(1, 2) --> 1.0  2\nprint(lm.eye(2))\n--> 1 0\n--> 0 1", "good", { lm = lm })
    for _, code in ipairs { "print(1) --> 2", "print(1, 2) --> 1", "print(1) --> 1 2", "print(1)\nlocal x --> 1" } do
      assert.error_matches(function() snippets.run(code, "bad", {}) end, "printed")
    end
    assert.error_matches(function() snippets.run("error 'no'", "bad", {}) end, "no$")
  end)
end)

describe("the Lua block at", function()
  for _, page in ipairs { "README.md", unpack(files_in("docs", "*.md")) } do
    local text = read(page)
    for at, code in text:gmatch "()```lua\n(.-)```" do
      local name = ("%s:%d"):format(page, select(2, text:sub(1, at):gsub("\n", "")) + 1)
      local run = snippets.lacks_gnuplot(code) and pending or it
      run(name .. (page == "README.md" and " runs #large" or " runs"), function() snippets.run(code, name, {}) end)
    end
  end
end)

describe("the table of equivalents", function()
  it("has lumat cells that all run", function()
    local device, text, count = lm.device(), read "docs/equivalents.md", 0
    lm.set_device "cpu"
    finally(function() lm.set_device(device) end)
    for cell in text:gmatch "| (`[^|\n]*) |\n" do
      for code in cell:gmatch "`(.-)`" do
        snippets.run(text:match "```lua\n(.-)```" .. "return " .. code, code, {})
        count = count + 1
      end
    end
    assert.is_true(count > 60)
  end)
end)

describe("each file of examples/", function()
  it("is run by a spec, or as a host by CI or the check on a GPU", function()
    local specs, scripts = "", read ".ci/packages.sh" .. read "scripts/gpu-check"
    for _, path in ipairs(files_in("spec", "*example_*_spec.lua")) do
      specs = specs .. read(path)
    end
    for _, path in ipairs(files_in("examples", "*.*")) do
      local name, hosted = path:match "([^/]+)%.%w+$", path:find "^examples/embedding/"
      local run = hosted and scripts:find(name, 1, true) or specs:find(path, 1, true) or specs:find('"' .. name .. '"')
      assert(run or name == "CMakeLists" or path:find "^examples/support/", "nothing runs " .. path)
    end
  end)
end)
