-- Scratch files and child processes.
local lfs = require "lfs"

local system = {}

system.program = lfs.symlinkattributes("/proc/self/exe", "target")
system.root = require("pl.path").abspath(debug.getinfo(1, "S").source:match "^@(.*)spec/support/" .. ".")

function system.quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

function system.read(path)
  local file = assert(io.open(path, "rb"))
  local bytes = file:read "*a"
  file:close()
  return bytes
end

local Folder = {}
Folder.__index = Folder

-- A new folder, whose name has a space and a quote in it. Call :remove() when done.
function system.folder()
  local unique = os.tmpname()
  local folder = setmetatable({ name = unique .. " it's" }, Folder)
  assert(lfs.mkdir(folder.name))
  os.remove(unique)
  return folder
end

function Folder:remove()
  os.execute("rm -rf " .. system.quote(self.name))
end

function Folder:path(name)
  return self.name .. "/" .. name
end

-- Returns the file's path.
function Folder:write(name, bytes)
  local file = assert(io.open(self:path(name), "wb"))
  assert(file:write(bytes))
  assert(file:close())
  return self:path(name)
end

function Folder:names()
  local names = {}
  for name in lfs.dir(self.name) do
    names[#names + 1] = name ~= "." and name ~= ".." and name or nil
  end
  table.sort(names)
  return names
end

-- Runs a shell command in the folder, and gives its `status`, `output` and `errors`.
function Folder:shell(command)
  local script = "cd %s && { (%s) </dev/null 2>.errors; printf ' %%d' $?; }"
  local pipe = assert(io.popen(script:format(system.quote(self.name), command)))
  local output, status = pipe:read "*a":match "^(.*) (%d+)$"
  pipe:close()
  local errors = system.read(self:path ".errors")
  os.remove(self:path ".errors")
  return { status = tonumber(status), output = output, errors = errors }
end

-- The shell's words for the program with these arguments.
function system.lumat(...)
  local words = { system.program, ... }
  for i, word in ipairs(words) do
    words[i] = system.quote(word)
  end
  return table.concat(words, " ")
end

function Folder:lumat(...)
  return self:shell(system.lumat(...))
end

return system
