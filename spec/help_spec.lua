local lm = require "lumat"
local checks = require "spec.support.checks"
local public_names = require "spec.support.public"
local system = require "spec.support.system"

local function text(subject)
  return require("lumat.help").text(subject)
end

describe("help", function()
  it("shows a function's signature, options and example", function()
    local page = text(lm.solve)
    assert.matches("^lm%.solve%(A, B, %[options%]%) %-> X\nA:solve%(B, %[options%]%)\n", page)
    assert.matches('\nOptions:\n  trans +"N"|"T"|"C": Solves', page)
    assert.matches("\n  info +Array: ", page) -- inherited through four classes
    assert.matches("\nExample:\n  print%(lm%.solve%(", page)
    assert.matches("\nFields of KrylovReport:\n  converged", text(lm.cg))
    assert.matches("\n  print%(lm%.hypot%(", text(lm.hypot))
  end)

  it("finds one page by the value and by each spelling of the name", function()
    local A, S = lm.eye(2), lm.sparse.eye(2)
    for _, subject in ipairs { "solve", "lm.solve", "A:solve", "Array.solve", A.solve } do
      assert.equal(text(lm.solve), text(subject))
    end
    for _, subject in ipairs { "blas.axpy", "lm.blas.axpy", "axpy" } do
      assert.equal(text(lm.blas.axpy), text(subject))
    end
    assert.matches("^S:copy%(%)", text(S.copy))
    assert.matches("^S%.nnz %-> integer", text "nnz")
    assert.matches("^F:solve%(B", text(A:lu().solve))
    assert.matches("lm.lapack.getrf", text(lm.lapack), 1, true)
  end)

  it("describes a value without waiting, even a freed one", function()
    local A, S = lm.eye(2), lm.sparse.eye(2)
    local F = A:lu()
    A:free()
    assert.equal(0, checks.counted("waits", function()
      assert.matches("^lumat.Array\n.*\n  shape .*\nMethods:\n  abs ", text(A))
      assert.matches("^lumat.Sparse\n.*\n  nnz .* todense", text(S))
      assert.matches("^lumat.Factors\n.*\n  pivots ", text(F))
      assert.matches("^lumat.Complex\n", text(lm.complex(1, 2)))
    end))
  end)

  it("has a page with an example, within 100 columns, for every public name and topic", function()
    local subjects = public_names()
    for topic in text():gmatch "\n  (%l+)  " do
      subjects[#subjects + 1] = topic
    end
    assert.matches("^sparse: .*lm.sparse.coo", text "sparse")
    for _, subject in ipairs(subjects) do
      local page = text(subject)
      assert.matches("\nExample:\n  %S", page)
      for line in page:gmatch "[^\n]+" do
        assert(#line <= 100, subject .. " has a long line: " .. line)
      end
    end
  end)

  it("suggests near names", function()
    checks.raises(function() lm.help "slove" end, "help: nothing is called 'slove'; did you mean lm.solve, ")
    checks.raises(function() lm.help "eig" end, "did you mean lm.eigh, lm.eigvalsh")
    checks.raises(function() lm.help "npz" end, "did you mean lm.load, lm.save")
    checks.raises(function() lm.help "transpose" end, "S.T")
    for _, name in ipairs { "", "%", "[", ("z"):rep(1e6) } do
      checks.raises(function() lm.help(name) end, "help() lists the topics")
    end
  end)

  it("refuses what is not lumat's", function()
    checks.raises(function() lm.help(print) end, "help: this function is no part of lumat")
    checks.raises(function() lm.help(7) end, "help: this number is no part of lumat")
    checks.raises(function() lm.help(lm.slove) end, "help: the argument is nil")
  end)

  it("is a global at the prompt, outside the checkout, and loads only when called", function()
    local folder = system.folder()
    finally(function() folder:remove() end)
    folder:write("input", 'package.loaded["lumat.annotations"]\nhelp()\nhelp "blas.axpy"\n')
    local result = folder:shell(system.lumat("--device", "cpu") .. " <input")
    assert.equal("nil\n" .. text() .. "\n" .. text(lm.blas.axpy) .. "\n", result.output)
  end)
end)
