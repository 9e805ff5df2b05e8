local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local mixed = require "spec.support.mixed"

describe("solve with sizes", function()
  local cases = {
    { "f32", 32, 301 }, { "f32", 31, 67, "#sanitize" }, { "f32", 96, 21 }, { "f64", 24, 131 }, { "c64", 7, 131 },
    { "c128", 14, 37 }, { "c128", 49, 7, "#sanitize" }, { "f64", 140, 7 },
  }
  for _, case in ipairs(cases) do
    local dtype, n, count, tag = unpack(case)
    it(("uses no padding and leaves zeros: %s, %d up to %d %s"):format(dtype, count, n, tag or ""), function()
      local sizes = mixed.sizes(count, n)
      local A, b = mixed.random(dtype, sizes), mixed.random(dtype, sizes, 1)
      local x = lm.solve(mixed.padded(A, n, n), mixed.padded(b, n), { sizes = mixed.integers(sizes) })
      assert.same({ count, n }, x.shape)
      mixed.assert_solves(sizes, A, b, mixed.cropped(x, sizes))
    end)
  end

  it("takes every column of B, with any trans, in place", function()
    for _, case in ipairs { { "c64", 8, 3, "C" }, { "f32", 13, 37, "T" }, { "f64", 70, 3, "T" } } do
      local dtype, n, columns, trans = unpack(case)
      local sizes = mixed.sizes(19, n)
      local A, B = mixed.random(dtype, sizes), mixed.random(dtype, sizes, columns)
      local X = mixed.padded(B, n, columns)
      assert.is_true(rawequal(X, lm.solve(mixed.padded(A, n, n), X, { sizes = sizes, trans = trans, out = X })))
      mixed.assert_solves(sizes, A, B, mixed.cropped(X, sizes), trans)
    end
  end)

  it("takes views with gaps, and sizes of any integer type and stride", function()
    local sizes = mixed.sizes(23, 7)
    local A, b = mixed.random("f32", sizes), mixed.random("f32", sizes, 1)
    local matrices = lm.full({ 23, 9, 15 }, 0 / 0, { dtype = "f32" }):slice({}, { 8, 2, -1 }, { 2, 14, 2 })
    matrices:assign(mixed.padded(A, 7, 7))
    for _, dtype in ipairs { "i8", "u8", "u32", "i64" } do
      local spread = lm.zeros({ 23, 3 }, { dtype = dtype }):slice({}, 2):assign(sizes)
      local x = lm.solve(matrices, mixed.padded(b, 7), { sizes = spread })
      mixed.assert_solves(sizes, A, b, mixed.cropped(x, sizes))
    end
  end)

  it("broadcasts A and sizes over several batch axes", function()
    for _, n in ipairs { 3, 97 } do
      local A = lm.eye(n, { dtype = "f32" }) * 2
      local x = lm.solve(A:expand { 2, 3, n, n }, lm.ones({ 2, 3, n }, { dtype = "f32" }), { sizes = { 3, 0, 1 } })
      local rows = { { 0.5, 0.5, 0.5 }, { 0, 0, 0 }, { 0.5, 0, 0 } }
      assert.same({ { rows, rows }, 4 }, { x:slice({}, {}, { 1, 3 }):totable(), x:sum() })
      assert.equal(1, lm.solve(A, lm.ones({ n }, { dtype = "f32" }), { sizes = 2 }):sum())
    end
  end)

  it("takes empty batches and empty members", function()
    assert.same({ 0, 3 }, lm.solve(lm.zeros { 0, 3, 3 }, lm.zeros { 0, 3 }, { sizes = {} }).shape)
    local info = lu.new_info { 2 }
    assert.same({ 2, 0 }, lm.solve(lm.zeros { 2, 0, 0 }, lm.zeros { 2, 0 }, { sizes = { 0, 0 }, info = info }).shape)
    assert.same({ 0, 0 }, info:totable())
    assert.same({ 2, 3, 0 }, lm.solve(lm.eye(3):expand { 2, 3, 3 }, lm.zeros { 2, 3, 0 }, { sizes = { 1, 3 } }).shape)
  end)

  for _, n in ipairs { 20, 100 } do
    it("names failed members by their place in the batch, up to " .. n, function()
      local sizes = { 3, n, 17, 9, 0, 2 }
      local A, b = mixed.random("f32", sizes), mixed.random("f32", sizes, 1)
      lu.clear_column(A[3], 1, 12)
      lu.poison(A[4], 1, 9, 9, 0)
      lu.clear_column(A[6], 1, 1)
      local matrices, vectors = mixed.padded(A, n, n), mixed.padded(b, n)
      assert.equal(1, checks.counted("waits", function()
        checks.raises(function()
          lm.solve(matrices, vectors, { sizes = sizes })
        end, "solve: member 3 is singular (pivot 12 is exactly zero); 3 members failed")
      end))
      local info, codes, x = lu.new_info { 6 }, { 0, 0, 12, -1, 0, 1 }, nil
      assert.equal(0, checks.counted("waits", function()
        x = lm.solve(matrices, vectors, { sizes = sizes, info = info })
      end))
      assert.same(codes, info:totable())
      mixed.assert_solves(sizes, A, b, mixed.cropped(x, sizes), "N", codes)
    end)

    it("reports a size out of range, and leaves that member alone #sanitize, up to " .. n, function()
      local A, b = lm.eye(n, { dtype = "f32" }):expand { 5, n, n }, lm.ones({ 5, n }, { dtype = "f32" })
      local x, info = lm.full({ 5, n }, 7, { dtype = "f32" }), lu.new_info { 5 }
      local sizes = mixed.integers({ 2, n + 1, -1, 2 ^ 32 + 1, 3 }, "i64")
      local message = "solve: member 2 has an entry of sizes that is out of range; 3 members failed"
      checks.raises(function()
        lm.solve(A, b, { sizes = sizes })
      end, message)
      lm.solve(A, b, { sizes = sizes, out = x, info = info })
      checks.raises(lm.sync, message)
      assert.same({ 2, 7 * n, 7 * n, 7 * n, 3 }, x:sum({ axis = 2 }):totable())
      assert.same({ 0, -99, -99, -99, 0 }, info:totable())
    end)
  end

  it("refuses sizes that do not fit the call", function()
    local A, b = lm.eye(2):expand { 3, 2, 2 }, lm.ones { 3, 2 }
    local refusals = {
      { lm.ones { 3 }, "solve: sizes has type f64, but needs an integer type" },
      { { 1, 2 }, "solve: sizes has shape (2), but the batch has (3)" },
      { { { 1, 2, 2 }, { 1, 2, 2 } }, "solve: sizes has shape (2, 3), but the batch has (3)" },
      { { 1, 1.5, 2 }, "solve: sizes[2] is 1.5, which i64 cannot hold" },
      { "2", "solve: sizes must be an array or a table of whole numbers" },
    }
    for _, refusal in ipairs(refusals) do
      checks.raises(function()
        lm.solve(A, b, { sizes = refusal[1] })
      end, refusal[2])
    end
    for _, operands in ipairs { { { A[1] }, { b[1] } }, { A[1], { b[1] } } } do
      checks.raises(function()
        lm.solve(operands[1], operands[2], { sizes = { 1 } })
      end, "solve: sizes goes with a padded batch, but an operand is a list")
    end
  end)
end)
