local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"
local products = require "spec.support.sparse_products"

local holds, raises = products.holds, checks.raises

describe("a sparse matrix times a dense one", function()
  it("takes vectors on either side", function()
    blas.each({ blas.types, products.formats, blas.vector_layouts }, function(dtype, format, layout)
      local A, x, y = products.random(dtype, 9, 6), blas.random(dtype, 6), blas.random(dtype, 9)
      local S, label = products.sparse(A, dtype, format), dtype .. " " .. format .. " " .. layout
      holds(blas.product(1, A, x), lm.matmul(S, (blas.operand(x, dtype, layout))), label)
      holds(blas.product(1, A, x), S:matvec((blas.operand(x, dtype, layout))), label)
      holds(blas.product(1, blas.op("T", A), y), blas.operand(y, dtype, layout):matmul(S), label)
    end)
  end)

  it("takes matrices of any layout on either side", function()
    local choices = { { "f32", "c128" }, products.formats, blas.matrix_layouts, { 1, 3, 70 } }
    blas.each(choices, function(dtype, format, layout, k)
      local A, B, C = products.random(dtype, 8, 5), blas.random(dtype, 5, k), blas.random(dtype, k, 8)
      local S, label = products.sparse(A, dtype, format), table.concat({ dtype, format, layout, k }, " ")
      holds(blas.product(1, A, B), lm.matmul(S, (blas.operand(B, dtype, layout))), label)
      holds(blas.product(1, C, A), lm.matmul(blas.operand(C, dtype, layout), S), label)
    end)
  end)

  it("sums rows of every length to 140 over many columns #sanitize", function()
    blas.each({ { "f32", "c128" }, products.formats, { 17, 33 } }, function(dtype, format, k)
      local A = blas.build(141, 140, function(i, j) return j < i and blas.number(dtype) or 0 end)
      local B = blas.random(dtype, 140, k)
      local C = lm.matmul(products.sparse(A, dtype, format), (blas.operand(B, dtype, "rows")))
      holds(blas.product(1, A, B), C, table.concat({ dtype, format, k }, " "))
    end)
  end)

  it("takes batches of vectors and of matrices", function()
    blas.each({ products.formats, { 2, 7 } }, function(format, count)
      local A, X = products.random("f64", 8, 6), blas.random("f64", count, 6)
      local S = products.sparse(A, "f64", format)
      holds(blas.product(1, X, blas.op("T", A)), lm.matvec(S, (blas.operand(X, "f64", "rows"))))
      local B = lm.floor(4 * lm.random({ 2, count, 6, 3 }, { seed = 1 }))
      local C = lm.floor(4 * lm.random({ 2, count, 3, 8 }, { seed = 2 }))
      local right, left = lm.matmul(S, B), lm.matmul(C, S)
      for i = 1, 2 do
        for j = 1, count do
          holds(blas.product(1, A, blas.build(6, 3, function(r, c) return B:get(i, j, r, c) end)), right:at(i, j))
          holds(blas.product(1, blas.build(3, 8, function(r, c) return C:get(i, j, r, c) end), A), left:at(i, j))
        end
      end
    end)
  end)

  it("takes more columns than one command does", function()
    local B = lm.range(1, 2 * 32769):reshape { 2, 32769 }
    local C = lm.matmul(lm.sparse(lm.array { { 0, 2 }, { 1, -1 } }), B)
    assert.equal(0, lm.abs(C[1] - 2 * B[2]):max())
    assert.equal(0, lm.abs(C[2] + 32769):max())
  end)

  it("sums one long row among many empty ones, and a million entries by columns", function()
    local n = 2 ^ 20 + 3
    local S = lm.sparse.coo(lm.full({ n }, 7, { dtype = "i32" }), lm.range(1, n), lm.ones { n }, { n, n })
    local x = lm.range(1, n):astype "f64"
    local y = lm.matvec(S, x)
    assert.same({ n * (n + 1) / 2, n * (n + 1) / 2 }, { y[7], y:sum() })
    assert.equal(0, lm.abs(lm.matvec(S.T, x) - 7):max())
  end)

  it("promotes types", function()
    for _, case in ipairs {
      { "f32", "f64", "f64" }, { "f64", "c64", "c128" }, { "f16", "f16", "f16" }, { "bf16", "f32", "f32" },
      { "bool", "f32", "f32" }, { "i8", "i8", "i32" }, { "i64", "f64", "f64" },
    } do
      local S = lm.sparse(lm.array { { 1, 0, 1 }, { 0, 1, 0 } }):astype(case[1])
      local y = lm.matmul(S, lm.ones({ 3 }, { dtype = case[2] }))
      assert.equal(case[3], y.dtype)
      holds({ { 2 }, { 1 }, rows = 2, columns = 1 }, y)
    end
  end)

  it("takes the integer types that a dense product takes", function()
    local S, x = lm.sparse({ { 127, -128 }, { 0, 3 } }, { dtype = "i8" }), lm.array({ 127, -128 }, { dtype = "i8" })
    assert.same({ 32513, -384 }, lm.matmul(S, x):totable())
    local y = lm.ones({ 2 }, { dtype = "i32" })
    assert.same({ 65029, -765 }, lm.blas.gemv("N", 2, S, x, 3, y):totable())
    assert.same({ 130058, -1530 }, lm.blas.gemv("N", 0, S, x, 2, y):totable())
    for _, dtype in ipairs { "bool", "i32" } do
      local T = S:astype(dtype)
      checks.raises(function() lm.matmul(T, x:astype(dtype)) end, "matmul: A has type " .. dtype, "astype")
      checks.raises(function() lm.matmul(T, T) end, "matmul: A has type " .. dtype, "astype")
    end
  end)

  it("sees values that have changed, and matrices that share a pattern", function()
    blas.each({ products.formats, { 1, 6 } }, function(format, k)
      local A, B = products.random("f64", 7, 7), blas.random("f64", 7, k)
      local S, X = products.sparse(A, "f64", format), blas.operand(B, "f64", "rows")
      holds(blas.product(1, A, B), lm.matmul(S, X))
      local copy = S:copy()
      lm.blas.scal(3, S.values)
      holds(blas.product(3, A, B), lm.matmul(S, X))
      holds(blas.product(1, A, B), lm.matmul(copy, X))
    end)
  end)

  it("writes to an out that is also an input", function()
    local A, x = products.random("f64", 6, 6), blas.random("f64", 6)
    local vector = blas.operand(x, "f64", "plain")
    assert.is_true(rawequal(vector, lm.matmul(products.sparse(A, "f64", "csr"), vector, { out = vector })))
    holds(blas.product(1, A, x), vector)
    local S = lm.sparse(lm.array { { 0, 2 }, { 3, 0 } })
    lm.matvec(S, lm.array { 5, 7 }, { out = S.values })
    assert.same({ 14, 15 }, S.values:totable())
  end)

  it("handles empty shapes and matrices with no entries", function()
    blas.each({ products.formats, { 0, 3 }, { 0, 3 }, { 0, 2 } }, function(format, m, k, n)
      local S, zero = products.sparse(products.random("f64", m, k, 0), "f64", format), products.random("f64", m, n, 0)
      holds(zero, lm.matmul(S, lm.full({ k, n }, 0 / 0)))
      holds(blas.op("T", zero), lm.matmul(lm.ones { n, k }, S.T))
    end)
    assert.same({ 3, 0 }, lm.matmul(lm.sparse(lm.eye(3)), lm.zeros { 3, 0 }).shape)
  end)

  it("reads only the elements that entries meet", function()
    local S = lm.sparse(lm.array { { 2, 0, 0 }, { 0, 0, 3 } })
    assert.same({ 2, 6 }, lm.matvec(S, lm.array { 1, 0 / 0, 2 }):totable())
  end)

  it("gives the same bits each time for a vector, and waits only to learn the count", function()
    local rows = (lm.floor(lm.random({ 200000 }, { seed = 3 }) ^ 4 * 999) + 1):astype "i32"
    local columns = (lm.floor(lm.abs(lm.random({ 200000 }, { seed = 4 })) * 49999) + 1):astype "i32"
    local S = lm.sparse.coo(rows, columns, lm.random({ 200000 }, { seed = 5 }), { 1000, 50000 })
    local x, results = lm.random({ 50000 }, { seed = 6 }), {}
    assert.is_true(checks.counted("waits", function() results[1] = lm.matvec(S, x) end) <= 1)
    assert.equal(0, checks.counted("waits", function()
      for i = 2, 6 do
        results[i] = lm.matvec(S, x)
      end
    end))
    for i = 2, 6 do
      assert.is_true(lm.eq(results[1], results[i]):all())
    end
  end)

  it("refuses bad operands", function()
    local S = lm.sparse(lm.ones { 2, 3 })
    raises(function() lm.matmul(S, lm.ones { 2 }) end, "matmul: B has shape (2)", "A (2, 3)")
    raises(function() lm.matmul(lm.ones { 4, 3 }, S) end, "matmul: B has shape (2, 3)", "3 rows")
    raises(function() lm.matvec(S, S) end, "matvec: x must be an array, not a sparse matrix")
    raises(function() lm.matvec(lm.ones { 2, 2 }, S) end, "matvec: x must be an array, not a sparse matrix")
    raises(function() lm.matmul(S, 2) end, "matmul: B must be an array")
    raises(function() lm.matvec(S, lm.ones { 3 }, { out = lm.ones { 3 } }) end, "out has shape (3), but needs (2)")
    raises(function() lm.matvec(S, lm.ones { 3 }, { lower = true }) end, "lower")
    S:free()
    raises(function() lm.matvec(S, lm.ones { 3 }) end, "matvec: A", "freed")
  end)
end)
