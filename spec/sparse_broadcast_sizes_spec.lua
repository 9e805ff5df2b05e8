local checks = require "spec.support.checks"
local lm = require "lumat"
local model = require "spec.support.sparse_broadcast"

local VALUES = { -2, -1, 0, 1, 2 }

local function fused(a, b, c)
  return 2 * a + b * c
end

-- Merges, maps by row and by column, and searches, each over `count` entries or so of each operand.
local function check_pattern(shape, count, place)
  local random, entries, matrices = checks.generator(count), {}, {}
  for n = 1, 3 do
    entries[n] = model.entries(random, shape, count, VALUES, place and function(i, j) return place(i, j, n) end)
    matrices[n] = model.matrix(entries[n], shape, "csr", "f32")
  end
  local a, b, c = unpack(entries)
  local A, B, C = unpack(matrices)
  local function sum(key)
    return (a[key] or 0) + (b[key] or 0)
  end
  model.check_sparse(A + B, model.union { a, b }, sum)
  model.check_sparse(lm.add(A, B, { out = C:copy() }), c, sum, true)
  model.check_sparse(lm.broadcast(fused, A, B, C), model.union(entries), function(key)
    return fused(a[key] or 0, b[key] or 0, c[key] or 0)
  end)
  model.check_sparse(A * A, a, function(key) return a[key] ^ 2 end)
  local rows, cols = lm.range(1, shape[1]):astype "f32", lm.range(1, shape[2]):astype "f32"
  model.check_sparse((A + B) * rows:unsqueeze(2), model.union { a, b }, function(key)
    return sum(key) * model.place(shape, key)
  end)
  model.check_sparse(A * cols, a, function(key) return a[key] * select(2, model.place(shape, key)) end, true)
end

describe("a sparse broadcast over many tiles", function()
  it("handles even rows #sanitize", function()
    check_pattern({ 300, 200 }, 12000)
  end)

  it("handles one long row among empty ones #sanitize", function()
    check_pattern({ 20000, 40000 }, 20000, function(i, j) return j % 100 == 0 and i or 7777, j end)
  end)

  it("handles a million rows that are nearly all empty", function()
    check_pattern({ 1e6, 3 }, 500)
  end)

  it("handles operands whose entries lie apart in the same rows", function()
    check_pattern({ 2, 60000 }, 9000, function(i, j, n) return i, (n - 1) * 20000 + j % 20000 + 1 end)
  end)

  it("handles full patterns, where every entry has its twins", function()
    check_pattern({ 3, 5000 }, 40000)
  end)

  it("handles a single row, and a single column", function()
    check_pattern({ 1, 5000 }, 3000)
    check_pattern({ 5000, 1 }, 3000)
  end)

  it("handles enough entries to fill a card with whole tiles #large", function()
    check_pattern({ 4000, 50000 }, 400000, function(i, j) return math.ceil(i ^ 4 / 4000 ^ 3), j end)
  end)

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

describe("a sparse broadcast of each type", function()
  local shape = { 30, 200 }
  for _, dtype in ipairs { "i8", "u32", "i64", "f16", "bf16", "f64", "c64", "c128" } do
    it("merges, drops zeros of either sign and maps " .. dtype, function()
      local random, values = checks.generator(7), dtype == "u32" and { 0, 1, 2 } or VALUES
      local a, b = model.entries(random, shape, 3000, values), model.entries(random, shape, 3000, values)
      local A, B = model.matrix(a, shape, "csr", dtype), model.matrix(b, shape, "csr", dtype)
      local product, doubled = A * B, A * 2
      assert.same({ dtype, dtype }, { product.dtype, doubled.dtype })
      if dtype:sub(1, 1) == "c" then
        product, doubled = lm.real(product), lm.real(doubled)
      end
      model.check_sparse(product, model.union { a, b }, function(key) return (a[key] or 0) * (b[key] or 0) end)
      model.check_sparse(doubled, a, function(key) return 2 * a[key] end, true)
    end)
  end
end)
