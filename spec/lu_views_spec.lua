local layouts = require "spec.support.lu_layouts"
local lm = require "lumat"
local lu = require "spec.support.lu"

describe("solve", function()
  for _, case in ipairs { { "f32", 4 }, { "f32", 32 }, { "f64", 8 }, { "c64", 64 } } do
    local dtype, n = unpack(case)
    it(("takes operands that are packed but start off a vector's boundary: %s, order %d"):format(dtype, n), function()
      local A, b = lu.mixed(dtype, 37, n), lu.random(dtype, 37, n, 1)
      local matrices, vectors = layouts.place("misaligned", A), layouts.place("misaligned", b)
      lu.assert_solves(A, b, lm.solve(matrices, b:array()))
      lu.assert_solves(A, b, lm.solve(A:array(), vectors))
    end)
  end

  for _, case in ipairs { { "f64", 3 }, { "f32", 47 }, { "f32", 150 } } do
    local dtype, n = unpack(case)
    it(("takes batch axes that do not merge: %s, order %d"):format(dtype, n), function()
      local A, b = lu.mixed(dtype, 24, n), lu.random(dtype, 24, n, 1)
      local matrices = A:array({ 2, 3, 4, n, n }):permute(3, 2, 1, 4, 5)
      local x = lm.solve(matrices, b:array({ 2, 3, 4, n }):permute(3, 2, 1, 4))
      assert.same({ 4, 3, 2, n }, x.shape)
      lu.assert_solves(A, b, x:permute(3, 2, 1, 4))
    end)
  end
end)

describe("an out that overlaps an input", function()
  for _, case in ipairs { { "f64", 3, 131 }, { "f32", 47, 6 }, { "f32", 150, 3 } } do
    local dtype, n, count = unpack(case)
    local label = ("%s, order %d"):format(dtype, n)

    it("may be B, a shift of B, or a column of A: " .. label, function()
      local A, b = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1)
      local matrices, x = A:array(), b:vectors()
      lu.assert_solves(A, b, lm.solve(matrices, x, { out = x }))
      local longer = lm.concat { b:vectors(), x:slice { 1, 1 } }
      lu.assert_solves(A, b, lm.solve(matrices, longer:slice { 1, -2 }, { out = longer:slice { 2, -1 } }))
      lu.assert_solves(A, b, lm.solve(matrices, b:vectors(), { out = matrices:slice({ -1, 1, -1 }, {}, 1) }))
    end)

    it("may be A, or its transpose: " .. label, function()
      local A = lu.mixed(dtype, count, n)
      local first, second, third = A:array(), A:array(), A:array()
      lu.assert_inverts(A, lm.inv(first, { out = first }))
      lu.assert_inverts(A, lm.inv(second, { out = second.T }))
      local F = lm.lu(third, { out = third })
      assert.is_true(rawequal(third, F.lu))
      lu.assert_factors(A, third, F.pivots)
    end)
  end

  it("may be the one right-hand side that all members share", function()
    local A, X = lm.array { { { 2 } }, { { 4 } }, { { 8 } } }, lm.array { { 8 }, { 0 }, { 0 } }
    assert.same({ { 4 }, { 2 }, { 1 } }, lm.solve(A, X[1], { out = X }):totable())
  end)

  it("may be an info that is F.info or part of F.pivots", function()
    local F = lm.lu(lm.array { { { 1, 4 }, { 2, 0 } }, { { 1, 2 }, { 2, 4 } } }, { check = false })
    F:solve(lm.array { 5, 2 }, { info = F.info:slice { 2, 1, -1 } })
    assert.same({ 2, 0 }, F.info:totable())
    F.info = nil
    assert.same({ 1, 1 }, F:solve(lm.array { 5, 2 }, { info = F.pivots[1] })[1]:totable())
    assert.same({ 0, -1 }, F.pivots[1]:totable())
  end)
end)
