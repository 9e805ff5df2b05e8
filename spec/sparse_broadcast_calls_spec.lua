local checks = require "spec.support.checks"
local lm = require "lumat"
local small = require "spec.support.sparse_small"

local sparse, is_sparse, is_dense = small.sparse, small.is_sparse, small.is_dense

describe("out", function()
  it("gets only the entries that a sparse matrix stores #sanitize", function()
    local S, out = sparse { { 2, 0 }, { 0, 6 } }, sparse({ { 9, 9 }, { 0, 0 } }, "csc")
    assert.is_true(rawequal(out, lm.add(S, 1, { out = out })))
    is_sparse({ { 3, 1 }, { 0, 0 } }, 2, out)
    is_sparse({ { 3, 5 }, { 0, 0 } }, 2, lm.mul(lm.array { { 1 }, { 2 } }, lm.array { 3, 5 }, { out = out }))
    is_sparse({ { 4, 4 }, { 0, 0 } }, 2, lm.broadcast(function() return 4 end, { out = out }))
  end)

  it("may be an operand, its transpose, or what a dense operand views", function()
    local S = sparse { { 1, 2 }, { 4, 0 } }
    is_sparse({ { 2, 4 }, { 8, 0 } }, 3, S:mul(2, { out = S }))
    is_sparse({ { 4, 12 }, { 12, 0 } }, 3, S:add(S.T, { out = S }))
    is_sparse({ { 1, 3 }, { 3, 0 } }, 3, S:div(S.values:at(1), { out = S }))
    local D = lm.ones { 2, 2 }
    is_dense({ { 2, 4 }, { 4, 1 } }, D:add(S, { out = D }))
    is_dense({ { 2, 6 }, { 6, 0 } }, S:mul(2, { out = D }))
  end)

  it("may swap two operands", function()
    local function swap(a, b) return b, a end
    local S, T = sparse { { 1, 2 }, { 0, 0 } }, sparse { { 5, 0 }, { 0, 7 } }
    lm.broadcast(swap, S, T, { out = { S, T } })
    is_sparse({ { 5, 0 }, { 0, 0 } }, 2, S)
    is_sparse({ { 1, 0 }, { 0, 0 } }, 2, T)
    local U = S * 2
    lm.broadcast(swap, S, U, { out = { S, U } })
    is_sparse({ { 10, 0 }, { 0, 0 } }, 2, S)
    is_sparse({ { 5, 0 }, { 0, 0 } }, 2, U)
  end)
end)

describe("the cost of a sparse broadcast", function()
  local function random(seed)
    local S = lm.sparse.random({ 3000, 3000 }, 0.002, { seed = seed })
    return S, S.nnz
  end

  it("is one command and no wait, and one wait for the count", function()
    local A, B, C, result = random(1), random(2), random(3), nil
    local function run()
      result = lm.broadcast(function(a, b, c) return 2 * a + b * c end, A, B, C)
    end
    assert.equal(1, checks.counted("launches", run))
    assert.equal(0, checks.counted("waits", function()
      run()
      result = lm.abs(result + A) * 2
    end))
    assert.equal(1, checks.counted("waits", function() return result.nnz, result.values, result.nnz end))
  end)

  it("is memory for the summed entries, or for new values alone", function()
    local A, count = random(1)
    local B = random(2)
    assert.is_true(checks.peak_bytes(function() return A + B end) < 1.15 * 2 * count * 12)
    assert.is_true(checks.peak_bytes(function() return A * 2 end) < 1.05 * count * 8)
  end)

  it("stays small in a loop, by waiting now and then", function()
    local S, count = random(1)
    local T, waits = random(2), nil
    local peak = checks.peak_bytes(function()
      waits = checks.counted("waits", function()
        for round = 1, 30 do
          S = S + S * T
          S = round % 2 == 0 and S:tocsr() or S:tocsc()
          collectgarbage()
        end
      end)
    end)
    assert.equal(count, S.nnz)
    assert.is_true(waits > 0 and waits <= 30, waits)
    assert.is_true(peak < 100 * count * 12, peak)
  end)
end)

describe("a sparse broadcast refuses", function()
  it("shapes that do not fit", function()
    local S = sparse { { 2, 0, 1 }, { 0, 6, 0 } }
    checks.raises(function() return S + S.T end, "sparse_broadcast_calls_spec.lua", "add: operand 2 has shape (3, 2)")
    checks.raises(function() return S * sparse { { 1, 2, 3 } } end, "mul: operand 2", "(2, 3)")
    checks.raises(function() return lm.ones { 2 } * S end, "operand 1", "does not broadcast to the sparse shape (2, 3)")
    checks.raises(function() return S * lm.ones { 2, 2, 3 } end, "operand 2 has shape (2, 2, 3)")
  end)

  it("a wrong out, and leaves it alone", function()
    local S = sparse { { 2, 0, 1 }, { 0, 6, 0 } }
    checks.raises(function() S:mul(2, { out = S.T }) end, "mul: out has shape (3, 2)")
    checks.raises(function() S:gt(2, { out = S }) end, "out has type f64, but needs bool")
    checks.raises(function() S:mul(2, { out = lm.ones({ 3 }):expand { 2, 3 } }) end, "mul: out")
    checks.raises(function() S:mul(2, { out = "S" }) end, "out must be")
    checks.raises(function()
      lm.broadcast(function(s) return s + 1, s + 2 end, S, { out = { S, S } })
    end, "members 1 and 2 of out overlap")
    is_sparse({ { 2, 0, 1 }, { 0, 6, 0 } }, 3, S)
  end)

  it("other values, unknown options and freed matrices", function()
    local S, T = sparse { { 2, 0 } }, sparse { { 0, 1 } }
    checks.raises(function() return S + "one" end, "add: operand 2 must be an array, a sparse matrix or a number")
    checks.raises(function() S:add(T, { keepzeros = true }) end, "keepzeros")
    checks.raises(function()
      lm.broadcast(function(s, t) T:free() return s + t end, S, T)
    end, "operand 2 has been freed")
  end)

  it("keep_zeros where nothing is sparse", function()
    local D, keep = lm.ones { 1, 2 }, { keep_zeros = true }
    checks.raises(function() lm.add(D, D, keep) end, "add: the option keep_zeros needs a sparse matrix")
    checks.raises(function() lm.abs(-1, { keep_zeros = false }) end, "abs: the option keep_zeros")
    checks.raises(function() lm.broadcast(lm.abs, D, keep) end, "broadcast: the option keep_zeros")
    checks.raises(function() lm.broadcast(function(d) return d:abs(keep) end, D) end, "abs: the option keep_zeros")
    local S = sparse { { 2, 0 } }
    assert.equal(1, lm.broadcast(function(d) return d * S end, D, keep).nnz)
  end)

  it("a wrong allclose under that name", function()
    local S = sparse { { 2, 0 } }
    checks.raises(function() S:allclose(S.T) end, "allclose: operand 2 has shape (2, 1)")
    checks.raises(function() S:allclose(S, { axis = 3 }) end, "allclose: ", "axis")
    checks.raises(function() S:allclose(S, { axis = 1, out = lm.ones { 2 } }) end, "allclose: out has type f64")
  end)

  it("a dense result that cannot fit", function()
    local S = lm.sparse.coo({ 1 }, { 1 }, { 1 }, { 1e6, 1e9 })
    checks.raises(function() return S + 1 end, "add: the result is not zero", "(1000000, 1000000000) does not fit")
    assert.equal(1, (S + S).nnz)
  end)
end)
