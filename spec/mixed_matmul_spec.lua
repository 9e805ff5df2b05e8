local checks = require "spec.support.checks"
local lm = require "lumat"
local mixed = require "spec.support.mixed"

local function assert_products(sizes, A, B, list)
  mixed.each(sizes, function(place)
    mixed.assert_product(A[place], B[place], list[place])
  end)
end

describe("products with sizes", function()
  local cases = {
    { "f32", 32, 259, "#sanitize" }, { "f64", 3, 301 }, { "c128", 6, 263 }, { "c64", 19, 9, "#sanitize" },
    { "f32", 100, 5 }, { "f64", 129, 4 },
  }
  for _, case in ipairs(cases) do
    local dtype, n, count, tag = unpack(case)
    it(("use no padding and leave zeros: %s up to %d %s"):format(dtype, n, tag or ""), function()
      local sizes = mixed.sizes(count, n)
      local A, B, x = mixed.random(dtype, sizes), mixed.random(dtype, sizes, nil, 5), mixed.random(dtype, sizes, 1)
      local matrices, options = mixed.padded(A, n, n), { sizes = mixed.integers(sizes) }
      assert_products(sizes, A, B, mixed.cropped(lm.matmul(matrices, mixed.padded(B, n, n), options), sizes, true))
      assert_products(sizes, A, x, mixed.cropped(lm.matvec(matrices, mixed.padded(x, n), options), sizes))
    end)
  end

  it("cut each axis as far as it goes, in any type", function()
    for _, dtype in ipairs { "i8", "f16", "f32" } do
      local C = lm.matmul(lm.ones({ 3, 2, 4 }, { dtype = dtype }), lm.ones({ 4, 3 }, { dtype = dtype }), {
        sizes = { 1, 3, 4 },
      })
      assert.same({ { { 1, 0, 0 }, { 0, 0, 0 } }, { { 3, 3, 3 }, { 3, 3, 3 } }, { { 4, 4, 4 }, { 4, 4, 4 } } },
        C:totable())
    end
    assert.equal(2, lm.matmul(lm.ones { 3 }, lm.ones({ 3 }, { dtype = "f32" }), { sizes = 2 }))
  end)

  it("keep the padding zero beside an infinity, and may overwrite a factor", function()
    local A = lm.array { { { math.huge, 5 }, { 5, 5 } }, { { 1, 2 }, { 3, 4 } } }
    lm.matmul(A, A.T, { sizes = { 1, 2 }, out = A })
    assert.same({ { { math.huge, 0 }, { 0, 0 } }, { { 5, 11 }, { 11, 25 } } }, A:totable())
  end)

  for _, n in ipairs { 2, 130 } do
    it("report a size out of range, and leave that member alone, up to " .. n, function()
      local count = n == 2 and 300 or 3
      local A, C = lm.ones { count, n, n }, lm.full({ count, n, n }, 7)
      local sizes = lm.zeros({ count }, { dtype = "i32" })
      sizes:slice({ 1, 2 }):assign { 2, n + 1 }
      checks.raises(function()
        lm.matmul(A, A, { sizes = sizes, out = C })
      end, "matmul: member 2 has an entry of sizes that is out of range; 1 member failed")
      assert.same({ 8, 7 * n * n, 0 }, C:slice({ 1, 3 }):sum({ axis = { 2, 3 } }):totable())
    end)
  end

  it("refuse lists", function()
    checks.raises(function()
      lm.matmul(lm.eye(2), { lm.eye(2) }, { sizes = { 1 } })
    end, "matmul: sizes goes with a padded batch, but an operand is a list")
  end)
end)

describe("products of lists of mixed sizes", function()
  local rows, depths, columns = mixed.sizes(40, 30, 1), mixed.sizes(40, 30, 2), mixed.sizes(40, 30, 3)
  for place = 1, 40 do
    columns[place] = math.max(columns[place], 1)
  end
  rows[7], depths[8], depths[9] = 600, 100, 0

  it("multiply members of any shape #sanitize", function()
    local A, B = mixed.random("f32", rows, depths), mixed.random("f32", depths, columns)
    local x = mixed.random("f32", depths, 1)
    local products = lm.matmul(mixed.list(A), mixed.list(B))
    for place, product in ipairs(products) do
      assert.same({ rows[place], columns[place] }, product.shape)
    end
    assert_products(rows, A, B, products)
    assert_products(rows, A, x, lm.matvec(mixed.list(A), mixed.list(x, true)))
  end)

  it("take vectors on the left", function()
    local matrices = { lm.array { { 1, 2, 3 }, { 4, 5, 6 } }, lm.ones { 1, 2 } }
    local x = lm.matmul({ lm.array { 1, 2 }, lm.array { 3 } }, matrices)
    assert.same({ { 9, 12, 15 }, { 3, 3 } }, { x[1]:totable(), x[2]:totable() })
  end)

  it("update C in gemm, with transposes", function()
    local A, B = mixed.random("c128", rows, depths), mixed.random("c128", depths, columns)
    local adjoints, transposes = {}, {}
    for place = 1, #A do
      adjoints[place], transposes[place] = A[place]:under "C", B[place]:under "T"
    end
    local C = lm.matmul(mixed.list(A), mixed.list(B))
    lm.blas.gemm("C", "T", 2, mixed.list(adjoints), mixed.list(transposes), -1, C)
    assert_products(rows, A, B, C)
  end)
end)
