local lm = require "lumat"

describe("sparse matrices", function()
  it("compare with allclose, in memory that follows the entries", function()
    local function matrix(cols, values, options)
      return lm.sparse.coo({ 1, 2 }, cols, values, { 2 ^ 18, 2 ^ 18 }, options)
    end
    local S = matrix({ 1, 2 }, { 1, 1e-9 })
    assert.is_true(S:allclose(matrix({ 1, 3 }, { 1 + 1e-6, 0 }, { format = "csc" })))
    assert.is_false(lm.allclose(S, matrix({ 1, 3 }, { 1, 0 }), { atol = 0 }))
    assert.is_false(lm.allclose(S, matrix({ 1, 2 }, { math.huge, 0 })))
    local N = lm.sparse { { 0 / 0, 0 }, { 0, 2 } }
    assert.same({ false, true }, lm.allclose(N, N:todense(), { axis = 2 }):totable())
    assert.is_true(lm.allclose(N, N, { equal_nan = true }))
    assert.is_true(lm.allclose(lm.sparse.eye(1), true))
    assert.error_matches(function() N:allclose() end, "allclose: y must be an array, a sparse matrix or a number")
  end)
end)
