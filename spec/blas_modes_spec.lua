local lm = require "lumat"
local checks = require "spec.support.checks"

describe("lm.blas and the pointer mode", function()
  it("gives a number after one wait, or a 0-d array after none", function()
    local x = lm.array { 3, -4 }
    for name, expected in pairs { dot = 25, dotc = 25, nrm2 = 5, asum = 7, iamax = 2 } do
      local y, result = name:match "^dot" and x or nil, nil
      assert.equal(1, checks.counted("waits", function() result = lm.blas[name](x, y) end))
      assert.equal(expected, result)
      assert.equal(0, checks.counted("waits", function() result = lm.pointer_mode("device", lm.blas[name], x, y) end))
      assert.same({ 0, expected }, { result.ndim, result:item() })
    end
  end)

  it("mixes numbers and device scalars of any type in either mode, with no wait #sanitize", function()
    local A, x = lm.array { { 1, 2 }, { 2, 4 } }, lm.array { 1, 10 }
    local twos = { 2, lm.complex(2, 0), lm.full({}, 2), lm.full({}, 2, { dtype = "f16" }), lm.range(1, 3):at(2) }
    for _, mode in ipairs { "host", "device" } do
      for _, alpha in ipairs(twos) do
        for _, beta in ipairs { 3, lm.full({}, 3), lm.full({}, 3, { dtype = "i32" }) } do
          local y = lm.array { 100, 200 }
          assert.equal(0, checks.counted("waits", function()
            lm.pointer_mode(mode, lm.blas.symv, "U", alpha, A, x, beta, y)
            lm.pointer_mode(mode, lm.blas.axpy, alpha, x, y)
          end))
          assert.same({ 344, 704 }, y:totable())
        end
      end
    end
  end)

  it("never waits in a chain of dot, divide, axpy, gemv and gemm #sanitize", function()
    local p, q, x = lm.array { 1, 2 }, lm.array { 2, 4 }, lm.array { 10, 20 }
    local A, C = lm.array { { 1, 2 }, { 3, 4 } }, lm.ones { 2, 2 }
    local function chain()
      local half = lm.blas.dot(p, p) / lm.blas.dot(p, q)
      lm.blas.axpy(half, q, x)
      lm.blas.gemv("N", half, A, x, 2, q)
      lm.blas.gemm("N", "T", 1, A, A, q:at(1), C)
    end
    assert.equal(0, checks.counted("waits", function() lm.pointer_mode("device", chain) end))
    assert.same({ 11, 22 }, x:totable())
    assert.same({ 31.5, 68.5 }, q:totable())
    assert.same({ { 36.5, 42.5 }, { 42.5, 56.5 } }, C:totable())
    assert.equal(2, checks.counted("waits", chain))
  end)

  it("is in host mode again after an error in a device scope", function()
    local x, y, A = lm.array { 1, 2 }, lm.array { 10, 20 }, lm.zeros { 2, 2 }
    checks.raises(function()
      lm.pointer_mode("device", function()
        lm.blas.ger(lm.blas.dot(x, x), x, x, A)
        lm.blas.axpy(1, x, A)
      end)
    end, "blas.axpy: ")
    assert.equal("host", lm.pointer_mode())
    assert.same({ 12, 24 }, lm.blas.axpy(2, x, y):totable())
    assert.same({ { 7, 14 }, { 14, 28 } }, lm.blas.ger(2, x, x, A):totable())
  end)

  it("solves inside a device scope, and stays in it", function()
    local A = lm.array { { 2, 0 }, { 1, 4 } }
    lm.pointer_mode("device", function()
      assert.same({ 1, 1 }, lm.blas.trsv("L", "N", "N", A, lm.array { 2, 5 }):totable())
      assert.same({ { 1 }, { 1 } }, lm.blas.trsm("L", "L", "N", "N", 1, A, lm.array { { 2 }, { 5 } }):totable())
      assert.same({ 1, 1 }, lm.solve(A, lm.array { 2, 5 }):totable())
      assert.equal("device", lm.pointer_mode())
    end)
  end)
end)
