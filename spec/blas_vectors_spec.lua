local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"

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
