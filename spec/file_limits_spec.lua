-- Small files that claim huge arrays.
local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

local function mtx(kind, sizes)
  return ("%%%%MatrixMarket matrix %s real general\n%s\n"):format(kind, sizes)
end

--- The start of a script that may take 128 MiB more address space, and touch a quarter of that.
local UNDER_CAPS = [[
  local ffi, lm = require "ffi", require "lumat"
  ffi.cdef "int setrlimit(int resource, const uint64_t *limits);"
  local function bytes_of(field) return io.open "/proc/self/status":read "*a":match(field .. ":%s*(%d+)") * 1024 end
  local RLIMIT_AS, resident = 9, bytes_of "VmHWM"
  assert(ffi.C.setrlimit(RLIMIT_AS, ffi.new("uint64_t[2]", bytes_of "VmSize" + 2 ^ 27)) == 0)
  local function refused(name, cause, options)
    local loaded, message = pcall(lm.load, name, options)
    assert(not loaded, name .. " was loaded")
    assert(message:find(name, 1, true) and message:find(cause, 1, true), message)
    assert(bytes_of "VmHWM" - resident < 2 ^ 25 and lm.stats().peak_bytes < 2 ^ 20, name .. " took memory")
  end
]]

local function little_endian(value, bytes)
  return bytes == 0 and "" or string.char(value % 256) .. little_endian(math.floor(value / 256), bytes - 1)
end

--- A zip archive whose directory lists the one member of `zip` so many times.
local function with_repeated_member(zip, times)
  local member, entry = zip:match "^(.*)(PK\1\2.*)PK\5\6"
  return member .. entry:rep(times) .. "PK\5\6\0\0\0\0" .. little_endian(times, 2):rep(2)
    .. little_endian(#entry * times, 4) .. little_endian(#member, 4) .. "\0\0"
end

describe("a small file that claims a huge array", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function saved(name, ...)
    lm.save(folder:path(name), ...)
    return system.read(folder:path(name))
  end

  --- Each case is a file's name, a part of the message, and perhaps options as Lua text.
  local function assert_refused_under_caps(cases)
    local lines = { UNDER_CAPS }
    for _, case in ipairs(cases) do
      lines[#lines + 1] = ("refused(%q, %q, %s)"):format(case[1], case[2], case[3] or "nil")
    end
    folder:write("s.lua", table.concat(lines, "\n"))
    local command = "ulimit -t 20; OMP_NUM_THREADS=1 LUMAT_COMPILE_FOR= " .. system.lumat("--device", "cpu", "s.lua")
    local result = folder:shell(command)
    assert.same({ 0, "" }, { result.status, result.errors })
  end

  local function gzipped(bytes)
    folder:write("part", bytes)
    assert.equal(0, folder:shell("gzip -f part").status)
    return system.read(folder:path "part.gz")
  end

  it("is refused if its header promises more than its size can hold", function()
    local function inflated(bytes) return (bytes:gsub("%(3,%), }         ", "(2000000000,), }")) end
    folder:write("a.npy", inflated(saved("a.npy", lm.ones(3))))
    folder:write("header.npy", "\147NUMPY\2\0\255\255\255\127{")
    folder:write("a.npz", inflated(saved("a.npz", { x = lm.ones(3) })))
    folder:write("array.mtx", mtx("array", "40000 40000"))
    folder:write("entries.mtx", mtx("coordinate", "9 9 2000000000"))
    folder:write("wide.csv", ("1,"):rep(20000) .. "1\n" .. ("1\n"):rep(20000))
    assert_refused_under_caps {
      { "a.npy", "truncated" }, { "header.npy", "header" }, { "a.npz", "truncated" },
      { "array.mtx", "truncated" }, { "entries.mtx", "truncated" }, { "wide.csv", "20001" },
    }
  end)

  it("is refused if it claims more than deflate can give, or members that share bytes", function()
    local deflated = saved("deflated.npz", { x = lm.zeros(1000) }, { compress = true })
    folder:write("deflated.npz", (deflated:gsub("\192\31%z%z", "\0\0\0\127"))) -- its size, 8128, becomes 2 GiB
    folder:write("shared.npz", with_repeated_member(saved("one.npz", { x = lm.zeros(2 ^ 15) }), 2000))
    folder:write("array.mtx.gz", gzipped(mtx("array", "40000 40000")))
    folder:write("entries.mtx.gz", gzipped(mtx("coordinate", "9 9 200000000")))
    assert_refused_under_caps {
      { "deflated.npz", "claims more bytes" }, { "shared.npz", "claim more bytes" },
      { "array.mtx.gz", "truncated" }, { "entries.mtx.gz", "truncated" },
    }
  end)

  it("is refused if a sparse shape costs more than max_bytes, or outgrows 32-bit indices", function()
    saved("wide.npz", lm.sparse.coo({}, {}, {}, { 1, 2e9 }))
    folder:write("rows.mtx", mtx("coordinate", ("%d 1 0"):format(2 ^ 26 + 1)))
    folder:write("square.mtx", mtx("coordinate", "40000 40000 0"))
    folder:write("tall.mtx", mtx("coordinate", "2147483648 1 0"))
    folder:write("wide.mtx", mtx("coordinate", "1 2147483648 0"))
    local unlimited = "{ max_bytes = math.huge }"
    assert_refused_under_caps {
      { "rows.mtx", "max_bytes" }, { "square.mtx", "max_bytes", "{ dense = true }" },
      { "wide.npz", "max_bytes", "{ format = 'csc' }" }, { "wide.npz", "max_bytes", "{ dense = true }" },
      { "tall.mtx", "32-bit", unlimited }, { "wide.mtx", "32-bit", unlimited },
    }
  end)

  it("is refused if it unpacks to a line of 1 GiB", function()
    folder:write("line.mtx.gz", gzipped(mtx("array", "1 1")) .. gzipped(("1"):rep(2 ^ 20)):rep(1024))
    assert_refused_under_caps { { "line.mtx.gz", "longer than 1 MiB" } }
  end)

  it("loads if max_bytes allows it", function()
    local path = folder:write("a.mtx", mtx("coordinate", "1000 10 0"))
    checks.raises(function() lm.load(path, { max_bytes = 3999 }) end, "a.mtx:2: ", "shape (1000, 10)", "max_bytes")
    checks.raises(function() lm.load(path, { max_bytes = 79999, dense = true }) end, "as a dense array")
    checks.raises(function() lm.load(path, { max_bytes = 0 / 0 }) end, "max_bytes must be positive")
    assert.same({ 1000, 10 }, lm.load(path, { max_bytes = 4000 }).shape)
    assert.same({ 1000, 10 }, lm.load(path, { max_bytes = 40, format = "csc" }).shape)
    assert.equal(10000, lm.load(path, { max_bytes = math.huge, dense = true }).size)
  end)
end)
