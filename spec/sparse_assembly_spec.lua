local checks = require "spec.support.checks"
local lm = require "lumat"
local nested = require "spec.support.nested"
local triplets = require "spec.support.triplets"

local function indices(list, dtype)
  return lm.array(list, { dtype = dtype or "i32" })
end

describe("sparse assembly", function()
  it("sorts and sums a CSR or CSC matrix's lines #sanitize", function()
    local S = lm.sparse.csr({ 1, 4, 5 }, { 3, 1, 3, 2 }, { 1, 2, 4, 8 }, { 2, 3 })
    triplets.assert_stored({ rows = { 1, 1, 2 }, cols = { 1, 3, 2 }, values = { 2, 5, 8 } }, S, { 2, 3 })
    assert.same({ 4, 25, 64 }, (S.values ^ 2):totable())
    local T = lm.sparse.csc(indices { 0, 3, 4 }, indices { 2, 0, 2, 1 }, { 1, 2, 4, 8 }, { 3, 2 }, { base = 0 })
    assert.equal("csc", T.format)
    assert.same({ { 2, 0 }, { 0, 8 }, { 5, 0 } }, T:todense():totable())
    local U = lm.sparse.csr({ 1, 1, 3, 3 }, { 2, 1 }, { 5, 6 }, { 3, 2 }, { format = "csc" })
    triplets.assert_stored({ rows = { 2, 2 }, cols = { 1, 2 }, values = { 6, 5 } }, U, { 3, 2 })
  end)

  it("takes triplets in any order", function()
    local S = lm.sparse.coo({ 2, 1, 2, 1 }, { 1, 2, 2, 1 }, { 3, 2, 4, 1 }, { 2, 2 })
    assert.same({ 21, 43 }, (S:todense() * lm.array { 1, 10 }):sum({ axis = 2 }):totable())
  end)

  it("agrees with plain Lua on small matrices, in both formats and after converting", function()
    local random = checks.generator(41)
    for _ = 1, 60 do
      local list, format = triplets.small(random), triplets.formats[random(1, 2)]
      local S = triplets.matrix(list, { format = format })
      local csr, csc = S:tocsr(), S:tocsc() -- before the count is known
      triplets.assert_stored(triplets.entries(list, "csr"), csr)
      triplets.assert_stored(triplets.entries(list, format), S)
      triplets.assert_stored(triplets.entries(list, "csc"), csc)
      assert.same(triplets.dense(list), S:todense():totable())
    end
  end)

  it("sorts many tiles, wide keys, one long row and many empty ones #sanitize", function()
    local random = checks.generator(42)
    for _, case in ipairs { { 64, 64, 3072 }, { 300, 200, 10000 }, { 1, 2 ^ 25, 7000 }, { 100000, 3, 3073 } } do
      local list = triplets.random(random, { case[1], case[2] }, case[3])
      local S = lm.sparse.coo(indices(list.rows), indices(list.cols, "i64"), lm.array(list.values), list.shape)
      triplets.assert_stored(triplets.entries(list, "csr"), S)
      if case[2] < 2 ^ 20 then
        triplets.assert_stored(triplets.entries(list, "csc"), S:tocsc())
      end
    end
  end)

  it("sorts millions of triplets #large", function()
    local count, width = 3 * 2 ^ 20 + 7, 2003
    local place = lm.range(0, count - 1) * 1000003 % count -- a permutation
    local rows, cols = lm.floor_divide(place, width) + 1, place % width + 1
    local S = lm.sparse.coo(rows, cols, place, { math.ceil(count / width), width })
    assert.is_true(S.values:eq(lm.range(0, count - 1)):all())
    local new_rows, new_cols, values = S:tocsc():triplets()
    assert.is_true(values:eq((new_rows - 1) * width + new_cols - 1):all())
    local keys = new_cols:astype "i64" * count + new_rows
    assert.is_true(keys:slice({ 2, -1 }):gt(keys:slice { 1, -2 }):all())
  end)

  it("sums millions of duplicates, whose values move with their keys #large #sanitize", function()
    local place = lm.range(0, 1700001)
    local rows, cols, values = place * 7 % 101 + 1, place % 61 + 1, (place % 997):astype "i32"
    local expected = lm.zeros({ 101 * 61 }, { dtype = "i32" }):scatter_add((rows - 1) * 61 + cols, values)
    assert.is_true(lm.sparse.coo(rows, cols, values, { 101, 61 }).values:eq(expected):all())
  end)

  it("sums four-byte values in their input order, whether they are sorted, strided or neither #sanitize", function()
    local terms = lm.array({ 2 ^ 24, 5, 1, 7, -2 ^ 24 }, { dtype = "f32" })
    local function sums(cols, values)
      return lm.sparse.coo({ 1, 1, 1, 1, 1 }, cols, values, { 1, 2 }).values:totable()
    end
    assert.same({ 12, 0 }, sums({ 2, 1, 2, 1, 2 }, terms))
    assert.same({ 12, 1 }, sums({ 2, 1, 2, 1, 2 }, terms:slice { -1, 1, -1 }))
    assert.same({ 2 ^ 24, 13 - 2 ^ 24 }, sums({ 1, 2, 2, 2, 2 }, terms))
    assert.same({ 5, 7 }, terms:slice({ 2, 4, 2 }):totable())
  end)

  it("sums duplicates in their input order, and keeps zeros", function()
    local random = checks.generator(43)
    local list = triplets.random(random, { 3, 2 }, 9000)
    for k in ipairs(list.values) do
      list.values[k] = (random() - 0.5) * 10 ^ random(-8, 8)
    end
    triplets.assert_stored(triplets.entries(list, "csr"), triplets.matrix(list))
    assert.same({ 0, 0 }, lm.sparse.coo({ 1, 2, 1 }, { 1, 2, 1 }, { 1, 0, -1 }, { 2, 2 }).values:totable())
  end)

  it("holds values of every type", function()
    for _, dtype in ipairs(nested.types) do
      local S = lm.sparse.coo({ 2, 1, 2 }, { 1, 2, 1 }, lm.array({ 1, 2, 3 }):astype(dtype), { 2, 2 })
      local expected = lm.array({ { 0, 2 }, { 4, 0 } }):astype(dtype)
      assert.equal(dtype, S.dtype)
      assert.same(nested.values(expected), nested.values(S:tocsc():todense()))
      assert.same(nested.values(S.values), nested.values(lm.sparse(expected).values))
    end
    local z = lm.complex
    assert.same({ 4, 6 }, nested.values(lm.sparse.coo({ 1, 1 }, { 1, 1 }, { z(1, 2), z(3, 4) }, { 1, 1 }).values))
  end)

  it("reads strided and expanded vectors of any integer type", function()
    for _, dtype in ipairs { "i8", "u8", "i32", "u32", "i64" } do
      local rows = indices({ 1, 9, 2, 9, 3 }, dtype):slice { -1, 1, -2 }
      local S = lm.sparse.coo(rows, indices({ 2 }, dtype):expand(3), lm.array({ 5, 6, 7 }):slice { 3, 1, -1 }, { 3, 2 })
      assert.same({ { 0, 5 }, { 0, 6 }, { 0, 7 } }, S:todense():totable())
    end
  end)

  it("keeps the elements of a dense matrix that are not zero #sanitize", function()
    local random = checks.generator(44)
    for _ = 1, 30 do
      local list, format = triplets.small(random), triplets.formats[random(1, 2)]
      local dense = lm.array(triplets.dense(list)):reshape(list.shape):copy { order = random(0, 1) == 0 and "C" or "F" }
      local expected = triplets.entries(triplets.entries(list), format, function(row, col, value)
        return value ~= 0 and row, col
      end)
      triplets.assert_stored(expected, lm.sparse(dense, { format = format }))
    end
    for _, dtype in ipairs { "f16", "bf16", "f32", "f64", "c64", "c128" } do
      assert.equal(2, lm.sparse(-lm.array({ { 0, 0 / 0, -2 } }, { dtype = dtype })).nnz)
    end
    assert.equal(1, lm.sparse({ { lm.complex(0, 1), 0 } }, { dtype = "c64" }).nnz)
  end)

  it("reassembles into a pattern #sanitize", function()
    local random = checks.generator(45)
    for _, format in ipairs(triplets.formats) do
      local list = triplets.random(random, { 9, 7 }, 100)
      local S, slots = lm.sparse.pattern(list.rows, list.cols, list.shape, { format = format })
      assert.is_false(S:any())
      for _ = 1, 2 do
        list.values = triplets.random(random, list.shape, 100).values
        S.values:fill(0)
        lm.scatter_add(S.values, slots, lm.array(list.values))
        triplets.assert_stored(triplets.entries(list, "csr"), S:tocsr())
        triplets.assert_stored(triplets.entries(list, "csc"), S:tocsc())
      end
      assert.equal(1, checks.counted("launches", function() return S:tocsc() end))
    end
  end)

  it("waits once for a count", function()
    local rows, S = indices { 1, 2, 1 }, nil
    assert.equal(1, checks.counted("waits", function() return lm.sparse.coo(rows, rows, rows, { 2, 2 }).nnz end))
    assert.equal(0, checks.counted("waits", function()
      S = lm.pointer_mode("device", lm.sparse.coo, rows, rows, rows, { 2, 2 })
      return S:tocsc():tril():prune():todense()
    end))
    assert.equal(1, checks.counted("waits", function() return S.nnz, S.T.nnz, S.values, S:tocsc().nnz end))
  end)

  it("needs memory for its entries only, and gives back an excess", function()
    local ones = lm.ones({ 1 }, { dtype = "i32" }):expand(100000)
    local before = lm.stats().bytes
    local S = lm.pointer_mode("device", lm.sparse.coo, ones, ones, ones, { 10, 2 ^ 31 - 2 })
    local T = S.T
    assert.equal(1, S.nnz)
    assert.is_true(lm.stats().bytes - before > 400000, "the transpose holds the values")
    local values = T.values
    assert.same({ 100000 }, values:totable())
    values:free()
    T:free()
    assert.equal(1, S.nnz)
    assert.is_true(lm.stats().bytes - before < 1000)
  end)
end)
