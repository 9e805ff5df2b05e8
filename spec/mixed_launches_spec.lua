-- Lists that need copies, or have an array beside them, also run by classes.
local checks = require "spec.support.checks"
local lm = require "lumat"

local F32 = { dtype = "f32" }

local function list(count, make)
  local members = {}
  for place = 1, count do
    members[place] = make(place, place % 8 + 1)
  end
  return members
end

-- `factor` on the diagonal, and 1 in the top right corner of all but a 1 by 1 matrix.
local function matrix(n, factor, options)
  local A = factor * lm.eye(n, options)
  if n > 1 then
    A:set(1, n, 1)
  end
  return A
end

local function padded_matrix(place, n, factor)
  return lm.zeros({ n, n + place }):slice({}, { 1, n }):assign(matrix(n, factor))
end

-- The sum of a result for matrix(n, place) and ones, or the identity.
local function sum_of_product(place, n)
  return n * place + (n > 1 and 1 or 0)
end
local function sum_of_solution(place, n)
  return n / place - (n > 1 and 1 / place ^ 2 or 0)
end

-- Each makes the operands, and returns the call and the sum of each of its results.
local CASES = {
  ["a solve of two types"] = function(count)
    local A = list(count, function(place, n) return matrix(n, place, place % 3 > 0 and F32 or nil) end)
    local b = list(count, function(_, n) return lm.ones { n } end)
    return function() return lm.solve(A, b) end, sum_of_solution
  end,
  ["a product of two types"] = function(count)
    local A = list(count, function(place, n) return matrix(n, place, F32) end)
    local b = list(count, function(_, n) return lm.ones { n } end)
    return function() return lm.matmul(A, b) end, sum_of_product
  end,
  ["an inverse that overwrites its operand"] = function(count)
    local A = list(count, function(place, n) return matrix(n, place) end)
    return function() return lm.inv(A, { out = A }) end, sum_of_solution
  end,
  ["a product that overwrites a factor"] = function(count)
    local A = list(count, function(place, n) return matrix(n, place) end)
    local B = list(count, function(_, n) return lm.eye(n, F32) end)
    return function() return lm.matmul(A, B, { out = A }) end, sum_of_product
  end,
  ["factors of one size and many strides"] = function(count)
    local A, b = list(count, function(place) return padded_matrix(place, 3, place) end), lm.ones { 3 }
    return function() return lm.lu(A):solve(b) end, function(place) return sum_of_solution(place, 3) end
  end,
  ["products of one size and many strides"] = function(count)
    local A, b = list(count, function(place) return padded_matrix(place, 3, place) end), lm.ones { 3 }
    return function() return lm.matmul(A, b) end, function(place) return sum_of_product(place, 3) end
  end,
  ["solves with one matrix"] = function(count)
    local A, B = matrix(3, 2), list(count, function(place) return lm.ones { 3, 64 + place } end)
    return function() return lm.solve(A, B) end, function(place) return (64 + place) * sum_of_solution(2, 3) end
  end,
  ["products with one factor"] = function(count)
    local A, B = matrix(3, 2), list(count, function(place) return lm.ones { 3, 96 + place % 32 + 1 } end)
    return function() return lm.matmul(A, B) end, function(place) return (97 + place % 32) * sum_of_product(2, 3) end
  end,
}

describe("a longer list takes no more launches for", function()
  for name, case in pairs(CASES) do
    it(name, function()
      local launches = {}
      for i, count in ipairs { 24, 96 } do
        local call, sum_of = case(count)
        local results
        launches[i] = checks.counted("launches", function() results = call() end)
        assert.equal(count, #results)
        for place, result in ipairs(results) do
          assert.equal("f64", result.dtype)
          assert.near(sum_of(place, place % 8 + 1), result:sum(), 1e-12)
        end
      end
      assert.equal(launches[1], launches[2])
    end)
  end
end)

describe("a list that is copied", function()
  it("may have members that are empty or beyond every class", function()
    local sizes = { 3, 0, 520, 1, 2, 3, 4, 5, 6 }
    local A = list(#sizes, function(place) return matrix(sizes[place], 2, F32) end)
    local x = lm.solve_triangular(A, list(#sizes, function(place) return lm.ones { sizes[place] } end))
    for place, n in ipairs(sizes) do
      assert.equal(sum_of_solution(2, n), x[place]:sum())
    end
  end)

  it("keeps each member's type", function()
    local A = list(10, function(place, n) return matrix(n, place, place % 2 == 0 and F32 or nil) end)
    lm.matmul(A, list(10, function(_, n) return lm.eye(n, F32) end), { out = A })
    for place, result in ipairs(A) do
      assert.equal(sum_of_product(place, place % 8 + 1), result:sum())
    end
  end)
end)
