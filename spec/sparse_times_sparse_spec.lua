local lm = require "lumat"
local blas = require "spec.support.blas"
local checks = require "spec.support.checks"
local products = require "spec.support.sparse_products"

local formats = products.formats

local function assert_sorted(S)
  local rows, columns = S:triplets()
  local lines, places = rows:totable(), columns:totable()
  if S.format == "csc" then
    lines, places = places, lines
  end
  for k = 2, #lines do
    assert(lines[k] > lines[k - 1] or (lines[k] == lines[k - 1] and places[k] > places[k - 1]), "not sorted")
  end
end

local function check(A, B, dtype, left_format, right_format)
  local C = lm.matmul(products.sparse(A, dtype, left_format), products.sparse(B, dtype, right_format))
  assert.same({ left_format, dtype }, { C.format, C.dtype })
  assert_sorted(C)
  products.holds(blas.product(1, A, B), C:todense(), dtype .. " " .. left_format .. " " .. right_format)
end

local function ones(rows, columns, shape)
  return lm.sparse.coo(rows, columns, lm.ones({ #rows }, { dtype = "f32" }), shape)
end

describe("the product of two sparse matrices", function()
  it("is sorted and right in every type and mix of formats", function()
    blas.each({ blas.types, formats, formats }, function(dtype, left, right)
      check(products.random(dtype, 9, 12), products.random(dtype, 12, 7), dtype, left, right)
    end)
  end)

  it("is right for rows that are short against their width, and for full ones", function()
    blas.each({ formats, { 0.02, 1 } }, function(format, density)
      check(products.random("f64", 12, 20, 0.3), products.random("f64", 20, 700, density), "f64", format, "csr")
    end)
  end)

  it("sorts rows of a few and of many entries, whose columns take one to four bytes", function()
    blas.each({ { 5, 60 }, { 256, 60000, 2 ^ 20, 2 ^ 25 } }, function(count, width)
      local steps = lm.range(1, count)
      local columns = (steps * 37 % 61 + 1) * math.floor(width / 61)
      local B = lm.sparse.coo(steps, columns, columns:astype "f64", { count, width })
      local C = lm.matmul(lm.sparse(lm.ones { 2, count }), B)
      assert_sorted(C)
      assert.equal(2 * count, C.nnz)
      assert.same(select(2, C:triplets()):totable(), C.values:totable())
    end)
  end)

  it("handles empty shapes, no entries, and entries that never meet", function()
    blas.each({ formats, { 0, 3 }, { 0, 3 }, { 0, 3 }, { 0, 1 } }, function(format, m, k, n, density)
      check(products.random("f64", m, k, 1), products.random("f64", k, n, density), "f64", format, "csr")
    end)
    local S = lm.sparse(lm.array { { 0, 1 }, { 0, 0 } })
    assert.same({ { 0, 0 }, { 0, 0 } }, lm.matmul(S, S):todense():totable())
    assert.equal(0, lm.matmul(S, S).nnz)
  end)

  it("keeps an entry whose terms cancel, and waits once", function()
    local A, B, C = lm.sparse(lm.array { { 1, 1 } }), lm.sparse(lm.array { { 2 }, { -2 } }), nil
    assert.equal(4, A.nnz + B.nnz)
    assert.equal(1, checks.counted("waits", function()
      C = A:matmul(B)
      assert.equal(1, C.nnz)
    end))
    assert.same({ 0 }, C.values:totable())
  end)

  it("promotes types, and counts the paths of a graph", function()
    local S = lm.sparse(lm.array { { 1, 1 }, { 1, 0 } })
    for _, case in ipairs { { "i8", "i8", "i32" }, { "f16", "f16", "f16" }, { "f32", "f64", "f64" } } do
      local C = lm.matmul(S:astype(case[1]), S:astype(case[2]))
      assert.equal(case[3], C.dtype)
      assert.same({ { 2, 1 }, { 1, 1 } }, C:todense():totable())
    end
  end)

  it("squares a large band matrix #sanitize", function()
    local n = 50000
    local rows = lm.concat { lm.range(1, n), lm.range(1, n - 1) }
    local S = ones(rows, lm.concat { lm.range(1, n), lm.range(2, n) }, { n, n })
    local C = lm.matmul(S, S)
    assert.same({ 3 * n - 3, 4 * n - 4 }, { C.nnz, C.values:sum() })
    assert.same({ 1, 2, 1, 1, 2, 1 }, C.values:slice({ 1, 6 }):totable())
  end)

  it("sums more than 2^31 terms, which cuSPARSE's fastest algorithm refuses #large", function()
    local S = lm.sparse(lm.ones({ 1300, 1300 }, { dtype = "f32" }))
    local C = lm.matmul(S, S)
    assert.same({ 1300 ^ 2, 1300, 1300 }, { C.nnz, C.values:min(), C.values:max() })
  end)

  it("needs no memory for the width", function()
    local wide = lm.sparse.coo({ 1, 1, 2 }, { 5, 2e9, 5 }, { 1, 2, 3 }, { 2, 2e9 })
    local peak = checks.peak_bytes(function()
      local _, columns, values = lm.matmul(lm.sparse(lm.ones { 1, 2 }), wide):triplets()
      assert.same({ { 5, 2e9 }, { 4, 2 } }, { columns:totable(), values:totable() })
    end)
    assert.is_true(peak < 2 ^ 26)
  end)

  it("refuses a count past the limit, a wrong shape and an out", function()
    local n = 50000
    local column = ones(lm.range(1, n), lm.ones({ n }, { dtype = "i32" }), { n, 1 })
    checks.raises(function() lm.matmul(column, column.T) end, "matmul:", "2500000000 entries", "32-bit")
    checks.raises(function() lm.matmul(column, column) end, "B has shape (50000, 1), but A (50000, 1) needs")
    checks.raises(function() lm.matmul(column.T, column, { out = lm.ones { 1, 1 } }) end, "takes no out")
  end)
end)
