local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"

local UPLO, TRANS, DIAG = { "U", "L" }, { "N", "T", "C" }, { "N", "U" }
local VECTORS, MATRICES = blas.vector_layouts, blas.matrix_layouts
local NAN = 0 / 0

for _, dtype in ipairs(blas.types) do
  describe("levels 2 and 3 in " .. dtype, function()
    it("ger and gerc add an outer product", function()
      local shapes = { { 3, 5 }, { 1, 4 }, { 4, 1 }, { 1, 1 }, { 0, 2 }, { 2, 0 } }
      blas.each({ { "ger", "gerc" }, MATRICES, shapes }, function(name, layout, shape)
        local m, n = unpack(shape)
        local M, u, v = blas.random(dtype, m, n), blas.random(dtype, m), blas.random(dtype, n)
        local alpha = blas.number(dtype)
        local A, holds = blas.operand(M, dtype, layout)
        local y, y_holds = blas.operand(v, dtype, blas.pick(VECTORS))
        local x = blas.operand(u, dtype, blas.pick(VECTORS))
        assert.is_true(rawequal(A, lm.blas[name](blas.scalar(alpha, dtype), x, y, A)))
        holds(blas.product(alpha, u, blas.op(name == "ger" and "T" or "C", v), 1, M), name)
        y_holds(v)
      end)
    end)

    it("symv reads one triangle", function()
      blas.each({ UPLO, MATRICES, VECTORS, { 0, 1, 5 } }, function(uplo, layout, y_layout, n)
        local M, u, v = blas.random(dtype, n, n), blas.random(dtype, n), blas.random(dtype, n)
        local alpha, beta = blas.number(dtype), blas.number(dtype)
        local A, x = blas.operand(M, dtype, layout), blas.operand(u, dtype, blas.pick(VECTORS))
        local y, holds = blas.operand(v, dtype, y_layout)
        assert.is_true(rawequal(y, lm.blas.symv(uplo, blas.scalar(alpha, dtype), A, x, blas.scalar(beta, dtype), y)))
        holds(blas.product(alpha, blas.mirrored(uplo, M), u, beta, v), uplo .. " " .. layout)
      end)
    end)

    it("trsv solves", function()
      blas.each({ UPLO, TRANS, DIAG, MATRICES, { 0, 1, 5 } }, function(uplo, trans, diag, layout, n)
        local M, solution = blas.solvable(dtype, n), blas.random(dtype, n)
        local b = blas.product(1, blas.op(trans, blas.triangular(uplo, diag, M)), solution)
        local x, holds = blas.operand(b, dtype, blas.pick(VECTORS))
        assert.is_true(rawequal(x, lm.blas.trsv(uplo, trans, diag, blas.operand(M, dtype, layout), x)))
        holds(solution, uplo .. trans .. diag .. " " .. layout)
      end)
    end)

    it("syrk writes one triangle", function()
      local transposes = blas.is_complex(dtype) and { "N", "T" } or TRANS
      blas.each({ UPLO, transposes, MATRICES, MATRICES }, function(uplo, trans, a_layout, c_layout)
        for _, shape in ipairs { { 4, 3 }, blas.pick { { 1, 3 }, { 3, 1 }, { 3, 0 }, { 0, 2 } } } do
          local factor, old = blas.random(dtype, unpack(shape)), blas.random(dtype, shape[1], shape[1])
          local alpha, beta = blas.number(dtype), blas.number(dtype)
          local A = blas.operand(blas.op(trans, factor), dtype, a_layout)
          local C, holds = blas.operand(old, dtype, c_layout)
          local result = lm.blas.syrk(uplo, trans, blas.scalar(alpha, dtype), A, blas.scalar(beta, dtype), C)
          assert.is_true(rawequal(C, result))
          local full = blas.product(alpha, factor, blas.op("T", factor), beta, old)
          holds(blas.merge(uplo, full, old), ("%s%s %s, k = %d"):format(uplo, trans, a_layout, shape[2]))
        end
      end)
    end)

    it("trsm solves on either side", function()
      blas.each({ { "L", "R" }, UPLO, TRANS, MATRICES, MATRICES }, function(side, uplo, trans, a_layout, b_layout)
        for _, shape in ipairs { { 3, 4 }, blas.pick { { 1, 3 }, { 3, 1 }, { 1, 1 }, { 3, 0 }, { 0, 2 } } } do
          local diag, alpha = blas.pick(DIAG), blas.number(dtype)
          local M, X = blas.solvable(dtype, shape[side == "L" and 1 or 2]), blas.random(dtype, unpack(shape))
          local T = blas.op(trans, blas.triangular(uplo, diag, M))
          local B, holds = blas.operand(side == "L" and blas.product(1, T, X) or blas.product(1, X, T), dtype, b_layout)
          local A = blas.operand(M, dtype, a_layout)
          assert.is_true(rawequal(B, lm.blas.trsm(side, uplo, trans, diag, blas.scalar(alpha, dtype), A, B)))
          local scaled = blas.build(X.rows, X.columns, function(i, j) return alpha * X[i][j] end)
          holds(scaled, side .. uplo .. trans .. diag .. " " .. a_layout)
        end
      end)
    end)

    it("ignores the old result if beta is 0", function()
      blas.each({ { 0, lm.zeros({}, { dtype = dtype }) }, VECTORS, { 3, 37 } }, function(zero, layout, n)
        local M, u = blas.random(dtype, n, n), blas.random(dtype, n)
        local A, x = blas.operand(M, dtype, "rows"), blas.operand(u, dtype, "plain")
        local y, y_holds = blas.operand(blas.build(n, 1, function() return NAN end), dtype, layout)
        lm.blas.symv("U", 1, A, x, zero, y)
        y_holds(blas.product(1, blas.mirrored("U", M), u), "symv")
        local old = blas.merge("L", blas.build(n, n, function() return NAN end), M)
        local C, c_holds = blas.operand(old, dtype, "rows")
        lm.blas.syrk("L", "N", 1, A, zero, C)
        c_holds(blas.merge("L", blas.product(1, M, blas.op("T", M)), M), "syrk")
      end)
    end)
  end)
end

describe("levels 2 and 3", function()
  it("pass views of either order with no copy", function()
    blas.each({ { "padded rows", "padded columns" }, { "padded rows", "padded columns" } }, function(first, second)
      local A = blas.operand(blas.solvable("f64", 4), "f64", first)
      local B = blas.operand(blas.random("f64", 4, 4), "f64", second)
      local x = blas.operand(blas.random("f64", 4), "f64", "reversed")
      local y = blas.operand(blas.random("f64", 4), "f64", "strided")
      assert.equal(5, checks.counted("launches", function()
        lm.blas.ger(1, x, y, B)
        lm.blas.symv("U", 1, A, x, 1, y)
        lm.blas.trsv("L", "C", "N", A, x)
        lm.blas.syrk("U", "T", 1, A, 1, B)
        lm.blas.trsm("R", "U", "C", "N", 1, A, B)
      end))
    end)
  end)

  it("read expanded views", function()
    local ones, y = lm.ones { 1 }, lm.zeros { 3 }
    lm.blas.symv("L", 2, ones:expand { 3, 3 }, ones:expand { 3 }, 0, y)
    assert.same({ 6, 6, 6 }, y:totable())
  end)

  it("read an input that overlaps the result as it was #sanitize", function()
    local A, x = lm.array { { 1, 2 }, { 2, 4 } }, lm.array { 1, 10 }
    assert.same({ 31, 142 }, lm.blas.symv("U", x:at(1), A, x, x:at(2), x):totable())
    assert.same({ { 5, 10 }, { 10, 20 } }, lm.blas.ger(A:at(1, 2), A[1], A:slice({}, 2), A):totable())
    assert.same({ { 125, 250 }, { 10, 500 } }, lm.blas.syrk("U", "N", 1, A, 0, A):totable())
    local T = lm.array { { 2, 0 }, { 1, 4 } }
    assert.same({ { 1, 0 }, { 0, 1 } }, lm.blas.trsm("L", "L", "N", "N", 1, T, T):totable())
  end)
end)
