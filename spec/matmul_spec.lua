local checks = require "spec.support.checks"
local lm = require "lumat"
local products = require "spec.support.products"

local random, assert_equal = products.random, products.assert_equal

describe("matmul", function()
  it("multiplies two matrices, also as a method", function()
    local A, B = lm.array { { 1, 2, 3 }, { 4, 5, 6 } }, lm.array { { 1, 0 }, { 2, 1 }, { 0, -1 } }
    assert.same({ { 5, -1 }, { 14, -1 } }, lm.matmul(A, B):totable())
    assert.same({ { 5, -1 }, { 14, -1 } }, A:matmul(B):totable())
  end)

  it("takes operands with one axis as NumPy does", function()
    local A, x, y = random({ 2, 3, 4 }, "f64"), random({ 4 }, "f64"), random({ 3 }, "f64")
    assert_equal(products.matmul(A, x:unsqueeze(2)):squeeze(3), lm.matmul(A, x))
    assert_equal(products.matmul(y:unsqueeze(1), A):squeeze(2), lm.matmul(y, A))
    assert.same({ 3 }, lm.matmul(A[1], x).shape)
  end)

  it("gives the product of two vectors by the pointer mode, with no conjugate", function()
    local x, i = lm.array { 1, 2, 3 }, lm.array({ lm.complex(0, 1) }, { dtype = "c64" })
    assert.equal(14, lm.matmul(x, x))
    assert.equal(-1, lm.matmul(i, i).re)
    local result
    assert.equal(0, checks.counted("waits", function()
      result = lm.pointer_mode("device", lm.matmul, x, x)
    end))
    assert.same({ {}, 14 }, { result.shape, result:item() })
  end)

  it("broadcasts batch axes #sanitize", function()
    local A, B = random({ 3, 1, 4, 8 }, "f32"), random({ 5, 8, 4 }, "f32")
    local expected = products.matmul(A:expand { 3, 5, 4, 8 }, B:expand { 3, 5, 8, 4 })
    products.each_method(function()
      assert_equal(expected, lm.matmul(A, B))
      assert_equal(products.matmul(A[1][1], B), lm.matmul(A[1][1], B))
      assert_equal(products.matmul(B, A[1][1]), lm.matmul(B, A[1][1]))
    end)
  end)

  it("multiplies many rows by one small matrix", function()
    local points, turn = random({ 4101, 3 }, "f32"), random({ 3, 2 }, "f32")
    assert_equal(products.matmul(points, turn), lm.matmul(points, turn))
  end)

  it("takes more than 65,535 members", function()
    local count = 70001
    local scale = lm.range(1, count):astype("f32"):reshape { count, 1, 1 }
    local A = scale * lm.array({ { 1, 2 }, { 3, 4 } }, { dtype = "f32" })
    local B = lm.ones({ count, 2, 2 }, { dtype = "f32" })
    local expected = scale * lm.array({ { 3, 3 }, { 7, 7 } }, { dtype = "f32" })
    products.each_method(function()
      assert.is_true(lm.all(lm.eq(expected, lm.matmul(A, B))))
      assert.is_true(lm.all(lm.eq(expected:slice({}, {}, 1), lm.matvec(A, B:slice({}, 1)))))
      assert.is_true(lm.all(lm.eq(expected:slice { -1, 1, -1 }, lm.matmul(A:slice { -1, 1, -1 }, B))))
    end)
  end)

  it("promotes mixed types", function()
    local mixes = { { "f32", "f64", "f64" }, { "f16", "f32", "f32" }, { "f64", "c64", "c128" }, { "i8", "f32", "f32" } }
    for _, case in ipairs(mixes) do
      local A, B = random({ 3, 4 }, case[1]), random({ 4, 2 }, case[2])
      assert.equal(case[3], lm.matmul(A, B).dtype)
      assert_equal(products.matmul(A, B), lm.matmul(A, B))
    end
  end)

  it("gives empty results, and zeros for an empty sum", function()
    for _, dtype in ipairs { "f64", "f16", "i8" } do
      local function ones(...)
        return lm.ones({ ... }, { dtype = dtype })
      end
      assert.same({ 0, 3 }, lm.matmul(ones(0, 2), ones(2, 3)).shape)
      assert.same({ 0, 2, 3 }, lm.matmul(ones(0, 2, 2), ones(2, 3)).shape)
      assert.same({ { 0, 0 } }, lm.matmul(ones(1, 0), ones(0, 2)):totable())
      assert.is_false(lm.any(lm.matmul(ones(2, 40, 0), ones(0, 50))))
      assert.same({ 0, 0 }, lm.matvec(ones(2, 0), ones(0)):totable())
      assert.equal(0, lm.matmul(ones(0), ones(0)))
    end
  end)

  it("writes to an out that is also an input", function()
    local A, B = random({ 5, 6, 6 }, "f64"), random({ 5, 6, 6 }, "f64")
    local expected = products.matmul(A, B)
    assert.is_true(rawequal(A, lm.matmul(A, B, { out = A })))
    assert_equal(expected, A)
    expected = products.matmul(B, B.T)
    assert_equal(expected, lm.matmul(B, B.T, { out = B }))
  end)

  it("keeps all of f32 unless tf32 is allowed", function()
    local A, I = lm.full({ 128, 128 }, 1 + 2 ^ -20, { dtype = "f32" }), lm.eye(128, { dtype = "f32" })
    assert.is_true(lm.max(lm.abs(lm.matmul(A, I, { tf32 = true }) - A)) <= 2 ^ -10)
    assert.equal(0, lm.max(lm.abs(lm.matmul(A, I) - A)))
  end)
end)

describe("half-precision and integer sums", function()
  local function batch(row, dtype)
    return lm.array({ row }, { dtype = dtype }):expand({ 3, 1, #row }):copy()
  end

  it("do not overflow f16 on the way", function()
    local A, B = batch({ 256, 256, -256, -256 }, "f16"), batch({ 256, 256, 256, 256 }, "f16").T
    products.each_method(function()
      assert.same({ 0, 0, 0 }, lm.matmul(A, B):reshape({ 3 }):totable())
    end)
  end)

  it("keep small terms beside a large one", function()
    local row = {}
    for i = 1, 4096 do
      row[i] = i == 1 and 2048 or i % 64 == 0 and 1 or 0
    end
    for _, dtype in ipairs { "f16", "bf16" } do
      local C = lm.empty({ 3, 1, 1 }, { dtype = dtype })
      lm.blas.gemm("N", "N", 1, batch(row, dtype), lm.ones({ 3, 4096, 1 }, { dtype = dtype }), 0, C)
      assert.same({ 2112, 2112, 2112 }, C:reshape({ 3 }):totable())
    end
  end)

  it("can stay in f32", function()
    local A, out = lm.full({ 8, 8 }, 257, { dtype = "f16" }), lm.empty({ 8, 8 }, { dtype = "f32" })
    products.each_method(function()
      assert.is_true(lm.all(lm.eq(lm.matmul(A, A, { out = out:fill(0) }), 8 * 257 ^ 2)))
    end)
  end)

  it("of i8 are exact beyond 2^24", function()
    for _, k in ipairs { 2048, 2051 } do
      local C = lm.matmul(lm.full({ 4, k }, -127, { dtype = "i8" }), lm.full({ k, 4 }, 127, { dtype = "i8" }))
      assert.same({ -127 * 127 * k, -127 * 127 * k }, { lm.min(C), lm.max(C) })
    end
  end)
end)

describe("matvec", function()
  it("takes batches of matrices, of vectors and of both #sanitize", function()
    for _, case in ipairs { { "f32", 5, 8 }, { "c128", 20, 3 }, { "f16", 7, 33 } } do
      local dtype, m, k = unpack(case)
      local A, x = random({ 37, m, k }, dtype), random({ 37, k }, dtype)
      products.each_method(function()
        assert_equal(products.matmul(A, x:unsqueeze(3)):squeeze(3), A:matvec(x))
        assert_equal(products.matmul(A[2], x:unsqueeze(3)):squeeze(3), A[2]:matvec(x))
        assert_equal(products.matmul(A, x[2]:unsqueeze(2)):squeeze(3), A:matvec(x[2]))
      end)
    end
  end)
end)
