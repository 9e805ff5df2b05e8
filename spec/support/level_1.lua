-- The specs of level 1 in one type. Two files share the types, since each needs its own kernels.
local assert = require "luassert"
local blas = require "spec.support.blas"
local busted = require "busted"
local lm = require "lumat"

local describe, it = busted.describe, busted.it

local LAYOUTS = { { "plain", "plain" }, { "reversed", "strided" } }
local LENGTHS = { 0, 1, 7, 1100 }

local function combined(alpha, u, beta, v)
  return blas.build(u.rows, 1, function(i) return alpha * u[i][1] + beta * v[i][1] end)
end

local function abs1(z)
  return type(z) == "number" and math.abs(z) or math.abs(z.re) + math.abs(z.im)
end

return function(dtype)
  -- Calls fn with the models u and v, then their views x and y, then the functions that check those.
  local function each_pair(fn)
    blas.each({ LAYOUTS, LENGTHS }, function(layouts, n)
      local u, v = blas.random(dtype, n), blas.random(dtype, n)
      local x, x_holds = blas.operand(u, dtype, layouts[1])
      local y, y_holds = blas.operand(v, dtype, layouts[2])
      fn(u, v, x, y, x_holds, y_holds)
    end)
  end

  describe("level 1 in " .. dtype, function()
    it("axpy and scal", function()
      each_pair(function(u, v, x, y, x_holds, y_holds)
        local alpha = blas.number(dtype)
        assert.is_true(rawequal(y, lm.blas.axpy(blas.scalar(alpha, dtype), x, y)))
        y_holds(combined(alpha, u, 1, v))
        assert.is_true(rawequal(x, lm.blas.scal(blas.scalar(alpha, dtype), x)))
        x_holds(combined(alpha, u, 0, v))
      end)
    end)

    it("swap and copy", function()
      each_pair(function(u, v, x, y, x_holds, y_holds)
        local first, second = lm.blas.swap(x, y)
        assert.is_true(rawequal(first, x) and rawequal(second, y))
        y_holds(u)
        assert.is_true(rawequal(y, lm.blas.copy(x, y)))
        x_holds(v)
        y_holds(v)
      end)
    end)

    it("rot", function()
      each_pair(function(u, v, x, y, x_holds, y_holds)
        local s = blas.number(dtype)
        local first, second = lm.blas.rot(x, y, 0.5, blas.scalar(s, dtype))
        assert.is_true(rawequal(first, x) and rawequal(second, y))
        x_holds(combined(0.5, u, s, v))
        y_holds(combined(-blas.conj(s), u, 0.5, v))
      end)
    end)

    it("dot, dotc, nrm2, asum and iamax", function()
      each_pair(function(u, v, x, y)
        assert.equal(0, abs1(blas.product(1, blas.op("T", u), v)[1][1] - lm.blas.dot(x, y)))
        assert.equal(0, abs1(blas.product(1, blas.op("C", u), v)[1][1] - lm.blas.dotc(x, y)))
        local norm = math.sqrt(blas.real(blas.product(1, blas.op("C", u), u)[1][1]))
        assert.is_true(math.abs(norm - lm.blas.nrm2(x)) <= 2 * lm.dtype(dtype).eps * norm)
        local sum, largest = 0, 0
        for i, row in ipairs(u) do
          sum = sum + abs1(row[1])
          largest = (i == 1 or abs1(row[1]) > abs1(u[largest][1])) and i or largest
        end
        assert.same({ sum, largest }, { lm.blas.asum(x), lm.blas.iamax(x) })
      end)
    end)
  end)
end
