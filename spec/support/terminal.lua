-- The program on a pseudo-terminal of its own, with keys to press and output to wait for.
local ffi = require "ffi"
local system = require "spec.support.system"

ffi.cdef [[
  int posix_openpt(int flags);
  int grantpt(int fd);
  int unlockpt(int fd);
  char *ptsname(int fd);
  int terminal_open(const char *path, int flags) asm("open");
  int terminal_close(int fd) asm("close");
  int terminal_poll(void *entries, unsigned long count, int milliseconds) asm("poll");
  long terminal_read(int fd, void *bytes, size_t count) asm("read");
  long terminal_write(int fd, const void *bytes, size_t count) asm("write");
]]
local C = ffi.C
local READ_WRITE_NO_CONTROL_CLOSE_ON_EXEC, PATIENCE_MS = 0x80102, 40000

local Terminal = {}
Terminal.__index = Terminal

-- Waits for this plain text, and returns all that came since the last wait, up to its end.
function Terminal:expect(text)
  local entry, bytes = ffi.new("struct { int fd; short events, seen; }", self.master, 1), ffi.new "char[4096]"
  while not self.output:find(text, 1, true) do
    local count = C.terminal_poll(entry, 1, PATIENCE_MS) > 0 and C.terminal_read(self.master, bytes, 4096) or 0
    if count <= 0 then
      error(("%q never came after %q"):format(text, self.output), 2)
    end
    self.output = self.output .. ffi.string(bytes, count):gsub("\r", "")
  end
  local _, last = self.output:find(text, 1, true)
  local seen = self.output:sub(1, last)
  self.output = self.output:sub(last + 1)
  return seen
end

-- Waits until the line editor has taken the terminal out of line mode, which it does after its prompt.
function Terminal:press(keys)
  C.terminal_poll(nil, 0, 30)
  C.terminal_write(self.master, keys, #keys)
end

-- Types a line, and returns what is printed before the next prompt.
function Terminal:enter(line, prompt)
  self:press(line .. "\r")
  self:expect "\n"
  return self:expect(prompt or "lumat> "):match "^(.-)\n?[^\n]*$"
end

-- Hangs up, and returns the exit status.
function Terminal:close(keys)
  if keys then
    self:press(keys)
  else
    C.terminal_close(self.master)
  end
  local status = self.process:read "*a"
  self.process:close()
  if keys then
    C.terminal_close(self.master)
  end
  C.terminal_close(self.slave)
  self.process = nil
  return tonumber(status)
end

-- Starts the program with these variables and arguments, and with `folder` as its home.
return function(folder, variables, ...)
  local master = C.posix_openpt(READ_WRITE_NO_CONTROL_CLOSE_ON_EXEC)
  assert(master >= 0 and C.grantpt(master) == 0 and C.unlockpt(master) == 0, "no pseudo-terminal")
  local name = ffi.string(C.ptsname(master))
  local command = "cd %s && XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache} HOME=$PWD TERM=dumb LC_ALL=C "
    .. "env --default-signal=INT " .. table.concat(variables, " ") .. " setsid --wait --ctty %s <%s >%s 2>&1; echo $?"
  return setmetatable({
    master = master,
    slave = C.terminal_open(name, READ_WRITE_NO_CONTROL_CLOSE_ON_EXEC),
    output = "",
    process = assert(io.popen(command:format(system.quote(folder.name), system.lumat(...), name, name))),
  }, Terminal)
end
