local lm = require "lumat"
local replays = require "spec.support.replays"

describe("a replay equals the eager run of", function()
  replays.cases(it, {
    ["operators and broadcasts"] = function(input)
      local A, v = input(4, 5), input(5)
      return function()
        return lm.exp(A) * v - 2, A.T:copy(), lm.broadcast(function(a, b) return a + b, a * b end, A, v)
      end
    end,
    ["overlapping assignments"] = function(input)
      local x = input(9)
      return function()
        x:slice { 2, 9 }:assign(x:slice { 1, 8 })
        return x
      end
    end,
    ["reductions"] = function(input)
      local A, x = input(6, 5), input(300000)
      return function()
        return lm.sum(A, { axis = 1 }), lm.norm(x), lm.argmax(x), lm.dot(x, x), lm.cumsum(x), lm.allclose(A, A)
      end
    end,
    ["new arrays, which start afresh"] = function(input)
      local x = input(3)
      return function()
        local made = { lm.array { 1, 2, 3 }, lm.zeros { 3 }, lm.linspace(0, 1, 3), lm.eye(3) }
        made[#made + 1] = lm.array({ { 1, 2, 3 }, { 4, 5, 6 } }, { order = "F" })
        made[#made + 1] = lm.random({ 3 }, { seed = 4 })
        for _, array in ipairs(made) do
          array:assign(array + x)
        end
        return made, lm.range(1, 4)
      end
    end,
    ["writes of numbers and tables"] = function(input)
      local A = input(3, 3)
      return function()
        A:set(1, 2, 7)
        A[2] = { 4, 5, 6 }
        A.T[3] = { 1, 2, 3 }
        A:at(3, 1):fill(A:at(1, 1))
        return A
      end
    end,
    ["joins and triangles"] = function(input)
      local A, B = input(3, 3), input(3, 3)
      return function()
        return lm.stack { A, B }, lm.concat { A, B }, lm.tril(A), lm.diag(A[1]), A.T:reshape { 9 }, lm.trace(A)
      end
    end,
    ["take and scatter_add"] = function(input)
      local x, values = input(6), input(3)
      local places = lm.array({ 6, 1, 4 }, { dtype = "i32" })
      return function()
        lm.scatter_add(x, places, values)
        lm.scatter_add(x, { 2, 2 }, { 0.5, 0.25 })
        lm.scatter_add(x, 3, 1)
        return x, lm.take(x, { 5, 2 }), lm.take(x, places), lm.take(x, lm.argmin(x))
      end
    end,
  })
end)
