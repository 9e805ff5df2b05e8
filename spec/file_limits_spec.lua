-- Small files that claim huge arrays.
local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

local function mtx(kind, sizes)
  return ("%%%%MatrixMarket matrix %s real general\n%s\n"):format(kind, sizes)
end

describe("a small file that claims a huge array", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function saved(name, ...)
    lm.save(folder:path(name), ...)
    return system.read(folder:path(name))
  end

  it("is refused quickly and in little memory, in every format", function()
    local function inflated(bytes) return (bytes:gsub("%(3,%), }         ", "(2000000000,), }")) end
    local wide = lm.sparse.coo({}, {}, {}, { 1, 2e9 })
    saved("wide.npz", wide)
    folder:write("a.npy", inflated(saved("a.npy", lm.ones(3))))
    folder:write("a.npz", inflated(saved("a.npz", { x = lm.ones(3) })))
    folder:write("array.mtx", mtx("array", "40000 40000"))
    folder:write("entries.mtx", mtx("coordinate", "9 9 2000000000"))
    folder:write("rows.mtx", mtx("coordinate", "2000000000 1 0"))
    folder:write("square.mtx", mtx("coordinate", "40000 40000 0"))
    folder:write("s.lua", [[
      local lm = require "lumat"
      local function peak_kib() return io.open "/proc/self/status":read "*a":match "VmHWM:%s*(%d+)" end
      local before = peak_kib()
      for _, case in ipairs {
        { "a.npy" }, { "a.npz" }, { "array.mtx" }, { "entries.mtx" }, { "rows.mtx" },
        { "square.mtx", { dense = true } }, { "wide.npz", { format = "csc" } }, { "wide.npz", { dense = true } },
      } do
        local message = select(2, pcall(lm.load, unpack(case)))
        assert(message:find(case[1], 1, true) and (message:find "truncated" or message:find "max_bytes"), message)
      end
      assert(peak_kib() - before < 32 * 1024 and lm.stats().peak_bytes < 2 ^ 20)
    ]])
    local result = folder:shell("ulimit -t 20; LUMAT_COMPILE_FOR= " .. system.lumat("--device", "cpu", "s.lua"))
    assert.same({ 0, "" }, { result.status, result.errors })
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
