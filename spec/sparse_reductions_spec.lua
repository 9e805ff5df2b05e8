local checks = require "spec.support.checks"
local lm = require "lumat"
local nested = require "spec.support.nested"
local triplets = require "spec.support.triplets"

local function fold(start, step)
  return function(line)
    local total = start
    for _, value in ipairs(line) do
      total = step(total, value)
    end
    return total
  end
end

local function first_place(extreme)
  return function(line)
    local sought, place = extreme(line), 1
    while line[place] ~= sought do
      place = place + 1
    end
    return place
  end
end

local plain = {
  sum = fold(0, function(total, value) return total + value end),
  prod = fold(1, function(total, value) return total * value end),
  min = fold(math.huge, math.min),
  max = fold(-math.huge, math.max),
  any = fold(false, function(total, value) return total or value ~= 0 end),
  all = fold(true, function(total, value) return total and value ~= 0 end),
  norm = fold(0, function(total, value) return math.sqrt(total ^ 2 + value ^ 2) end),
}
plain.argmin, plain.argmax = first_place(plain.min), first_place(plain.max)
function plain.mean(line)
  return plain.sum(line) / #line
end

local function assert_close(expected, actual, name)
  local is_close = expected == actual or math.abs(expected - actual) <= 1e-11 * math.abs(expected)
  if not is_close then
    error(("%s is %s, not %s"):format(name, actual, expected), 2)
  end
end

local function check_all_axes(name, list, S)
  local dense = triplets.dense(list)
  local columns = nested.build({ list.shape[2], list.shape[1] }, function(at) return dense[at[2]][at[1]] end)
  assert_close(plain[name](nested.flatten(dense)), lm[name](S), name)
  for axis, lines in ipairs { columns, dense } do
    local actual = S[name](S, { axis = axis }):totable()
    assert.equal(#lines, #actual)
    for i, line in ipairs(lines) do
      assert_close(plain[name](line), actual[i], name)
    end
  end
end

describe("reductions of a sparse matrix", function()
  for name in pairs(plain) do
    it(name .. " counts the zeros that are not stored", function()
      local random = checks.generator(61)
      for i = 1, 30 do
        local list = triplets.random(random, { random(1, 7), random(1, 7) }, random(0, 3) ^ 4)
        for k, value in ipairs(i % 3 > 0 and list.values or {}) do
          list.values[k] = (math.abs(value) + 1) * (i % 3 == 1 and 1 or -1) -- an extreme is then not stored
        end
        check_all_axes(name, list, triplets.matrix(list, { format = triplets.formats[i % 2 + 1] }))
      end
    end)
  end

  it("cover long lines through several levels #sanitize", function()
    local random = checks.generator(62)
    local list = triplets.random(random, { 3, 5000 }, 20000)
    for _, name in ipairs { "sum", "argmax" } do
      check_all_axes(name, list, triplets.matrix(list))
    end
    local count = 2 ^ 16 + 5
    local long = lm.range(1, count)
    local S = lm.sparse.coo(lm.where(long:le(3), 1, 3):astype "i32", long, long, { 4, count })
    assert.same({ 6, 0, count * (count + 1) / 2 - 6, 0 }, S:sum({ axis = 2 }):totable())
  end)

  it("pass NaN on", function()
    local S = lm.sparse { { 0, 0 / 0, 1 }, { math.huge, 0, 1 } }
    local largest, products = S:max({ axis = 2 }):totable(), S:prod({ axis = 2 }):totable()
    assert.is_true(largest[1] ~= largest[1] and largest[2] == math.huge and products[2] ~= products[2])
    assert.equal(2, S:argmin())
  end)

  it("take empty matrices, except for extremes", function()
    local S = lm.sparse.coo({}, {}, {}, { 0, 3 })
    assert.same({ 0, 1, false, true, 0 }, { S:sum(), S:prod(), S:any(), S:all(), S:trace() })
    assert.same({ 0, 0, 0 }, S:sum({ axis = 1 }):totable())
    assert.same({}, S:max({ axis = 2 }):totable())
    checks.raises(function() return S:max() end, "max: ", "needs elements along axis 1")
  end)

  it("follow the pointer mode, keepdims and out", function()
    local S = lm.sparse.coo({ 1, 2, 2 }, { 1, 1, 2 }, { 1, 2, 4 }, { 2, 2 })
    local total, trace
    assert.equal(0, checks.counted("waits", function()
      total, trace = lm.pointer_mode("device", function() return S:sum(), lm.trace(S) end)
    end))
    assert.same({ {}, 7, 5 }, { total.shape, total:item(), trace:item() })
    assert.same({ { 1 }, { 6 } }, S:sum({ axis = -1, keepdims = true }):totable())
    local out = S.values:slice { 2, 1, -1 }
    assert.is_true(rawequal(out, S:sum { axis = 2, out = out }))
    assert.same({ 6, 1, 4 }, S.values:totable())
  end)
end)
