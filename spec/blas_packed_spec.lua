local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"

local UPLO, VECTORS = { "U", "L" }, blas.vector_layouts

for _, dtype in ipairs(blas.types) do
  describe("packed routines in " .. dtype .. (dtype == "c64" and " #sanitize" or ""), function()
    it("spmv and hpmv multiply", function()
      blas.each({ { "spmv", "hpmv" }, UPLO, VECTORS, { 0, 1, 4, 37 } }, function(name, uplo, layout, n)
        local M, u, v = blas.random(dtype, n, n), blas.random(dtype, n), blas.random(dtype, n)
        local alpha, beta = blas.number(dtype), blas.number(dtype)
        local AP = blas.operand(blas.packed(uplo, M), dtype, blas.pick(VECTORS))
        local x = blas.operand(u, dtype, blas.pick(VECTORS))
        local y, holds = blas.operand(v, dtype, layout)
        assert.is_true(rawequal(y, lm.blas[name](uplo, blas.scalar(alpha, dtype), AP, x, blas.scalar(beta, dtype), y)))
        holds(blas.product(alpha, blas.mirrored(uplo, M, name == "hpmv"), u, beta, v), name .. " " .. uplo)
      end)
    end)

    it("spmv and hpmv ignore y if beta is 0", function()
      blas.each({ { "spmv", "hpmv" }, VECTORS, { 3, 37 } }, function(name, layout, n)
        local M, u = blas.random(dtype, n, n), blas.random(dtype, n)
        local AP, x = blas.operand(blas.packed("L", M), dtype, "plain"), blas.operand(u, dtype, "plain")
        local y, holds = blas.operand(blas.build(n, 1, function() return 0 / 0 end), dtype, layout)
        lm.blas[name]("L", 1, AP, x, blas.scalar(0, dtype), y)
        holds(blas.product(1, blas.mirrored("L", M, name == "hpmv"), u), name)
      end)
    end)

    it("spr and hpr update", function()
      blas.each({ { "spr", "hpr" }, UPLO, VECTORS, { 0, 1, 4, 37 } }, function(name, uplo, layout, n)
        local hermitian = name == "hpr"
        local alpha_type = hermitian and lm.dtype(dtype).real or dtype
        local M, u = blas.mirrored(uplo, blas.random(dtype, n, n), hermitian), blas.random(dtype, n)
        local alpha, x = blas.number(alpha_type), blas.operand(u, dtype, layout)
        local AP, holds = blas.operand(blas.packed(uplo, M), dtype, blas.pick(VECTORS))
        assert.is_true(rawequal(AP, lm.blas[name](uplo, blas.scalar(alpha, alpha_type), x, AP)))
        local full = blas.product(alpha, u, blas.op(hermitian and "C" or "T", u), 1, M)
        holds(blas.packed(uplo, full), name .. " " .. uplo)
      end)
    end)

    it("tpsv solves", function()
      blas.each({ UPLO, { "N", "T", "C" }, { "N", "U" }, { 0, 1, 5 } }, function(uplo, trans, diag, n)
        local M, solution = blas.solvable(dtype, n), blas.random(dtype, n)
        local b = blas.product(1, blas.op(trans, blas.triangular(uplo, diag, M)), solution)
        local AP = blas.operand(blas.packed(uplo, M), dtype, blas.pick(VECTORS))
        local x, holds = blas.operand(b, dtype, blas.pick(VECTORS))
        assert.is_true(rawequal(x, lm.blas.tpsv(uplo, trans, diag, AP, x)))
        holds(solution, uplo .. trans .. diag)
      end)
    end)
  end)
end

describe("pack and unpack", function()
  it("use BLAS's order, column by column", function()
    local A = lm.array(nested.counting { 3, 3 })
    assert.same({ 1, 2, 5, 3, 6, 9 }, lm.pack(A, "U"):totable())
    assert.same({ 1, 4, 7, 5, 8, 9 }, A:pack("L"):totable())
    assert.same({ { 1, 0, 0 }, { 4, 5, 0 }, { 7, 8, 9 } }, lm.unpack(A:pack "L", "L"):totable())
  end)

  it("take any layout, and fill the other triangle as asked", function()
    local layouts = { "rows", "columns", "scattered" }
    blas.each({ { "f32", "c128" }, UPLO, layouts, { 0, 1, 6 } }, function(dtype, uplo, layout, n)
      local M = blas.random(dtype, n, n)
      local AP = lm.pack(blas.operand(M, dtype, layout), uplo)
      assert.same(nested.values((blas.operand(blas.packed(uplo, M), dtype, "plain"))), nested.values(AP))
      for fill, expected in pairs {
        zero = blas.triangular(uplo, "N", M),
        symmetric = blas.mirrored(uplo, M),
        hermitian = blas.mirrored(uplo, M, true),
      } do
        local A = lm.unpack(AP, uplo, { fill = fill })
        assert.same({ dtype, { n, n } }, { A.dtype, A.shape })
        assert.same(nested.values((blas.operand(expected, dtype, "rows"))), nested.values(A))
      end
    end)
  end)

  it("take reversed batches of larger matrices, in each size of element #sanitize", function()
    local n = 70
    for _, dtype in ipairs { "i8", "f16", "u32", "f64", "c64" } do
      local A = (lm.range(1, 2 * n * n) % 101):astype(dtype):reshape({ 2, n, n }):slice { 2, 1, -1 }
      assert.is_true(lm.all(lm.eq(lm.unpack(A:pack "U", "U"), lm.triu(A))))
      assert.is_true(lm.all(lm.eq(lm.unpack(A.T:pack "L", "L"), lm.tril(A.T))))
    end
  end)

  it("take batches of any type, with no wait", function()
    local A, AP, back = lm.array(nested.counting { 2, 2, 2 }, { dtype = "i32" }), nil, nil
    assert.equal(0, checks.counted("waits", function()
      AP = lm.pack(A, "U")
      back = lm.unpack(AP, "U", { fill = "symmetric" })
    end))
    assert.same({ { 1, 2, 4 }, { 5, 6, 8 } }, AP:totable())
    assert.same({ { { 1, 2 }, { 2, 4 } }, { { 5, 6 }, { 6, 8 } } }, back:totable())
  end)
end)

describe("format_packed", function()
  it("shows the triangle", function()
    local AP = lm.array { 1, 2, 3, 4, 5, 60 }
    assert.equal(" 1   2   4\n     3   5\n        60", lm.format_packed(AP, "U"))
    assert.equal(" 1\n 2   4\n 3   5  60", lm.format_packed(AP, "L"))
    assert.equal("", lm.format_packed(lm.zeros { 0 }, "U"))
  end)

  it("shows the corners of a large one", function()
    local lines = {
      "  1",
      "  2   41",
      "  3   42   80",
      "...",
      " 38   77  115  ...  815",
      " 39   78  116  ...  816  818",
      " 40   79  117  ...  817  819  820",
    }
    assert.equal(table.concat(lines, "\n"), lm.format_packed(lm.range(1, 820), "L"))
  end)
end)
