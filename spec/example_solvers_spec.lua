local checks = require "spec.support.checks"

describe("the solvers' examples:", function()
  local examples = require "spec.support.examples"(before_each, after_each)
  local run_on, output_of = examples.run_on, examples.output_of

  local function fails(name, path, message)
    local result = run_on("cpu", name, path)
    assert.equal(1, result.status)
    assert.matches("^" .. name .. ": .*" .. message, result.errors)
  end

  it("sparse_solve.lua needs fewer iterations with each better preconditioner", function()
    local counts = {}
    for count, residual in output_of "sparse_solve":gmatch "\ncg +%S+ +(%d+) +(%S+)" do
      assert.is_true(tonumber(residual) <= 1e-8 and tonumber(count) < (counts[#counts] or math.huge))
      counts[#counts + 1] = tonumber(count)
    end
    assert.equal(4, #counts)
  end)

  it("sparse_solve.lua goes on past a preconditioner that fails, and says what is wrong with a file", function()
    examples.folder:write("A.mtx", "%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 2 3\n2 1 1\n")
    local text = examples.output_on("cpu", "sparse_solve", "A.mtx")
    assert.matches("gmres +none +2 .*zero in row 1.*gmres +block_jacobi +1 ", text)
    examples.folder:write("wide.mtx", "%%MatrixMarket matrix coordinate pattern general\n1 2 0\n")
    examples.folder:write("nan.mtx", "%%MatrixMarket matrix array real general\n1 1\nnan\n")
    fails("sparse_solve", "wide.mtx", "is 1 by 2")
    fails("sparse_solve", "nan.mtx", "no method converged")
    fails("sparse_solve", "no.mtx", "No such")
  end)

  it("lasso.lua finds the columns that its generated table was made from", function()
    local text = output_of "lasso"
    for label, weight in pairs { ["column 2"] = 3, ["column 7"] = -1, ["column 4"] = 0, intercept = 5 } do
      assert.near(weight, tonumber(text:match("\n" .. label .. " [^\n]* (%S+)\n")), 0.05)
    end
  end)

  it("lasso.lua leaves out rows with an empty cell, and says what is wrong with a file", function()
    examples.folder:write("t.csv", "dose;effect\n1;5\n2;\n3;11\n5,0;17\n")
    assert.matches("in 3 of 4 rows.*\ndose +3\nintercept +2\n", examples.output_on("cpu", "lasso", "t.csv", "1e-9"))
    examples.folder:write("one.csv", "1\n2\n")
    examples.folder:write("text.csv", "a,b\n1,x\n")
    fails("lasso", "one.csv", "two columns")
    fails("lasso", "text.csv", "text.csv:2: 'x'")
    assert.equal(2, run_on("cpu", "lasso", "t.csv", "much").status)
  end)

  it("lasso.lua reads a real table", function()
    local path = checks.data_path "tables/diabetes.csv"
    if not path then
      return pending "LUMAT_TEST_DATA is not set"
    end
    local text = examples.output_on("cpu", "lasso", path, "10")
    assert.matches("^progression from 10.*\nsex +0\nbmi +5.93411\n.*\nintercept +%-105.893\n", text)
  end)
end)
