local layouts = require "spec.support.lu_layouts"
local lm = require "lumat"
local products = require "spec.support.products"

local random, assert_equal = products.random, products.assert_equal

-- Random members in a view of the named layout, and the array around it.
local function placed(name, count, rows, columns, dtype)
  return layouts.place(name, {
    count = count, rows = rows, columns = columns, dtype = dtype,
    array = function()
      return random({ count, rows, columns }, dtype)
    end,
  })
end

local function as_list(batch)
  local list = {}
  for i = 1, #batch do
    list[i] = batch[i]
  end
  return list
end

describe("products of views", function()
  for _, name in ipairs(layouts.names) do
    it("read and write members that are " .. name .. (name == "misaligned" and " #sanitize" or ""), function()
      for _, dtype in ipairs { "f32", "f16", "i8" } do
        local A, B = placed(name, 11, 4, 8, dtype), placed(name, 11, 8, 12, dtype)
        products.each_method(function()
          local C, whole = placed(name, 11, 4, 12, products.result_type(dtype))
          products.check_gemm("N", "N", 1, A, B, 1, C, dtype)
          C:fill(layouts.GUARD)
          assert.is_true(lm.all(lm.eq(whole, layouts.GUARD)))
        end)
      end
    end)
  end

  it("read expanded rows and columns", function()
    local A, B = random({ 3, 1, 4 }, "f64"):expand { 3, 5, 4 }, random({ 4, 1 }, "f64"):expand { 3, 4, 6 }
    assert_equal(products.matmul(A, B), lm.matmul(A, B))
  end)
end)

describe("products of lists", function()
  local function assert_members(expected, list)
    assert.equal(#expected, #list)
    for i = 1, #list do
      assert_equal(expected[i], list[i], "member " .. i)
    end
  end

  it("give a list, by each method and at any alignment #sanitize", function()
    local cases = { { "f32", "padded" }, { "f16", "padded" }, { "f16", "misaligned" }, { "f32", "reversed" } }
    for _, case in ipairs(cases) do
      local A, B = placed(case[2], 5, 8, 8, case[1]), random({ 5, 8, 8 }, case[1])
      local expected = products.matmul(A, B)
      products.each_method(function()
        assert_members(expected, lm.matmul(as_list(A), as_list(B)))
        local C = as_list(lm.zeros({ 5, 8, 8 }, { dtype = case[1] }))
        assert.is_true(rawequal(C, lm.blas.gemm("N", "N", 1, as_list(A), as_list(B), 1, C)))
        assert_members(expected, C)
      end)
    end
  end)

  it("take members of different sizes, types and orders", function()
    local A, B, expected = {}, {}, {}
    for i, size in ipairs { { 2, 3, 4 }, { 40, 2, 5 }, { 2, 3, 4 }, { 1, 1, 1 }, { 2, 3, 4 }, { 40, 2, 5 } } do
      A[i] = random({ size[1], size[2] }, i == 4 and "f32" or "f64", i == 5 and "F" or "C")
      B[i] = random({ size[2], size[3] }, "f64")
      expected[i] = products.matmul(A[i], B[i])
    end
    assert_members(expected, lm.matmul(A, B))
    assert.same({}, lm.matmul({}, {}))
  end)

  it("mix with batches and single operands", function()
    local A, B, x = random({ 4, 3, 5 }, "f64"), random({ 4, 5, 2 }, "f64"), random({ 4, 5 }, "f64")
    assert_members(products.matmul(A, B), lm.matmul(as_list(A), B))
    assert_members(products.matmul(A[1], B), lm.matmul(A[1], as_list(B)))
    assert_members(products.matmul(A, x:unsqueeze(3)):squeeze(3), lm.matvec(as_list(A), x))
    assert_members(products.matmul(A, x:unsqueeze(3)):squeeze(3), lm.matvec(as_list(A), as_list(x)))
  end)

  it("read every input before any member is overwritten", function()
    local A = random({ 3, 4, 4 }, "f64")
    A:set(2, 1, 1, 2)
    local expected = products.matmul(A, A) * 2
    local C = { A[2], A[3], A[1] }
    assert_members(expected, lm.blas.gemm("N", "N", A:at(2, 1, 1), as_list(A), as_list(A), 0, C))
  end)

  it("update members of C that overlap in the list's order", function()
    local A, C = random({ 3, 4, 4 }, "f64"), lm.zeros { 4, 4 }
    lm.blas.gemm("N", "N", 1, as_list(A), as_list(A), 1, { C, C, C })
    assert_equal(lm.sum(products.matmul(A, A), { axis = 1 }), C)
  end)
end)
