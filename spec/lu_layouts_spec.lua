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
