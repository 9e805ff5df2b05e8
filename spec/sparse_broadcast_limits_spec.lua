local checks = require "spec.support.checks"
local lm = require "lumat"
local model = require "spec.support.sparse_broadcast"

local VALUES = { -2, -1, 0, 1, 2 }

describe("a sparse broadcast at its limits", function()
  it("handles indices up to their limit", function()
    local width = 2 ^ 31 - 2
    local random, shape = checks.generator(5), { 2, width }
    local a, b = model.entries(random, shape, 5000, VALUES), model.entries(random, shape, 5000, VALUES)
    a[width], b[width], b[2 * width] = 1, 2, 3
    local sum = model.matrix(a, shape, "csr", "f32") + model.matrix(b, shape, "csr", "f32")
    model.check_sparse(sum, model.union { a, b }, function(key) return (a[key] or 0) + (b[key] or 0) end)
  end)

  it("merges 32 operands", function()
    local random, shape, entries, matrices = checks.generator(6), { 50, 400 }, {}, {}
    for n = 1, 32 do
      entries[n] = model.entries(random, shape, 300, VALUES, function(i, j) return j % 2 == 0 and i or 9, j end)
      matrices[n] = model.matrix(entries[n], shape, "csr", "f32")
    end
    local function total(...)
      local sum = 0
      for _, term in ipairs { ... } do
        sum = term + sum
      end
      return sum
    end
    model.check_sparse(lm.broadcast(total, unpack(matrices)), model.union(entries), function(key)
      local sum = 0
      for n = 1, 32 do
        sum = sum + (entries[n][key] or 0)
      end
      return sum
    end)
  end)
end)

describe("operands with more entries together than a matrix can store #large", function()
  local roomy = checks.on_gpu and tonumber(lm.info().memory_bytes) > 40e9
  local on_a_large_card = roomy and it or pending

  on_a_large_card("give a result that fits, and an error for one that does not", function()
    local side, i8, bands = 16400, { dtype = "i8" }, {}
    local column = lm.sparse(lm.ones({ side, 1 }, i8))
    for n = 1, 8 do
      local row = lm.zeros({ 1, 8 * side }, i8)
      row:slice({}, { (n - 1) * side + 1, n * side }):fill(1)
      bands[n] = lm.sparse.kron(column, lm.sparse(row))
    end
    local function weighted(weight)
      return lm.broadcast(function(a, b, c, d, e, f, g, h)
        return (a + b + c + d + e + f + g) * weight + h
      end, unpack(bands))
    end
    local last = weighted(0)
    assert.same({ side ^ 2, 0 }, { last.nnz, (last - bands[8]).nnz })
    checks.raises(function() return weighted(1) end, "broadcast: 2151680000 entries are past the limit")
  end)
end)
