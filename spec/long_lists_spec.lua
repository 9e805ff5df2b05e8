-- Lists that are long enough for one call to pass its host memory on to the next.
local lm = require "lumat"
local checks = require "spec.support.checks"

--- Member i is (first + i) x = 1, in 1 to 3 unknowns.
local function systems(count, first)
  local matrices, vectors, eye, ones = {}, {}, lm.eye(3), lm.ones(3)
  local all = lm.range(first + 1, first + count):reshape { count, 1, 1 } * eye
  for i = 1, count do
    local part = { 1, 1 + i % 3 }
    matrices[i], vectors[i] = all:slice(i, part, part), ones:slice(part)
  end
  return matrices, vectors
end

local function assert_solved(solutions, count, first)
  assert.equal(count, #solutions)
  local values, at = lm.concat(solutions):totable(), 0
  for i = 1, count do
    assert.same({ 1 + i % 3 }, solutions[i].shape)
    at = at + 1 + i % 3
    assert.near(1, values[at] * (first + i), 1e-14)
  end
end

describe("calls on long lists", function()
  it("keep their results through later calls, longer, shorter and failed", function()
    local counts, results = { 100, 70, 200, 64, 100 }, {}
    for turn, count in ipairs(counts) do
      local matrices, vectors = systems(count, turn)
      results[turn] = lm.solve(matrices, vectors)
      matrices[count] = matrices[count] * 0
      checks.raises(function() lm.solve(matrices, vectors) end, "singular")
      matrices[count]:free()
      checks.raises(function() lm.solve(matrices, vectors) end, ("A[%d] has been freed"):format(count))
    end
    for turn, count in ipairs(counts) do
      assert_solved(results[turn], count, turn)
    end
  end)

  it("are not disturbed by such calls in finalizers", function()
    local matrices, vectors = systems(300, 0)
    local inner_matrices, inner_vectors = systems(80, 1000)
    local inner = {}
    for _ = 1, 30 do
      getmetatable(newproxy(true)).__gc = function() inner[#inner + 1] = lm.solve(inner_matrices, inner_vectors) end
      assert_solved(lm.solve(matrices, vectors), 300, 0)
    end
    collectgarbage()
    assert.equal(30, #inner)
    for _, solutions in ipairs(inner) do
      assert_solved(solutions, 80, 1000)
    end
  end)

  it("find the one target, in any order, that is another member's operand", function()
    for _, shared in ipairs { 1, 37, 100 } do
      local A, rows = lm.range(1, 100):reshape { 100, 1, 1 } * lm.eye(2), lm.ones { 200, 2 }
      local matrices, vectors, out = {}, {}, {}
      for i = 1, 100 do
        matrices[i], vectors[i], out[i] = A[i], rows[2 * i], rows[2 * (i * 7 % 100) + 1]
      end
      out[50] = vectors[shared]
      lm.solve(matrices, vectors, { out = out })
      for i = 1, 100 do
        assert.near(1, out[i][2] * i, 1e-14)
      end
    end
  end)
end)
