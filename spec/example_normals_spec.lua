local lm = require "lumat"

describe("examples/normals.lua", function()
  local examples = require "spec.support.examples"(before_each, after_each)
  local function run_on(device, ...) return examples.run_on(device, "normals", ...) end

  it("finds a torus's normals to a few degrees", function()
    local result = run_on(lm.device())
    assert.same({ 0, "" }, { result.status, result.errors })
    assert.is_true(tonumber(result.output:match "trusted +(%d+)") > 290000)
    assert.is_true(tonumber(result.output:match "error +(%S+) degrees") < 4)
  end)

  it("finds the normal of a plane from a file, wherever it is well sampled", function()
    local x, y = lm.random({ 100000 }, { seed = 1 }), lm.random({ 100000 }, { seed = 2 })
    lm.save(examples.folder:path "plane.npy", lm.stack({ x, y, 1000 + 0.75 * x }).T)
    assert.equal(0, run_on("cpu", "plane.npy", "normals.npy").status)
    local right = 0
    for _, normal in ipairs(lm.load(examples.folder:path "normals.npy"):totable()) do
      right = right + (math.abs(math.abs(-0.6 * normal[1] + 0.8 * normal[3]) - 1) < 1e-9 and 1 or 0)
    end
    assert.is_true(right > 99000)
  end)

  it("says what is wrong with its input", function()
    lm.save(examples.folder:path "flat.npy", lm.zeros { 5, 2 })
    lm.save(examples.folder:path "far.npy", lm.array { { 0, 0, math.huge } })
    local messages = { ["flat.npy"] = "needs %(n, 3%)", ["far.npy"] = "not finite", ["no.npy"] = "No such" }
    for path, message in pairs(messages) do
      local result = run_on("cpu", path)
      assert.equal(1, result.status)
      assert.matches("^normals: .*" .. message, result.errors)
    end
    assert.equal(2, run_on("cpu", "a", "b", "c").status)
  end)
end)
