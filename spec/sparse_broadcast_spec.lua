local checks = require "spec.support.checks"
local lm = require "lumat"

local NAN, INF = 0 / 0, math.huge

local function sparse(rows, format)
  return lm.sparse(lm.array(rows), { format = format })
end

-- As text, in which NaN equals NaN and the sign of zero does not count.
local function text_of(rows)
  local lines = {}
  for i, row in ipairs(rows) do
    local cells = {}
    for j, value in ipairs(row) do
      cells[j] = value ~= value and "NaN" or value == 0 and "0" or tostring(value)
    end
    lines[i] = table.concat(cells, " ")
  end
  return table.concat(lines, "; ")
end

local function is_sparse(rows, count, S)
  assert.is_true(lm.is_sparse(S))
  assert.equal(text_of(rows), text_of(S:todense():totable()))
  assert.equal(count, S.nnz)
end

local function is_dense(rows, D)
  assert.is_true(lm.is_array(D))
  assert.equal(text_of(rows), text_of(D:totable()))
end

for format, other in pairs { csr = "csc", csc = "csr" } do
  describe("a " .. format .. " matrix", function()
    local function diagonal()
      return sparse({ { 2, 0 }, { 0, 6 } }, format)
    end

    it("stays sparse times or over a row, a column or a device scalar #sanitize", function()
      local S = diagonal()
      is_sparse({ { 6, 0 }, { 0, 30 } }, 2, S * lm.array { { 3 }, { 5 } })
      is_sparse({ { 6, 0 }, { 0, 30 } }, 2, lm.array { 3, 5 } * S)
      is_sparse({ { 1, 0 }, { 0, 2 } }, 2, S / lm.array { { 2 }, { 3 } })
      is_sparse({ { 1, 0 }, { 0, 2 } }, 2, S / lm.array { 2, 3 })
      is_sparse({ { INF, 0 }, { 0, 2 } }, 2, S / lm.array { { 0 }, { 3 } })
      is_sparse({ { INF, 0 }, { 0, INF } }, 2, S / lm.zeros {})
    end)

    it("ignores a dense NaN where it stores nothing, but not a sparse one", function()
      local S, rows = diagonal(), { { 1, NAN }, { 1, 1 } }
      is_sparse({ { 2, 0 }, { 0, 6 } }, 2, S * lm.array(rows))
      is_sparse({ { 2, NAN }, { 0, 6 } }, 3, S * sparse(rows, format))
    end)

    it("ignores it in a dense result and in a merge too #sanitize", function()
      local S, D = diagonal(), lm.array { { 1, NAN }, { INF, 1 } }
      is_dense({ { 3, 1 }, { 1, 7 } }, lm.broadcast(function(s, d) return s * d + 1 end, S, D))
      local T = sparse({ { 1, 4 }, { 0, 0 } }, format)
      is_sparse({ { 3, 4 }, { 0, 6 } }, 3, lm.broadcast(function(s, d, t) return s * d + t end, S, D, T))
    end)

    it("becomes dense when a number or a column is added", function()
      is_dense({ { 3, 1 }, { 1, 7 } }, diagonal() + 1)
      is_dense({ { 12, 10 }, { 20, 26 } }, diagonal() + lm.array { { 10 }, { 20 } })
    end)

    it("meets the other format in both orders, and the first decides", function()
      local S, T = diagonal(), sparse({ { 1, 4 }, { 0, 0 } }, other)
      for _, pair in ipairs { { S, T }, { T, S } } do
        is_sparse({ { 3, 4 }, { 0, 6 } }, 3, pair[1] + pair[2])
        is_sparse({ { 2, 0 }, { 0, 0 } }, 1, pair[1] * pair[2])
        assert.equal(pair[1].format, (pair[1] + pair[2]).format)
      end
      is_sparse({ { 2, 4 }, { 4, 0 } }, 3, T + T.T)
    end)
  end)
end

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
    checks.raises(function() return S + S.T end, "sparse_broadcast_spec.lua", "add: operand 2 has shape (3, 2)")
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

  it("a dense result that cannot fit", function()
    local S = lm.sparse.coo({ 1 }, { 1 }, { 1 }, { 1e6, 1e9 })
    checks.raises(function() return S + 1 end, "add: the result is not zero", "(1000000, 1000000000) does not fit")
    assert.equal(1, (S + S).nnz)
  end)
end)
