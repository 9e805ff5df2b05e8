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

  it("handles values of every width, whose tiles start at any byte #sanitize", function()
    local shape, random = { 60, 200 }, checks.generator(1)
    local a, b = model.entries(random, shape, 3000, VALUES), model.entries(random, shape, 2000, VALUES)
    for _, dtypes in ipairs { { "i8", "i8" }, { "f16", "f64" }, { "c128", "f32" } } do
      local sum = model.matrix(a, shape, "csr", dtypes[1]) + model.matrix(b, shape, "csr", dtypes[2])
      model.check_sparse(lm.real(sum), model.union { a, b }, function(key) return (a[key] or 0) + (b[key] or 0) end)
    end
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
end)
