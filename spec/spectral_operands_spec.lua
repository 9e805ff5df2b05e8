local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

-- One size for each method of a GPU: a thread a member, a group of lanes, QR first, and whole blocks.
local SIZES = { { "f32", 3, 3, 70 }, { "c64", 13, 13, 21 }, { "c128", 40, 24, 6 }, { "f64", 35, 35, 6 } }

local function each_size(name, visit)
  for _, size in ipairs(SIZES) do
    it(("%s: %s, %dx%d"):format(name, unpack(size)), function() visit(unpack(size)) end)
  end
end

local function check_both(A, array)
  spectral.check_svd(A, array)
  if A.rows == A.columns then
    spectral.check_eigh(A, array)
  end
end

local function as_list(array)
  local list = {}
  for member = 1, #array do
    list[member] = array[member]:copy()
  end
  return list
end

describe("operands may be", function()
  each_size("column-major, padded, reversed or spread out", function(dtype, m, n, count)
    local A = lu.random(dtype, count, m, n)
    local wide = lm.zeros({ 2 * count + 1, m + 1, 2 * n }, { dtype = dtype })
    for _, view in ipairs {
      lm.empty({ count, m, n }, { dtype = dtype, order = "F" }),
      lm.empty({ count, m, n }, { dtype = dtype, align = 32 }),
      lm.empty({ count + 1, m, n }, { dtype = dtype }):slice { 2, -1 },
      wide:slice({ 2 * count, 1, -2 }, { m + 1, 2, -1 }, { 1, -1, 2 }),
    } do
      view:assign(A:array())
      check_both(A, view)
      lu.assert_holds(A, view)
    end
  end)

  each_size("batches of several axes, and expanded", function(dtype, m, n)
    local A = lu.random(dtype, 3, m, n)
    local array = A:array { 3, 1, m, n }:expand { 3, 2, m, n }
    check_both(A:picked(6, function(member) return math.ceil(member / 2) end), array)
    assert.same({ 3, 2, n }, select(2, lm.svd(array)).shape)
  end)

  each_size("lists #sanitize", function(dtype, m, n, count)
    local A = lu.random(dtype, count, m, n)
    check_both(A, as_list(A:array()))
  end)

  it("lists of different sizes", function()
    local batches, list = {}, {}
    for i, size in ipairs { { 3, 3 }, { 2, 3 }, { 35, 35 }, { 3, 3 }, { 3, 2 } } do
      batches[i] = lu.random("f32", 1, size[1], size[2], i)
      list[i] = batches[i]:array(size)
    end
    local inverses, U, s, Vh = lm.pinv(list), lm.svd(list)
    for i, A in ipairs(batches) do
      spectral.assert_svd(A, U[i], s[i], Vh[i])
      spectral.assert_pinv(A, inverses[i])
    end
    list[4]:set(1, 1, 0 / 0)
    checks.raises(function() lm.svd(list) end, "svd: member 4")
  end)
end)

describe("members that are not finite", function()
  it("are named, or are NaN beside right ones", function()
    local A, info = lm.array { { { 1, 0 / 0 }, { 0 / 0, 1 } }, { { 2, 1 }, { 1, 2 } } }, lu.new_info { 2 }
    for name, expected in pairs { eigvalsh = { 1, 3 }, svdvals = { 3, 1 } } do
      checks.raises(function() lm[name](A) end, name .. ": member 1", "NaN")
      local values = lm[name](A, { info = info }):totable()
      assert.same({ lu.NOT_FINITE, 0 }, info:totable())
      for i = 1, 2 do
        assert.is_true(values[1][i] ~= values[1][i])
        assert.near(expected[i], values[2][i], 1e-14)
      end
    end
  end)

  each_size("fail alone", function(dtype, m, n, count)
    local A, codes = lu.random(dtype, count, m, n), lu.no_codes(count)
    for turn, member in ipairs { 2, 3, count } do
      lu.poison(A, member, m, turn, turn + m)
      codes[member] = lu.NOT_FINITE
    end
    local array = A:array()
    local judges = { svd = spectral.assert_svd, pinv = spectral.assert_pinv }
    judges.eigh = m == n and spectral.assert_eigh or nil
    for name, judge in pairs(judges) do
      checks.raises(function() lm[name](array) end, name .. ": member 2", "3")
      local info = lu.new_info { count }
      for _, options in ipairs { { info = info }, { check = false } } do
        local results
        assert.equal(0, checks.counted("waits", function() results = { lm[name](array, options) } end))
        results[#results + 1] = codes
        judge(A, unpack(results))
      end
      assert.same(codes, info:totable())
    end
  end)
end)

describe("a recording", function()
  each_size("replays what has at most 32 columns, and refuses the rest", function(dtype, m, n, count)
    local array = lm.zeros({ count, m, n }, { dtype = dtype })
    local function decompose() return lm.svd(array) end
    if n > 32 then
      return checks.raises(function() lm.record(decompose) end, "svd: ", "inside a recording")
    end
    local step = lm.record(decompose)
    for seed = 1, 2 do
      local A = lu.random(dtype, count, m, n, seed)
      array:assign(A:array())
      spectral.assert_svd(A, step())
    end
  end)
end)
