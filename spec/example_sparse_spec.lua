local checks = require "spec.support.checks"

describe("the sparse examples:", function()
  local examples = require "spec.support.examples"(before_each, after_each)
  local run_on, output_of = examples.run_on, examples.output_of

  -- Checks what every report has, and gives its text and the ranks by node.
  local function pagerank(...)
    local text, ranks = output_of("pagerank", ...), {}
    local residual, size = text:match "|L sqrt%(d%)| = (%S+) of |sqrt%(d%)| = (%S+);"
    assert.is_true(tonumber(residual) <= 1e-12 * tonumber(size), text)
    assert.matches("the ranks sum to 1.000000000", text, 1, true)
    for node, rank in text:gmatch "node (%d+) +(%S+)" do
      ranks[tonumber(node)] = tonumber(rank)
    end
    return text, ranks
  end

  it("pagerank.lua solves the equations of a small graph, with a dead end and an isolated node", function()
    examples.folder:write("G.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 3\n1 2 3\n1 3 -1\n2 3 5\n")
    local text, r = pagerank "G.mtx"
    assert.matches("4 nodes and 3 links.*9 entries, trace 3\n", text)
    local shared = (0.15 + 0.85 * (r[3] + r[4])) / 4
    for node, passed in ipairs { 0, 0.75 * r[1], 0.25 * r[1] + r[2], 0 } do
      assert.near(shared + 0.85 * passed, r[node], 1e-7)
    end
  end)

  it("pagerank.lua ranks the first node of its generated graph highest", function()
    assert.equal("1", (pagerank()):match "node (%d+)")
  end)

  it("pagerank.lua reads a real matrix", function()
    local path = checks.data_path "matrices/dwt_878.mtx"
    if not path then
      return pending "LUMAT_TEST_DATA is not set"
    end
    assert.matches("878 nodes and 7448 links", (pagerank(path)))
  end)

  it("pagerank.lua says what is wrong with its input", function()
    examples.folder:write("wide.mtx", "%%MatrixMarket matrix coordinate pattern general\n1 2 0\n")
    examples.folder:write("nan.mtx", "%%MatrixMarket matrix array real general\n1 1\nnan\n")
    for path, message in pairs { ["wide.mtx"] = "is 1 by 2", ["nan.mtx"] = "not finite", ["no.mtx"] = "No such" } do
      local result = run_on("cpu", "pagerank", path)
      assert.equal(1, result.status)
      assert.matches("^pagerank: .*" .. message, result.errors)
    end
    assert.equal(2, run_on("cpu", "pagerank", "a", "b").status)
  end)

  it("sparse_function.lua gets one result in two ways", function()
    local text = output_of "sparse_function"
    assert.matches("3.807", text, 1, true)
    assert.equal(text:match "one pass .- ms, (%d+) entries", assert(text:match "operators .- ms, (%d+) entries"))
    assert.is_true(tonumber(text:match "difference is (%S+)%.\n") < 1e-6)
  end)
end)
