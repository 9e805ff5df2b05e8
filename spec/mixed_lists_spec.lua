local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local mixed = require "spec.support.mixed"

describe("a list of mixed sizes", function()
  it("is solved, from empty members to those beyond every class #sanitize", function()
    local sizes = mixed.sizes(61, 32)
    sizes[5], sizes[9], sizes[20], sizes[21] = 200, 520, 230, 520
    local A, b = mixed.random("f32", sizes), mixed.random("f32", sizes, 1)
    local x = lm.solve(mixed.list(A), mixed.list(b, true))
    for place, n in ipairs(sizes) do
      assert.same({ { n }, { 1 } }, { x[place].shape, x[place].strides })
    end
    mixed.assert_solves(sizes, A, b, x)
  end)

  it("may have any columns in each B", function()
    local sizes, columns = { 3, 8, 2, 7, 3, 4, 5, 3 }, { 1, 2, 3, 40, 300, 4, 0, 33 }
    local A, B = mixed.random("c128", sizes), mixed.random("c128", sizes, columns)
    local X = lm.solve(mixed.list(A), mixed.list(B), { trans = "C" })
    assert.same({ 5, 0 }, X[7].shape)
    sizes[7] = 0
    mixed.assert_solves(sizes, A, B, X, "C")
  end)

  it("is factored, solved and inverted in place", function()
    local sizes = mixed.sizes(17, 15)
    sizes[3], sizes[4] = 140, 513
    local A, b = mixed.random("f64", sizes), mixed.random("f64", sizes, 1)
    local factors, x = mixed.list(A), mixed.list(b, true)
    local pivots = lm.lapack.getrf(factors)
    mixed.each(sizes, function(place)
      lu.assert_factors(A[place], factors[place], pivots[place])
    end)
    mixed.assert_solves(sizes, A, b, lm.lapack.getrs("N", factors, pivots, x))
    lm.lapack.getri(factors, pivots)
    mixed.each(sizes, function(place)
      lu.assert_inverts(A[place], factors[place])
    end)
    pivots[3]:set(1, 141)
    checks.raises(function()
      lm.lapack.getri(factors, pivots)
    end, "getri: member 3 has a pivot index out of range")
  end)

  it("names failed members by their place, also among large ones", function()
    local list = { lm.eye(9), lm.zeros { 600, 600 }, lm.eye(2), lm.zeros { 3, 3 }, lm.eye(600) }
    local info = lu.new_info { 5 }
    checks.raises(function()
      lm.lu(list)
    end, "lu: member 2 is singular (pivot 1 is exactly zero); 2 members failed")
    lm.lu(list, { info = info })
    assert.same({ 0, 1, 0, 1, 0 }, info:totable())
  end)
end)
