local checks = require "spec.support.checks"
local lm = require "lumat"

local function refuses(message, fn, ...)
  local arguments, count = { ... }, select("#", ...)
  checks.raises(function()
    fn(unpack(arguments, 1, count))
  end, "lu_errors_spec.lua:", message)
end

local function integers(rows)
  return lm.array(rows, { dtype = "i32" })
end

describe("the solves refuse", function()
  it("right-hand sides of a wrong shape", function()
    local A = lm.zeros { 3, 5, 5 }
    refuses("solve: B has shape (5, 2), but A (3, 5, 5) needs (3, 5) or (3, 5, k)", lm.solve, A, lm.zeros { 5, 2 })
    for _, shape in ipairs { {}, { 4 }, { 2, 5 }, { 3, 4, 5 }, { 2, 5, 1 }, { 1, 3, 5, 1 } } do
      refuses("solve: B has shape", lm.solve, A, lm.zeros(shape))
    end
    refuses("but A (5, 5) needs (5) or (5, k)", lm.solve, A[1], lm.zeros { 4, 5 })
    refuses("solve: B has shape (5, 1)", lm.solve, lm.zeros { 2, 3, 5, 5 }, lm.zeros { 5, 1 })
  end)

  it("matrices that are not square", function()
    for _, name in ipairs { "lu", "inv", "det", "slogdet" } do
      for _, shape in ipairs { {}, { 3 }, { 2, 3 }, { 3, 3, 0 } } do
        refuses(name .. ": A has shape", lm[name], lm.zeros(shape))
      end
    end
    refuses("getrf: A has shape (2, 3), but needs square matrices", lm.lapack.getrf, lm.zeros { 2, 3 })
    refuses("at most 1048575 rows", lm.det, lm.zeros({ 1, 1 }):expand { 2 ^ 20, 2 ^ 20 })
  end)

  it("types that are not f32, f64, c64 or c128", function()
    for _, dtype in ipairs { "i32", "i64", "u8", "bool", "f16", "bf16" } do
      local wrong = lm.zeros({ 2, 2 }, { dtype = dtype })
      refuses("inv: A has type " .. dtype .. ", but needs f32, f64, c64 or c128; convert it with astype", lm.inv, wrong)
      refuses("solve: B has type " .. dtype, lm.solve, lm.eye(2), wrong)
    end
    local single = lm.ones({ 2 }, { dtype = "f32" })
    refuses("getrs: B has type f32, but needs f64", lm.lapack.getrs, "N", lm.eye(2), nil, single)
  end)

  it("what is not an array, or has been freed", function()
    local A, freed = lm.eye(2), lm.eye(2)
    freed:free()
    refuses("solve: B must be an array or a list of arrays, not nil", lm.solve, A)
    refuses("det: A must be an array or a list of arrays, not 3", lm.det, 3)
    refuses("inv: A[1] must be an array", lm.inv, { { 1, 0 }, { 0, 1 } })
    refuses("solve: A has been freed", lm.solve, freed, A)
    refuses("A[2] has been freed", lm.inv, { A, freed })
    refuses("solve: out has been freed", lm.solve, A, A, { out = freed })
  end)

  it("unknown options and values", function()
    local A = lm.eye(2)
    refuses("solve: unknown option 'transpose'", lm.solve, A, A, { transpose = true })
    refuses("solve: trans must be one of 'N', 'T', 'C', not 'H'", lm.solve, A, A, { trans = "H" })
    refuses("solve: assume must be one of", lm.solve, A, A, { assume = "banded" })
    refuses("lu: pivot must be true or false", lm.lu, A, { pivot = 0 })
    refuses("getrs: trans must be one of", lm.lapack.getrs, A, A, nil, A)
    refuses("slogdet: unknown option 'out'", lm.slogdet, A, { out = A })
  end)

  it("a wrong out or info, and change neither", function()
    local A, b = lm.eye(2):expand { 3, 2, 2 }, lm.ones { 3, 2 }
    local out, info = lm.full({ 3, 2 }, 7), integers { 7, 7, 7 }
    refuses("out has shape (2, 3), but needs (3, 2)", lm.solve, A, b, { out = out.T, info = info })
    refuses("out has type f32, but needs f64", lm.solve, A, b, { out = out:astype "f32", info = info })
    refuses("out is an expanded view", lm.solve, A, b, { out = out[1]:expand { 3, 2 } })
    refuses("out is a list, but A is not", lm.solve, A, b, { out = { out } })
    refuses("info has shape (2), but needs (3)", lm.solve, A, b, { out = out, info = info:slice { 1, 2 } })
    refuses("info has type f64, but needs i32", lm.solve, A, b, { out = out, info = lm.zeros { 3 } })
    assert.same({ { { 7, 7 }, { 7, 7 }, { 7, 7 } }, { 7, 7, 7 } }, { out:totable(), info:totable() })
  end)

  it("to overwrite what is shared", function()
    local A = lm.eye(2):expand { 3, 2, 2 }
    refuses("getrf: A is an expanded view", lm.lapack.getrf, A)
    refuses("getrs: B has shape (2), but needs (3, 2)", lm.lapack.getrs, "N", A, nil, lm.ones { 2 })
  end)

  it("pivots of a wrong type or shape", function()
    local A = lm.eye(2)
    refuses("getri: pivots has type f64, but needs i32", lm.lapack.getri, A, lm.array { 1, 2 })
    refuses("getri: pivots has shape (3), but needs (2)", lm.lapack.getri, A, integers { 1, 2, 3 })
    refuses("getri: pivots is a list, but A is not", lm.lapack.getri, A, { integers { 1, 2 } })
    refuses("member 2: pivots has shape (2), but needs (3)", lm.lapack.getri, { A, lm.eye(3) }, integers { 1, 2 })
  end)

  it("lists that do not agree, before any member is written", function()
    local A, b = lm.array { { 1, 4 }, { 2, 0 } }, lm.ones { 2 }
    refuses("solve: B has 1 members, but needs 2", lm.solve, { A, A }, { b })
    refuses("B has shape (3, 2), which does not go with a list of 2", lm.solve, { A, A }, lm.ones { 3, 2 })
    refuses("solve: out must be a list", lm.solve, { A }, { b }, { out = b })
    refuses("solve: member 2: B has shape (2), but A (3, 3) needs (3) or (3, k)", lm.solve, { A, lm.eye(3) }, { b, b })
    refuses("getrf: member 2: A has shape (2, 3)", lm.lapack.getrf, { A, lm.zeros { 2, 3 } })
    refuses("a list holds single matrices", lm.lapack.getrf, { A, lm.zeros { 2, 2, 2 } })
    assert.same({ { 1, 4 }, { 2, 0 } }, A:totable())
  end)

  it("factors whose fields were changed", function()
    local b = lm.ones { 2 }
    local function changed(field, value)
      local F = lm.lu(lm.eye(2))
      F[field] = value
      return F.solve, F, b
    end
    refuses("solve: F.lu must be an array", changed("lu", nil))
    refuses("solve: F.pivots has shape (2), but needs (3)", changed("lu", lm.eye(3)))
    refuses("solve: F.pivots has type f64", changed("pivots", b))
    refuses("solve: member 1 has a pivot index out of range", changed("pivots", integers { 1, 3 }))
    refuses("solve: F.info has shape (2), but needs ()", changed("info", integers { 0, 0 }))
    local F = lm.lu(lm.eye(2))
    refuses("solve: F must be what lm.lu returned", F.solve, b)
    F.pivots:free()
    refuses("solve: F.pivots has been freed", F.solve, F, b)
  end)

  it("a result that cannot fit, and then work again", function()
    local A = lm.eye(2)
    refuses("inv: out of memory", lm.inv, A:expand { 2 ^ 44, 2, 2 })
    assert.equal(1, A:det())
  end)

  if checks.on_gpu then
    it("operands on two devices", function()
      local A, elsewhere = lm.eye(2), lm.eye(2, { device = "cpu" })
      refuses("solve: B is on cpu", lm.solve, A, elsewhere)
      refuses("inv: A is on cpu", lm.inv, { A, elsewhere })
      refuses("inv: out is on cpu", lm.inv, A, { out = elsewhere })
    end)
  end
end)
