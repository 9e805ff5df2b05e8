local layouts = require "spec.support.lu_layouts"
local lm = require "lumat"
local lu = require "spec.support.lu"

-- Nothing was written outside the view.
local function assert_guarded(view, whole)
  view:fill(layouts.GUARD)
  local found = lu.read(whole, 1, 1)
  for element = 1, found.count do
    assert(found:get(element, 1, 1) == layouts.GUARD, "a write outside the view")
  end
end

local function define(name, dtype, n, count)
  local label = ("%s, %s, %d of order %d%s"):format(name, dtype, count, n, n <= 13 and " #sanitize" or "")

  it("solves into out, and marks a failed member there: " .. label, function()
    local A, b, codes = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1), lu.no_codes(count)
    b:set(count, n, 1, 0 / 0)
    codes[count] = -1
    local matrices, vectors = layouts.place(name, A), layouts.place(name, b)
    local out, whole = layouts.place(name, b)
    local info = lu.new_info({ count, 2 }):slice({ -1, 1, -1 }, 2)
    assert.is_true(rawequal(out, lm.solve(matrices, vectors, { out = out, info = info })))
    lu.assert_solves(A, b, out, codes)
    assert.same(codes, info:totable())
    lu.assert_holds(A, matrices)
    assert_guarded(out, whole)
  end)

  it("factors, solves and inverts in place: " .. label, function()
    local A, B = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 2)
    local factors, around_factors = layouts.place(name, A)
    local X, around_x = layouts.place(name, B)
    local pivots = lm.lapack.getrf(factors)
    lu.assert_factors(A, factors, pivots)
    lu.assert_solves(A:under "T", B, lm.lapack.getrs("T", factors, pivots.T:copy().T, X))
    lu.assert_inverts(A, lm.lapack.getri(factors, pivots))
    assert_guarded(factors, around_factors)
    assert_guarded(X, around_x)
  end)
end

describe("operands that are", function()
  local small, medium = { 3, 8, 13, 32 }, { 47, 64, 100 }
  for place, name in ipairs(layouts.names) do
    define(name, lu.types[(place + math.floor(place / 4)) % 4 + 1], small[place % 4 + 1], 37)
    define(name, lu.types[(place + 1) % 4 + 1], medium[place % 3 + 1], 6)
    define(name, lu.types[(place + 2) % 4 + 1], 150, place % 2 == 0 and 2 or 35)
  end
end)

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
