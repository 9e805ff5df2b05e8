local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"

local LAYOUTS = { { "plain", "plain" }, { "reversed", "strided" } }
local LENGTHS = { 0, 1, 7, 1100 }

local function combined(alpha, u, beta, v)
  return blas.build(u.rows, 1, function(i) return alpha * u[i][1] + beta * v[i][1] end)
end

local function abs1(z)
  return type(z) == "number" and math.abs(z) or math.abs(z.re) + math.abs(z.im)
end

for _, dtype in ipairs(blas.types) do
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

describe("level 1", function()
  it("leaves y alone if alpha is 0", function()
    local x, y = lm.array { 0 / 0, math.huge }, lm.array { 1, 2 }
    assert.same({ 1, 2 }, lm.blas.axpy(0, x, y):totable())
    assert.same({ 1, 2 }, lm.blas.axpy(lm.zeros {}, x, y):totable())
    assert.same({ 1, 2 }, lm.blas.axpy(lm.zeros {}, x:slice { 2, 1, -1 }, y):totable())
  end)

  it("takes matrices and 0-d arrays in axpy, scal and copy", function()
    local A = lm.array { { 1, 2 }, { 3, 4 } }
    assert.same({ { 11, 32 }, { 23, 44 } }, lm.blas.axpy(10, A.T, A):totable())
    assert.equal(22, lm.blas.scal(2, lm.blas.copy(A:at(1, 1), lm.zeros {})):item())
  end)

  it("reads a scalar or an input that lies in the result as it was", function()
    local x = lm.full({ 5000 }, 3)
    assert.equal(9 * 5000, lm.blas.asum(lm.blas.scal(x:at(1), x)))
    assert.equal(90 * 5000, lm.blas.asum(lm.blas.axpy(x:at(1), x, x)))
    local v = lm.array { 1, 2, 3, 4 }
    lm.blas.axpy(10, v:slice { 1, 3 }, v:slice { 2, 4 })
    assert.same({ 1, 12, 23, 34 }, v:totable())
  end)

  it("swaps parts of one vector exactly when they share no element", function()
    local starts, steps = { 7, 8, 9, 10, 13 }, { -3, -1, 1, 2, 3 }
    blas.each({ starts, steps, starts, steps }, function(x_start, x_step, y_start, y_step)
      local v = lm.range(1, 20, { dtype = "f64" })
      local expected, shared = v:totable(), false
      for i = 0, 2 do
        local p, q = x_start + i * x_step, y_start + i * y_step
        shared = shared or expected[p] ~= p or expected[q] ~= q or p == q
        expected[p], expected[q] = q, p
      end
      local x, y = v:slice { x_start, x_start + 2 * x_step, x_step }, v:slice { y_start, y_start + 2 * y_step, y_step }
      if shared and (x_start ~= y_start or x_step ~= y_step) then
        checks.raises(function() lm.blas.swap(x, y) end, "blas.swap: x and y have an element in common")
      else
        lm.blas.swap(x, y)
        assert.same(expected, v:totable())
      end
    end)
  end)
end)
