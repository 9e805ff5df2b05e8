local lm = require "lumat"
local lu = require "spec.support.lu"

local function first()
  return 1
end

describe("solve with one matrix for many members", function()
  lu.each_case(1, function(dtype, n, count, label)
    it("takes a batch of vectors: " .. label .. (n <= 64 and " #sanitize" or ""), function()
      local A, b = lu.mixed(dtype, 1, n), lu.random(dtype, count + 1, n, 1)
      lu.assert_solves(A:picked(b.count, first), b, lm.solve(A:array(), b:vectors()))
    end)
  end)

  lu.each_case(1, function(dtype, n, count, label)
    it("judges each member that shares a matrix: " .. label, function()
      local A, b, codes = lu.mixed(dtype, 1, n), lu.random(dtype, count + 1, n, 1), lu.no_codes(count + 1)
      local info = lu.new_info { b.count }
      local function assert_codes()
        local all = A:picked(b.count, first)
        lu.assert_solves(all, b, lm.solve(A:array(), b:vectors(), { info = info }), codes)
        assert.same(codes, info:totable())
      end
      lu.poison(b, 2, n, 1, n)
      codes[2] = lu.NOT_FINITE
      assert_codes()
      lu.clear_column(A, 1, n)
      for member = 1, b.count do
        codes[member] = n
      end
      assert_codes()
    end)
  end)

  for _, case in ipairs { { "c128", 3, "C" }, { "f32", 32, "T" }, { "c64", 150, "C" } } do
    local dtype, n, trans = unpack(case)
    it(("takes a batch of matrices: %s, order %d, trans = %s"):format(dtype, n, trans), function()
      local A, B = lu.mixed(dtype, 1, n), lu.random(dtype, 90, n, 5)
      local X = lm.solve(A:array { n, n }, B:array(), { trans = trans })
      assert.same({ 90, n, 5 }, X.shape)
      lu.assert_solves(A:under(trans):picked(90, first), B, X)
    end)
  end

  it("takes an expanded matrix, with no pivoting too", function()
    local A, b = lu.dominant("f64", 1, 3), lu.random("f64", 1000, 3, 1)
    for _, pivot in ipairs { true, false } do
      local x = lm.solve(A:array():expand { 1000, 3, 3 }, b:vectors(), { pivot = pivot })
      lu.assert_solves(A:picked(1000, first), b, x)
    end
  end)

  for _, case in ipairs { { "f64", 3 }, { "f32", 32 }, { "f64", 150 } } do
    local dtype, n = unpack(case)
    it(("broadcasts batch axes both ways: %s, order %d"):format(dtype, n), function()
      local A, b = lu.mixed(dtype, 4, n), lu.random(dtype, 6, n, 1)
      local function slow(size)
        return function(member)
          return math.ceil(member / size)
        end
      end
      local function fast(size)
        return function(member)
          return (member - 1) % size + 1
        end
      end
      local x = lm.solve(A:array { 4, 1, n, n }, b:array { 1, 6, n })
      assert.same({ 4, 6, n }, x.shape)
      lu.assert_solves(A:picked(24, slow(6)), b:picked(24, fast(6)), x)
      x = lm.solve(A:array { 1, 4, n, n }, b:array { 6, 1, n })
      lu.assert_solves(A:picked(24, fast(4)), b:picked(24, slow(4)), x)
    end)

    it(("shares one vector among all members: %s, order %d"):format(dtype, n), function()
      local A, b = lu.mixed(dtype, 12, n), lu.random(dtype, 1, n, 1)
      local x = lm.solve(A:array { 3, 4, n, n }, b:array { n })
      assert.same({ 3, 4, n }, x.shape)
      lu.assert_solves(A, b:picked(12, first), x)
    end)
  end
end)
