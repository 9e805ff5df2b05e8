local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local mixed = require "spec.support.mixed"

local function assert_inverts(sizes, A, result)
  local inverses = mixed.cropped(result, sizes, true)
  mixed.each(sizes, function(place)
    lu.assert_inverts(A[place], inverses[place])
  end)
end

describe("with sizes,", function()
  for _, case in ipairs { { "f32", 22, 37, "#sanitize" }, { "c64", 8, 37 }, { "f64", 130, 4 } } do
    local dtype, n, count, tag = unpack(case)
    it(("inv inverts the leading part: %s up to %d %s"):format(dtype, n, tag or ""), function()
      local sizes = mixed.sizes(count, n)
      local A = mixed.random(dtype, sizes)
      assert_inverts(sizes, A, lm.inv(mixed.padded(A, n, n), { sizes = sizes }))
    end)
  end

  for _, n in ipairs { 7, 130 } do
    it("det and slogdet take the leading part, up to " .. n, function()
      local A = lm.full({ 4, n, n }, 0 / 0)
      A:slice({}, { 1, 3 }, { 1, 3 }):assign { { 1, 2, 0 }, { 4, 2, 0 }, { 0, 0, 0 } }
      assert.same({ -6, 1, 0, 1 }, lm.det(A, { sizes = { 2, 0, 3, 1 } }):totable())
      local signs, logs = lm.slogdet(A, { sizes = { 2, 0, 3, 1 } })
      assert.same({ { -1, 1, 0, 1 }, -math.huge }, { signs:totable(), logs[3] })
      assert.near(math.log(6), logs[1], 1e-14)
      assert.equal(-6, lm.det(A[1], { sizes = 2 }))
    end)
  end

  for _, n in ipairs { 19, 130 } do
    it("getrf, getrs and getri work in place on column-major members, up to " .. n, function()
      local sizes = mixed.sizes(n < 100 and 21 or 4, n)
      local A, b, options = mixed.random("f64", sizes), mixed.random("f64", sizes, 1), { sizes = sizes }
      local factors = lm.empty({ #sizes, n, n }, { order = "F" }):assign(mixed.padded(A, n, n))
      local pivots, x = lm.lapack.getrf(factors, options), mixed.padded(b, n)
      lm.lapack.getrs("T", factors, pivots, x, options)
      mixed.assert_solves(sizes, A, b, mixed.cropped(x, sizes), "T")
      assert_inverts(sizes, A, lm.lapack.getri(factors, pivots, options))
    end)

    it("a pivot that points into the padding is out of range, up to " .. n, function()
      local A, b = lm.eye(n):expand({ 2, n, n }):copy(), lm.full({ 2, n }, 3)
      local pivots = lm.lapack.getrf(A, { sizes = 2 })
      pivots:set(2, 1, 3)
      local message = "getrs: member 2 has a pivot index out of range"
      checks.raises(function()
        lm.lapack.getrs("T", A, pivots, b, { sizes = 2 })
      end, message)
      assert.equal(6 * n, b:sum())
      lm.lapack.getrs("T", A, pivots, b, { sizes = 2, check = false })
      checks.raises(lm.sync, message)
    end)
  end
end)
