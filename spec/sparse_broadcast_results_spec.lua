local lm = require "lumat"
local small = require "spec.support.sparse_small"

local sparse, is_sparse, is_dense = small.sparse, small.is_sparse, small.is_dense
local NAN, INF = 0 / 0, math.huge

describe("the result of a sparse broadcast", function()
  it("is sparse or dense by the function and its Lua numbers", function()
    local S, T, v = sparse { { 2, 0 }, { 0, 6 } }, sparse { { 1, 4 }, { 0, 0 } }, lm.array { 0, 0 }
    for _, result in ipairs { S + 0, S ^ 2, lm.sin(S), S:gt(0), lm.land(S, v), lm.where(S:gt(3), v, T) } do
      assert.is_true(lm.is_sparse(result))
    end
    for _, result in ipairs { S ^ 0, lm.cos(S), S:ge(0), S + v, v / S, S * INF } do
      assert.is_true(lm.is_array(result))
    end
    is_dense({ { 2, 0 }, { NAN, INF } }, S / T)
    is_dense({ { INF, NAN }, { NAN, INF } }, S / 0)
    assert.is_true(lm.is_sparse(lm.broadcast(function(s) return lm.cos(s) - 1 end, S)))
    assert.is_true(lm.is_sparse(S * 1e300))
    assert.is_true(lm.is_array(S:astype "f32" * 1e300))
  end)

  it("keeps the pattern of one operand, and drops the zeros of several", function()
    local S, T = sparse { { 2, 0 }, { 0, 6 } }, sparse { { 2, 4 }, { 0, 0 } }
    is_sparse({ { 0, 0 }, { 0, 0 } }, 2, S * 0)
    is_sparse({ { 0, 0 }, { 0, 0 } }, 0, S - S)
    is_sparse({ { 0, 0 }, { 0, 0 } }, 0, lm.broadcast(function(a, b) return a - b end, S, S))
    is_sparse({ { 0, 0 }, { 0, 0 } }, 2, lm.sub(S, S:copy(), { keep_zeros = true }))
    is_sparse({ { 0, -4 }, { 0, 6 } }, 2, S - T)
    is_sparse({ { 0, -4 }, { 0, 6 } }, 3, S:sub(T, { keep_zeros = true }))
    is_sparse({ { false, true }, { false, true } }, 2, S:ne(T))
  end)

  it("may be several, each sparse or dense and with its own zeros", function()
    local S, T = sparse { { 2, 0 }, { 0, 6 } }, sparse { { 1, 4 }, { 0, 0 } }
    local sum, shifted, product = lm.broadcast(function(s, t) return s + t, s + 1, s * t end, S, T)
    is_sparse({ { 3, 4 }, { 0, 6 } }, 3, sum)
    is_dense({ { 3, 1 }, { 1, 7 } }, shifted)
    is_sparse({ { 2, 0 }, { 0, 0 } }, 1, product)
    local twice, large = lm.broadcast(function(s) return 2 * s, s:gt(3) end, S)
    is_sparse({ { 4, 0 }, { 0, 12 } }, 2, twice)
    is_sparse({ { false, false }, { false, true } }, 2, large)
  end)

  it("takes a sparse upvalue as an operand", function()
    local S = sparse { { 2, 0 }, { 0, 6 } }
    is_sparse({ { 6, 0 }, { 0, 30 } }, 2, lm.broadcast(function(v) return S * v end, lm.array { 3, 5 }))
  end)

  it("is empty for empty shapes", function()
    for _, shape in ipairs { { 0, 0 }, { 0, 3 }, { 3, 0 } } do
      local S, T = lm.sparse(lm.zeros(shape)), lm.sparse(lm.zeros(shape), { format = "csc" })
      assert.same({ 0, 0, 0 }, { (S + T).nnz, (T + S).nnz, (S * 2).nnz })
      assert.same(shape, (S + 1).shape)
    end
  end)

  it("is the conjugate transpose for S.H", function()
    local S = sparse { { 0, 3 }, { 0, 0 } }
    is_sparse({ { 0, 0 }, { 3, 0 } }, 1, S.H)
    is_sparse({ { 0, 0 }, { -3, 0 } }, 1, lm.imag((S * lm.complex(0, 1)).H))
  end)
end)
