local lm = require "lumat"
local system = require "spec.support.system"
local open_terminal = require "spec.support.terminal"

local CTRL_C, CTRL_D, UP = "\3", "\4", "\27[A"

describe("the prompt on a terminal", function()
  local folder, terminal
  local function start(...)
    terminal = open_terminal(folder, {}, "--device", "cpu", ...)
    return terminal:expect "lumat> "
  end
  before_each(function() folder = system.folder() end)
  after_each(function()
    if terminal and terminal.process then
      terminal:close()
    end
    folder:remove()
  end)

  it("greets, prints expressions, keeps _ and locals, and leaves on Ctrl-D", function()
    assert.matches("^lumat [%d.]+ on %w", start())
    assert.equal("", terminal:enter "local A = lm.eye(2)")
    assert.matches("%[%[2  0%]\n %[0  2%]%]$", terminal:enter "A * 2")
    assert.equal("4", terminal:enter "_:sum()")
    assert.equal("{2, 2}\tnil", terminal:enter "A.shape, nil")
    assert.equal(0, terminal:close(CTRL_D))
  end)

  it("takes a statement over several lines, and Ctrl-C forgets one", function()
    start()
    terminal:enter("function twice(x)", "...> ")
    terminal:enter("return 2 * x", "...> ")
    terminal:enter "end"
    terminal:enter("twice(1 +", "...> ")
    assert.equal("42", terminal:enter "20)")
    terminal:enter("if true then", "...> ")
    terminal:press "half a li"
    terminal:expect "half a li"
    terminal:press(CTRL_C)
    terminal:expect "lumat> "
    assert.equal("6", terminal:enter "twice(3)")
  end)

  it("shows an error as one line, also one that only the device sees", function()
    start()
    assert.matches("^error: solve: [^\n]+$", terminal:enter "lm.solve(lm.eye(2), lm.ones{3})")
    assert.matches("^error: [^\n]+near '='$", terminal:enter "x = = 1")
    assert.equal("error: {code = 7}", terminal:enter "error{code = 7}")
    assert.matches("^error: inv: [^\n]+singular", terminal:enter "X = lm.pointer_mode('device', lm.inv, lm.ones{2, 2})")
    assert.equal(0, terminal:close(CTRL_D))
  end)

  it("stops a running statement on Ctrl-C, and keeps the variables", function()
    start("--device", lm.device())
    terminal:enter "x, n = lm.zeros{}, 0"
    for _, endless in ipairs {
      "while true do n = n + 1 end",
      "while true do pcall(function() while true do end end) end",
      "lm.loop(function() return lm.add(x, 1, {out = x}):ge(0) end, {max = 2^50})",
    } do
      terminal:press("print('run' .. 'ning') " .. endless .. "\r")
      terminal:expect "running\n"
      terminal:press(CTRL_C)
      assert.matches("interrupted\n", terminal:expect "lumat> ")
      assert.equal("true\thost", terminal:enter "n > 0, lm.pointer_mode()")
    end
  end)

  it("survives Ctrl-C during the first compilation of a kernel", function()
    if folder:lumat("--device", "cuda:15", "--info").errors:find "built without CUDA" then
      return pending "built without CUDA"
    end
    terminal = open_terminal(folder, { "LUMAT_COMPILE_FOR=sm_90", "LUMAT_KERNEL_LIST=", 'XDG_CACHE_HOME="$PWD"' },
      "--device", "cpu")
    terminal:expect "lumat> "
    terminal:press "print('run' .. 'ning') while true do lm.ones{3} end\r"
    terminal:expect "running\n"
    terminal:press(CTRL_C)
    assert.matches("interrupted\n", terminal:expect "lumat> ")
  end)

  it("does not let a Ctrl-C during printing stop the next statement", function()
    start()
    terminal:press "('x'):rep(1e6)\r"
    terminal:expect "xxxx"
    terminal:press(CTRL_C)
    terminal:expect "lumat> "
    assert.equal("42", terminal:enter "6 * 7")
    assert.equal(0, terminal:close(CTRL_D))
  end)

  it("completes names, fields and methods", function()
    start()
    terminal:enter "matrix, sparse_one = lm.eye(3), lm.sparse.eye(5)"
    assert.equal("{3, 3}", terminal:enter "matr\t.sha\t")
    assert.equal("3", terminal:enter "matrix.T:trac\t()")
    assert.equal("5", terminal:enter "sparse_o\t.nn\t")
    assert.equal("3", terminal:enter "lm.bla\t.asu\t(lm.ones{3})")
    terminal:press "lm.blas.ge\t"
    assert.matches("gemm +gemv +ger", terminal:expect "gerc")
  end)

  it("takes a pasted Tab as text", function()
    start()
    assert.equal("", terminal:enter "\27[200~w\t= 'a\tb' do return\tend\27[201~")
    assert.equal("97\t9\t98", terminal:enter "w:byt\t(1, 3)")
  end)

  it("moves by words, and takes UTF-8 in the C locale", function()
    start()
    assert.equal("75", terminal:enter "10 + 5\27[1;5D6")
    assert.equal("6", terminal:enter "#'naïve'")
  end)

  it("keeps the history of a run that cannot save it", function()
    local path = folder:write(".lumat_history", "_HiStOrY_V2_\n1\n")
    assert.equal(0, os.execute("chmod 400 " .. system.quote(path)))
    start()
    terminal:enter "2"
    terminal:enter "3"
    assert.equal("2", terminal:enter(UP .. UP))
  end)

  it("remembers lines from one run to the next", function()
    start()
    terminal:enter "6 * 7 -- naïve"
    terminal:close(CTRL_D)
    start()
    assert.equal("42", terminal:enter(UP))
  end)

  it("follows a script with -i", function()
    start("-i", folder:write("s.lua", "answer = 42"))
    assert.equal("42", terminal:enter "answer")
  end)

  it("leaves Ctrl-C to end a script", function()
    terminal = open_terminal(folder, {}, "-e", "jit.off() print 'running' while true do end")
    terminal:expect "running"
    terminal:press(CTRL_C)
    terminal:expect "lumat: interrupted"
    assert.equal(1, terminal:close "")
  end)
end)

describe("the prompt on a pipe", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function piped(input)
    return folder:shell(system.lumat("--device", "cpu") .. " <" .. system.quote(folder:write("input", input)))
  end

  it("prints results and no prompt", function()
    local result = piped "local x = lm.ones{4}\r\nlocal function f(v)\r\n  return v:sum()\r\nend\r\n\r\nf(x)\r\n_ + 1"
    assert.same({ status = 0, output = "4\n5\n", errors = "" }, result)
  end)

  it("lets variables have the names of Lua's functions", function()
    local result = piped "local error, type, table, math = 1, 2, 3, 4\nlm.eye(1) * error\nlm.spy()\n{type}"
    assert.matches("%[%[1%]%]\n{2}\n$", result.output)
    assert.equal("error: spy: A must be a matrix, not nil\n", result.errors)
  end)

  it("ends at Ctrl-C, and fails if it cannot read", function()
    folder:write("input", "ffi = require 'ffi' ffi.cdef 'int raise(int);'\nffi.C.raise(2)\n1 + 1\n")
    local program = "env --default-signal=INT " .. system.lumat("--device", "cpu")
    assert.same({ status = 1, output = "", errors = "interrupted\n" }, folder:shell(program .. " <input"))
    local errors = "lumat: cannot read standard input: Is a directory\n"
    assert.same({ status = 1, output = "", errors = errors }, folder:shell(program .. " <."))
  end)

  it("goes on after an error, and then fails", function()
    assert.same({ status = 1, output = "2\n", errors = "error: no good\n" }, piped "error 'no\\ngood'\n1 + 1\n")
    assert.matches("^error: 'end' expected", piped("do\n").errors)
  end)
end)
