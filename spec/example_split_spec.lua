local lm = require "lumat"
local launcher = require "spec.support.launcher"
local system = require "spec.support.system"

for _, ranks in ipairs { 0, 3 } do
  describe("the split examples " .. launcher.title(ranks), function()
    local test, folder = launcher.choose(it, pending, ranks), nil
    before_each(function() folder = system.folder() end)
    after_each(function() folder:remove() end)

    local function start(example, ...)
      return folder:shell(launcher.words(ranks) .. system.lumat("--device", "cpu", system.root .. example, ...))
    end

    local function run(...)
      local result = start(...)
      assert.equal(0, result.status, result.errors)
      assert.equal(math.max(ranks, 1), tonumber(result.output:match "ranks +(%d+)"))
      return result.output
    end

    test("examples/split_batch.lua solves a generated batch, and files with fewer members than ranks", function()
      local text = run "/examples/split_batch.lua"
      assert.matches("members +50000 = " .. (ranks == 3 and "16667 %+ 16667 %+ 16666" or "50000"), text)
      assert.is_true(tonumber(text:match "worst residual +(%S+)") < 1e-14)
      lm.save(folder:path "A.npy", lm.array { { { 2, 1 }, { 1, 3 } }, { { 0, 1 }, { 2, 0 } } })
      lm.save(folder:path "B.npy", lm.array { { 4, 7 }, { 5, 6 } })
      run("/examples/split_batch.lua", "A.npy", "B.npy", "X.npy")
      assert.is_true(lm.allclose(lm.load(folder:path "X.npy"), lm.array { { 1, 2 }, { 3, 5 } }))
    end)

    test("examples/split_poisson.lua comes as near to the solution as its grid allows", function()
      for _, n in ipairs { 2, 19 } do
        local text, h = run("/examples/split_poisson.lua", tostring(n), "u.npy"), 1 / (n + 1)
        assert.is_true(tonumber(text:match "error +(%S+)") < h ^ 2)
        local u = lm.load(folder:path "u.npy")
        assert.same({ n, n }, u.shape)
        assert.near(h * (1 - h) * math.sin(math.pi * n * h), u:get(n, 1), h ^ 3)
      end
    end)

    test("they refuse wrong usage", function()
      for _, example in ipairs { "/examples/split_batch.lua", "/examples/split_poisson.lua" } do
        local result = start(example, "many")
        assert.equal(2, result.status)
        assert.matches("usage: split_", result.errors)
      end
    end)
  end)
end
