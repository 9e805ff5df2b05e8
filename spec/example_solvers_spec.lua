local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

describe("the solvers' examples:", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function run_on(device, name, ...)
    return folder:lumat("--device", device, ("%s/examples/%s.lua"):format(system.root, name), ...)
  end

  local function output_of(...)
    local result = run_on(lm.device(), ...)
    assert.same({ 0, "" }, { result.status, result.errors })
    return result.output
  end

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
    folder:write("A.mtx", "%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 2 3\n2 1 1\n")
    assert.matches("gmres +none +2 .*zero in row 1.*gmres +block_jacobi +1 ", output_of("sparse_solve", "A.mtx"))
    folder:write("wide.mtx", "%%MatrixMarket matrix coordinate pattern general\n1 2 0\n")
    folder:write("nan.mtx", "%%MatrixMarket matrix array real general\n1 1\nnan\n")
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
    folder:write("t.csv", "dose;effect\n1;5\n2;\n3;11\n5,0;17\n")
    assert.matches("in 3 of 4 rows.*\ndose +3\nintercept +2\n", output_of("lasso", "t.csv", "1e-9"))
    folder:write("one.csv", "1\n2\n")
    folder:write("text.csv", "a,b\n1,x\n")
    fails("lasso", "one.csv", "two columns")
    fails("lasso", "text.csv", "text.csv:2: 'x'")
    assert.equal(2, run_on("cpu", "lasso", "t.csv", "much").status)
  end)

  it("lasso.lua reads a real table", function()
    local path = checks.data_path "tables/diabetes.csv"
    if not path then
      return pending "LUMAT_TEST_DATA is not set"
    end
    local text = output_of("lasso", path, "10")
    assert.matches("^progression from 10.*\nsex +0\nbmi +5.93411\n.*\nintercept +%-105.893\n", text)
  end)
end)
