-- Whole processes on one cache. They compile for a card that need not be there.
local lfs = require "lfs"
local system = require "spec.support.system"

local code = "local lm = require 'lumat' lm.ones(3) lm.range(1, 3) io.write(lm.stats().compiles, ' ')"

describe("the kernel cache", function()
  it("may be filled by eight processes at once, and costs only time if it is damaged or unwritable", function()
    local folder = system.folder()
    finally(function() folder:remove() end)
    local function run(cache, count)
      local one = "XDG_CACHE_HOME=%s LUMAT_COMPILE_FOR=sm_75 LUMAT_KERNEL_LIST= %s & "
      return folder:shell(one:format(system.quote(folder:path(cache)), system.lumat("--device", "cpu", "-e", code))
        :rep(count) .. "wait")
    end
    local function compiles(cache)
      local result = run(cache, 1)
      assert.equal("", result.errors)
      return tonumber(result.output)
    end

    local first = run("cache", 8)
    if first.errors:find "without CUDA" or first.errors:find "no library libnvrtc" then
      return pending "needs NVRTC"
    end
    assert.same({ "", 8 }, { first.errors, select(2, first.output:gsub("%d+ ", "")) })
    assert.equal(0, compiles "cache")

    local entries = 0
    for name in lfs.dir(folder:path "cache/lumat") do
      if not name:find "^%.%.?$" then
        assert.matches("^kernel%-%x+$", name)
        entries = entries + 1
        local bytes = system.read(folder:path("cache/lumat/" .. name))
        folder:write("cache/lumat/" .. name, entries == 1 and bytes:sub(1, 100) or bytes:gsub("ELF", "elf"))
      end
    end
    assert.is_true(entries >= 2)
    assert.equal(entries, compiles "cache")
    assert.equal(0, compiles "cache")

    folder:write("file", "")
    assert.equal(entries, compiles "file")
  end)
end)
