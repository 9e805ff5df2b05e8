local system = require "spec.support.system"

describe("every public function, misused", function()
  -- A child on the CPU, which compiles no kernel and, with no PATH, starts no gnuplot.
  it("raises an error at the caller's line, and never crashes, hangs or leaks", function()
    local folder = system.folder()
    finally(function() folder:remove() end)
    local seed, share = os.getenv "LUMAT_MISUSE_SEED" or "1", os.getenv "LUMAT_MISUSE_SHARE" or "0.1"
    local misuse = system.lumat("--device", "cpu", system.root .. "/spec/support/misuse.lua", seed, share)
    local result = folder:shell("timeout 600 env PATH= LUMAT_COMPILE_FOR= " .. misuse)
    local last_call = system.read(folder:path "last-call"):match "[^\n]*"
    assert.equal(0, result.status, "in " .. last_call .. "\n" .. result.errors)
    assert.equal("", result.errors)
    assert.matches("\n%d%d%d%d%d+ calls left 0 bytes\n$", "\n" .. result.output:sub(-60))
  end)
end)
