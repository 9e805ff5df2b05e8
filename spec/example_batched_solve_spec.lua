local lm = require "lumat"
local checks = require "spec.support.checks"

describe("examples/batched_solve.lua", function()
  local examples = require "spec.support.examples"(before_each, after_each)
  local function run_on(device, ...) return examples.run_on(device, "batched_solve", ...) end

  -- Checks what every report has, and gives its text.
  local function report(...)
    local result = run_on(lm.device(), ...)
    assert.same({ 0, "" }, { result.status, result.errors })
    assert.equal(lm.device(), result.output:match "device +([^,]+),")
    assert.is_true(tonumber(result.output:match "(%d+) systems a second") > 0)
    assert.is_true(tonumber(result.output:match "worst residual +([^,]+),") < 30, result.output)
    return result.output
  end

  local function save(A, B)
    lm.save(examples.folder:path "A.npy", A)
    lm.save(examples.folder:path "B.npy", B)
    return "A.npy", "B.npy"
  end

  it("solves a generated batch", function()
    local text = report()
    assert.matches("failed members +none", text)
    assert.is_true(tonumber(text:match "worst residual +([^,]+),") > 0.01)
  end)

  it("solves .npy files of matrices, vectors or integers", function()
    local A = lm.random({ 2, 3, 5, 5 }, { dtype = "c64", seed = 1 })
    assert.matches("6 of 5 by 5 in c128, with 4 right", report(save(A, lm.random({ 1, 3, 5, 4 }, { seed = 2 }))))
    A = lm.array({ { 2, 1 }, { 1, 3 } }, { dtype = "i32" })
    assert.matches("1 of 2 by 2 in f64, with 1 right", report(save(A, lm.zeros { 2 })))
  end)

  it("names the failed members, and judges the others", function()
    local good, singular = { { 2, 1 }, { 1, 3 } }, { { 1, 2 }, { 2, 4 } }
    local text = report(save(lm.array { good, singular, good, { { 0 / 0, 1 }, { 1, 1 } } }, lm.ones { 4, 2 }))
    assert.matches("failed members +2\n +member 2 is singular: pivot 2 is zero\n +member 4 holds NaN", text)
  end)

  it("takes the diagonal blocks of a .mtx file, and pads the last with the identity", function()
    examples.folder:write("M.mtx",
      "%%MatrixMarket matrix coordinate integer symmetric\n5 5 4\n2 1 3\n3 2 1\n4 4 1\n5 5 2\n")
    assert.matches("3 of 2 by 2 .*failed members +1\n +member 2 is singular: pivot 1 ", report("M.mtx", "2"))
  end)

  it("solves the blocks of a real matrix", function()
    local path = checks.data_path "matrices/1138_bus.mtx"
    if not path then
      return pending "LUMAT_TEST_DATA is not set"
    end
    assert.matches("143 of 8 by 8 .*failed members +none", report(path))
  end)

  it("reports an empty batch", function()
    assert.matches("systems +0 of 3 by 3 .*none", run_on("cpu", save(lm.zeros { 0, 3, 3 }, lm.zeros { 0, 3 })).output)
  end)

  it("prints its usage for wrong arguments", function()
    for _, words in ipairs { { "A.npy" }, { "a", "b" }, { "M.mtx", "0" }, { "M.mtx", "2.5" }, { "M.mtx", "2", "3" } } do
      local result = run_on("cpu", unpack(words))
      assert.same({ 2, "", "usage: " }, { result.status, result.output, result.errors:sub(1, 7) })
    end
  end)

  it("says what is wrong with its input", function()
    local function refuses(message, ...)
      local result = run_on("cpu", ...)
      assert.equal(1, result.status)
      assert.matches("batched_solve: " .. message, result.errors, 1, true)
    end
    refuses("load: none.mtx: No such file", "none.mtx")
    refuses("solve: B has shape (5, 2), but A (3, 5, 5) needs", save(lm.ones { 3, 5, 5 }, lm.ones { 5, 2 }))
    examples.folder:write("M.mtx", "%%MatrixMarket matrix array real general\n1 2\n1\n2\n")
    refuses("M.mtx is 1 by 2", "M.mtx")
  end)
end)
