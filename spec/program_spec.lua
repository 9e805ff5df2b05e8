local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

describe("the program", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function prints(output, result)
    assert.same({ status = 0, output = output, errors = "" }, result)
  end

  local function fails(status, result, ...)
    assert.equal(status, result.status, result.errors)
    for _, part in ipairs { ... } do
      assert.matches(part, result.errors, 1, true)
    end
  end

  it("gives a script its arguments, options among them, as arg and ...", function()
    folder:write("a b.lua", "#!/usr/bin/env lumat\nprint(arg[-1], arg[0], #arg, ...)")
    prints("cpu\ta b.lua\t4\tit's\t\t--help\t$HOME\n",
      folder:lumat("--device", "cpu", "a b.lua", "it's", "", "--help", "$HOME"))
  end)

  it("runs each -e in order and then the script, in one state with no global lm", function()
    folder:write("s.lua", "print(x, lm, type(require 'lumat'))")
    prints("12\tnil\ttable\n", folder:lumat("-e", "x = 1", "-ex = x * 10 + 2", "s.lua"))
  end)

  it("takes what follows -- as the script", function()
    folder:write("-e", "print(...)")
    prints("1\n", folder:lumat("--", "-e", "1"))
  end)

  it("runs standard input for -, and when it has nothing else to run", function()
    local input = "echo 'print(7, ...)' | "
    prints("7\ta\n", folder:shell(input .. system.lumat("-", "a")))
    prints("7\n", folder:shell(input .. system.lumat()))
    prints("7\n", folder:shell(input .. system.lumat "--device=cpu"))
    prints("print(7, ...)\n", folder:shell(input .. system.lumat("-e", "print(io.read())")))
  end)

  it("prints its version, its usage and the device", function()
    prints("lumat " .. lm.info().version .. "\n", folder:lumat "--version")
    assert.matches("^usage: lumat ", folder:lumat("--help").output)
    local info = folder:lumat("--device", lm.device(), "--info")
    assert.equal(lm.device(), info.output:match "\ndevice +(%S+)")
    assert.equal(lm.info().name, info.output:match "\nname +([^\n]+)")
  end)

  it("exits with 2 for wrong usage, and runs nothing", function()
    local result = folder:lumat("-e", "print(1)", "--fast")
    fails(2, result, "unknown option '--fast'", "usage: lumat")
    assert.equal("", result.output)
    fails(2, folder:lumat "-e", "a value must follow '-e'")
    fails(2, folder:lumat "--device", "a value must follow '--device'")
    fails(2, folder:lumat("--device", "gpu", "-e", ""), "unknown device 'gpu'")
  end)

  it("exits with 1 for an error, after a message and a traceback", function()
    folder:write("s.lua", "local function inner()\n  error 'no good'\nend\nprint 'before'\ninner()")
    local result = folder:lumat "s.lua"
    fails(1, result, "lumat: s.lua:2: no good\nstack traceback:", "in function 'inner'", "s.lua:5:")
    assert.equal("before\n", result.output)
    fails(1, folder:lumat("-e", "x ="), "(command line):1:")
    fails(1, folder:lumat "missing.lua", "cannot open missing.lua")
    fails(1, folder:lumat("-e", "error {}"), "a table value")
    fails(1, folder:lumat("-e", "error(setmetatable({}, { __tostring = function() return 'mine' end }))"), ": mine")
    fails(1, folder:lumat("--device", "cuda:16", "-e", ""), "cuda:16 is not available")
  end)

  it("passes on the status of os.exit", function()
    assert.equal(7, folder:lumat("-e", "os.exit(7)").status)
    assert.equal(1, folder:lumat("-e", "os.exit(false)").status)
    prints("a", folder:lumat("-e", "io.write 'a' os.exit(true) print 'b'"))
  end)

  it("fails if its output could not be written", function()
    for _, code in ipairs { "print 'a'", "print(('a'):rep(1e5))", "print 'a' os.exit(0)" } do
      fails(1, folder:shell(system.lumat("-e", code) .. " >/dev/full"), "cannot write to standard output")
    end
    fails(1, folder:shell(system.lumat "--help" .. " >/dev/full"), "cannot write to standard output")
  end)

  it("raises a fault that is still pending at the end", function()
    local code = "local lm = require 'lumat' lm.pointer_mode('device', lm.solve, lm.zeros { 2, 2 }, lm.ones { 2 })"
    fails(1, folder:lumat("--device", lm.device(), "-e", code), "solve: ", "singular")
    fails(1, folder:lumat("--device", "cpu", "-e", code, "-e", "os.exit()"), "solve: ", "singular")
  end)

  it("lets --device win over LUMAT_DEVICE", function()
    local code = "print(require('lumat').device())"
    prints("cpu\n", folder:shell("LUMAT_DEVICE=cuda:16 " .. system.lumat("--device", "cpu", "-e", code)))
    fails(1, folder:shell("LUMAT_DEVICE=cuda:16 " .. system.lumat("-e", code)), "LUMAT_DEVICE: cuda:16")
  end)

  it("looks for no CUDA library on the CPU, or if the script does not use lumat", function()
    local function looks_for_cuda(...)
      local result = folder:shell("LUMAT_COMPILE_FOR= LD_DEBUG=libs " .. system.lumat(...))
      assert.matches("liblumat", result.errors)
      return result.errors:find "libcu" ~= nil or result.errors:find "libnv" ~= nil
    end
    assert.is_false(looks_for_cuda("-e", "x = 1"))
    assert.is_false(looks_for_cuda("--device", "cpu", "-e", "print(require('lumat').ones { 2 })"))
    if checks.on_gpu then
      assert.is_true(looks_for_cuda("--device", "cuda", "-e", ""))
    end
  end)
end)
