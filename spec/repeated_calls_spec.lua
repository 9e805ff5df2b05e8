-- A card launches a kernel that runs often through a graph, which it updates while earlier launches are queued.
-- A checked call waits for a ticket from the stream.
local checks = require "spec.support.checks"
local lm = require "lumat"

describe("repeated calls", function()
  it("keep their own numbers, addresses and sizes while they are queued #sanitize", function()
    local total, expected = lm.zeros(5000), {}
    local ones = lm.ones(5000)
    for call = 1, 60 do
      local part = { 1 + 2 * math.floor(call / 3), 80 * math.floor(call / 3) + 2 }
      lm.blas.axpy(math.floor(call / 2), ones:slice(part), total:slice(part))
      for i = part[1], part[2] do
        expected[i] = (expected[i] or 0) + math.floor(call / 2)
      end
    end
    for i, value in ipairs(total:totable()) do
      assert.equal(expected[i] or 0, value)
    end
  end)

  it("run behind long work, and in a recording", function()
    local n = checks.on_gpu and 12000 or 100 -- tens of milliseconds on a fast card
    local A, x, results = lm.ones({ n, n }, { dtype = "f32" }), lm.zeros(64), {}
    for _ = 1, 20 do
      (x + 1):free()
    end
    local square = A:matmul(A)
    for call = 1, 3000 do
      results[call] = x + call
    end
    local replay = lm.record(function() return x + 7 end)
    for call, result in ipairs(results) do
      assert.equal(call, result[64])
    end
    assert.same({ 7, n }, { replay()[1], square:get(1, 1) })
  end)

  it("report a member that fails only in a late call", function()
    local A, b = lm.eye(3):expand { 5, 3, 3 }:copy(), lm.ones { 5, 3 }
    for _ = 1, 20 do
      assert.equal(15, lm.solve(A, b):sum())
    end
    A[4]:fill(0)
    assert.error_matches(function() lm.solve(A, b) end, "member 4 is singular")
  end)

  it("each see their own failure, with no other wait between them", function()
    local regular, singular = lm.eye(3), lm.zeros { 3, 3 }
    for call = 1, 5000 do
      local fails = call % 7 == 0
      assert.equal(not fails, (pcall(lm.inv, fails and singular or regular)))
    end
  end)

  it("see a failure behind work of any length", function()
    local singular = lm.zeros { 3, 3 }
    for _, n in ipairs(checks.on_gpu and { 500, 1000, 2000, 2500, 4000, 8000 } or { 100 }) do
      local A = lm.ones({ n, n }, { dtype = "f32" })
      for _ = 1, 3 do
        A:matmul(A):free()
        assert.error_matches(function() lm.inv(singular) end, "singular")
      end
    end
  end)
end)
