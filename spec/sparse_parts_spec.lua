local checks = require "spec.support.checks"
local lm = require "lumat"
local nested = require "spec.support.nested"
local triplets = require "spec.support.triplets"

-- Runs check(list, S, random) on small matrices of both formats, whose count is not yet known.
local function for_matrices(seed, count, check)
  local random = checks.generator(seed)
  for i = 1, count do
    local list = triplets.small(random)
    check(list, triplets.matrix(list, { format = triplets.formats[i % 2 + 1] }), random)
  end
end

describe("a sparse matrix", function()
  it("shares its values with its transpose and its view, but not with a copy", function()
    local S = lm.sparse({ { 1, 0, 2 }, { 0, 3, 0 } }, { dtype = "f32" })
    assert.same({ { 2, 3 }, 2, 3, "f32", "csr", lm.device() }, { S.shape, S.ndim, S.nnz, S.dtype, S.format, S.device })
    assert.same({ true, false, false }, { lm.is_sparse(S), lm.is_sparse(S.values), lm.is_array(S) })
    local T = S.T
    local copies = { S:copy(), lm.copy(S), S:astype "i32", S:tocsr(), S:tocsc(), S:to(S.device), S:to "cpu" }
    copies[#copies + 1] = lm.sparse(S, { format = "csc", dtype = "f64", device = "cpu" }):to(S.device)
    S.values:set(2, 7)
    S:free()
    assert.equal("csc", T.format)
    assert.same({ { 1, 0 }, { 0, 3 }, { 7, 0 } }, T:todense():totable())
    for _, copy in ipairs(copies) do
      assert.same({ { 1, 0, 2 }, { 0, 3, 0 } }, copy:todense():totable())
    end
    assert.same({ 0, 2, 1 }, T:triplets({ base = 0 }):totable())
  end)

  it("prints its shape, format, count and first entries", function()
    local on = " on " .. lm.device()
    local S = lm.sparse.coo({ 1, 12 }, { 3, 1 }, { 1.5, -2 }, { 12, 3 })
    assert.equal("f64 csr matrix (12, 3)" .. on .. ", 2 stored entries\n  ( 1, 3)   1.5\n  (12, 1)  -2.0", tostring(S))
    assert.equal("f64 csc matrix (0, 0)" .. on .. ", 0 stored entries", tostring(lm.sparse.eye(0).T))
    assert.matches("%(10, 10%)  1\n  %.%.%.$", tostring(lm.sparse.eye(500)))
    S:free()
    assert.equal("freed sparse matrix", tostring(S))
  end)

  it("gives triangles, and drops zeros #sanitize", function()
    for_matrices(51, 24, function(list, S, random)
      local k, summed = random(-4, 4), triplets.entries(list)
      local function kept(keeps)
        return triplets.entries(summed, S.format, function(row, col, value)
          return keeps(col - row, value) and row, col
        end)
      end
      triplets.assert_stored(kept(function(offset) return offset <= k end), S:tril(k))
      triplets.assert_stored(kept(function(offset) return offset >= k end), lm.triu(S, { k = k }))
      triplets.assert_stored(kept(function(_, value) return value ~= 0 end), S:prune())
    end)
  end)

  it("gives slices with any step", function()
    for_matrices(52, 80, function(list, S, random)
      local ranges, numbers, shape = {}, {}, {}
      for axis, extent in ipairs(list.shape) do
        local first, last, step = random(1, math.max(extent, 1)), random(1, 14), random(1, 3)
        if random(1, 3) == 1 then
          last, step = random(1, first), -step
        end
        ranges[axis], numbers[axis], shape[axis] = { first, last, step }, {}, 0
        for place = first, last, step do
          if place <= extent then
            shape[axis] = shape[axis] + 1
            numbers[axis][place] = shape[axis]
          end
        end
      end
      local expected = triplets.entries(list, S.format, function(row, col)
        return numbers[1][row], numbers[2][col]
      end)
      triplets.assert_stored(expected, S:slice(unpack(ranges)), shape)
    end)
    local S = lm.sparse { { 1, 0, 2 }, { 0, 3, 4 } }
    assert.same({ { 0, 3, 4 } }, S:slice(-1):todense():totable())
    assert.same({ { 2 }, { 4 } }, S:slice({}, 3):todense():totable())
    assert.same({ 2, 0, 4 }, { S:get(1, 3), S:get(2, 1), S.T:get(-1, 2) })
  end)

  it("gives diagonals and diagonal blocks #sanitize", function()
    for_matrices(53, 24, function(list, S, random)
      local dense, offset, diagonal = triplets.dense(list), random(-13, 13), {}
      for row in ipairs(dense) do
        diagonal[#diagonal + 1] = dense[row][row + offset]
      end
      assert.same(diagonal, S:diagonal(offset):totable())
      local n, size = math.min(unpack(list.shape)), random(1, 5)
      local blocks = nested.build({ math.ceil(n / size), size, size }, function(at)
        local row, col = (at[1] - 1) * size + at[2], (at[1] - 1) * size + at[3]
        return math.max(row, col) <= n and dense[row][col] or row == col and 1 or 0
      end)
      assert.same(blocks, S:slice({ 1, n }, { 1, n }):diagonal_blocks(size):totable())
    end)
    for _, dtype in ipairs(nested.types) do
      local blocks = lm.sparse.eye(1, { dtype = dtype }):diagonal_blocks(2)
      assert.same(nested.values(lm.eye(2, { dtype = dtype })), nested.values(blocks))
    end
  end)
end)

describe("lm.sparse", function()
  it("makes identities and diagonals", function()
    assert.same({ { 1, 0 }, { 0, 1 } }, lm.sparse.eye(2):todense():totable())
    assert.same({ { 0, 1, 0 }, { 0, 0, 1 } }, lm.sparse.eye({ 2, 3 }, { k = 1, format = "csc" }):todense():totable())
    local S = lm.sparse.diags({ -1, { 2, 3, 4 }, lm.array({ 5, 6 }, { dtype = "f32" }) }, { -1, 0, 1 }, { 3, 3 })
    assert.same({ "f32", { { 2, 5, 0 }, { -1, 3, 6 }, { 0, -1, 4 } } }, { S.dtype, S:todense():totable() })
    assert.same({ { 0, 0 }, { 1, 0 }, { 0, 2 } }, lm.sparse.diags({ 1, 2 }, -1, { 3, 2 }):todense():totable())
    assert.same({ { 0, 8 }, { 7, 0 } }, lm.sparse.diags(lm.array { 7, 8 }, { -1, 1 }, 2):todense():totable())
    assert.equal("c128", lm.sparse.diags({ 1, { lm.complex(0, 1) } }, { 0, 1 }, 2).dtype)
    assert.equal(0, lm.sparse.diags({}, {}, 2).nnz)
  end)

  it("makes Kronecker products", function()
    for_matrices(54, 16, function(list, S, random)
      local other = triplets.random(random, { random(0, 4), random(1, 4) }, 6)
      local a, b, rows, cols = triplets.dense(list), triplets.dense(other), unpack(other.shape)
      local expected = nested.build({ list.shape[1] * rows, list.shape[2] * cols }, function(at)
        return a[math.ceil(at[1] / rows)][math.ceil(at[2] / cols)] * b[(at[1] - 1) % rows + 1][(at[2] - 1) % cols + 1]
      end)
      local product = lm.sparse.kron(S, triplets.matrix(other))
      assert.equal(S.format, product.format)
      assert.same(expected, product:todense():totable())
    end)
    assert.same({ { 1, 0, 2, 0 }, { 0, 1, 0, 2 } }, lm.sparse.kron({ { 1, 2 } }, lm.sparse.eye(2)):todense():totable())
  end)

  it("draws an exact count of distinct, evenly spread places #sanitize", function()
    for _, case in ipairs { { 1, 1, 1 }, { 7, 5, 1 }, { 7, 5, 0 }, { 0, 5, 0.5 }, { 100, 300, 0.1 } } do
      local S = lm.sparse.random({ case[1], case[2] }, case[3], { seed = 1 })
      assert.equal(case[1] * case[2] * case[3], S.nnz)
      assert.equal(S.nnz, S:todense():ne(0):sum())
    end
    local function places(options)
      local rows, cols = lm.sparse.random({ 1000, 2 ^ 30 }, 2 ^ -27, options):triplets()
      assert.near(0.5, rows:mean() / 1000, 0.02)
      assert.near(0.5, cols:mean() / 2 ^ 30, 0.02)
      return table.concat(cols:totable(), " ")
    end
    assert.is_true(places { seed = 2 } == places { seed = 2, device = "cpu" })
    lm.seed(3)
    assert.is_true(places() ~= places())
  end)
end)
