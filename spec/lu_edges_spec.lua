local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

-- `count` copies of a matrix given by rows.
local function repeated(count, rows, dtype)
  return lm.array(rows, { dtype = dtype }):expand({ count, #rows, #rows }):copy()
end

-- Member k is k times the vector.
local function multiples(count, vector)
  local batch = lu.zeros("f64", count, #vector, 1)
  for k = 1, count do
    for i, value in ipairs(vector) do
      batch:set(k, i, 1, k * value)
    end
  end
  return batch
end

-- Each element is within a few roundings of expected(member, i, j).
local function assert_elements(result, count, rows, columns, expected)
  local found = lu.read(result, rows, columns)
  assert.equal(count, found.count)
  for member = 1, count do
    for i = 1, rows do
      for j = 1, columns do
        local error_size = math.abs(found:get(member, i, j) / expected(member, i, j) - 1)
        if error_size ~= error_size or error_size > 4 * lu.roundoff(found.dtype) then
          error(("member %d is wrong at (%d, %d)"):format(member, i, j))
        end
      end
    end
  end
end

describe("counts near a launch's limits", function()
  for count = 65535, 65537 do
    it("solve and invert " .. count .. " members", function()
      local A, inverse = repeated(count, { { 2, 1 }, { 1, 3 } }), { { 0.6, -0.2 }, { -0.2, 0.4 } }
      assert_elements(A:solve(multiples(count, { 4, 7 }):vectors()), count, 2, 1, function(k, i)
        return k * i
      end)
      assert_elements(A:inv(), count, 2, 2, function(_, i, j)
        return inverse[i][j]
      end)
    end)
  end

  for columns = 524280, 524281 do
    it("solve for " .. columns .. " right-hand sides", function()
      local A = lm.array { { { 2, 0 }, { 1, 4 } }, { { 4, 0 }, { 2, 8 } } }
      local B = multiples(columns, { 2, 5 }):vectors().T:copy()
      local function expected(member, _, j)
        return j / member
      end
      assert_elements(A[1]:solve(B), 1, 2, columns, expected)
      assert_elements(A:solve(B:unsqueeze(1)), 2, 2, columns, expected)
    end)
  end

  it("solve a batch of more than 2^31 bytes #large", function()
    local count, f32 = 8388610, { dtype = "f32" }
    local A = lm.diag(lm.full({ 8 }, 2, f32)):expand({ count, 8, 8 }):copy()
    local x = A:solve(lm.range(1, count):astype("f32"):unsqueeze(2):expand({ count, 8 }):copy())
    A:free()
    for first = 1, count, 2 ^ 19 do
      local last = math.min(first + 2 ^ 19 - 1, count)
      assert_elements(x:slice { first, last }, last - first + 1, 8, 1, function(k)
        return (first + k - 1) / 2
      end)
    end
  end)
end)

describe("a singular last member", function()
  for _, count in ipairs { 1, 2, 3, 1000 } do
    it("is named, or marked with no wait, in a batch of " .. count, function()
      local A, b = repeated(count, { { 2, 0 }, { 0, 2 } }), lm.array { 2, 6 }
      A[count]:assign(lm.array { { 1, 2 }, { 2, 4 } })
      checks.raises(function()
        A:solve(b)
      end, "solve: member " .. count .. " is singular", "1 member failed")
      local info, x = lu.new_info { count }, nil
      local waits = checks.counted("waits", function()
        x = A:solve(b, { info = info })
      end)
      assert.equal(0, waits)
      local rows, codes = x:totable(), info:totable()
      for member = 1, count - 1 do
        assert.same({ { 1, 3 }, 0 }, { rows[member], codes[member] })
      end
      assert.is_true(rows[count][1] ~= rows[count][1] and rows[count][2] ~= rows[count][2])
      assert.equal(2, codes[count])
    end)
  end
end)

describe("solve in device mode", function()
  it("is right and leaves the mode on", function()
    lm.pointer_mode("device", function()
      local x = lm.solve(lm.array { { 2, 0 }, { 1, 4 } }, lm.array { 2, 5 })
      assert.same({ { 1, 1 }, "device" }, { x:totable(), lm.pointer_mode() })
    end)
  end)
end)

describe("empty operands #sanitize", function()
  it("may have no rows", function()
    local A, info = lm.zeros { 0, 0 }, lu.new_info { 9 }
    assert.same({ 0, 4 }, A:solve(lm.zeros { 0, 4 }).shape)
    assert.same({ 0, 0 }, A:inv().shape)
    assert.same({ 1, 1, 0 }, { A:det(), A:slogdet() })
    local F = A:lu()
    assert.same({ { 0 }, 0, { 0 } }, { F.pivots.shape, F.info:item(), F:solve(lm.zeros { 0 }).shape })
    assert.same({ 9, 0, 0 }, lm.zeros({ 9, 0, 0 }):inv({ info = info }).shape)
    assert.same(lu.no_codes(9), info:totable())
    assert.same({ 1, 1, 1, 1, 1 }, lm.zeros({ 5, 0, 0 }):det():totable())
    assert.same({ 9, 0, 2 }, A:solve(lm.zeros { 9, 0, 2 }, { info = info:fill(-99) }).shape)
    assert.same(lu.no_codes(9), info:totable())
  end)

  it("may have no members", function()
    local A = lm.zeros { 0, 3, 3 }
    assert.same({ 0, 3 }, A:solve(lm.zeros { 0, 3 }, { info = lu.new_info { 0 } }).shape)
    assert.same({ 0, 3, 2 }, lm.zeros({ 3, 3 }):solve(lm.zeros { 0, 3, 2 }).shape)
    assert.same({ { 0 }, { 0, 3, 3 } }, { A:det().shape, A:inv().shape })
    local pivots, info = lm.lapack.getrf(A)
    assert.same({ { 0, 3 }, { 0 } }, { pivots.shape, info.shape })
    assert.same({ 0, 3, 3 }, lm.lapack.getri(A, pivots).shape)
  end)

  for _, n in ipairs { 3, 150 } do
    it("may have no columns, and still fail if singular, at order " .. n, function()
      local A, info = lu.identity("f64", 5, n), lu.new_info { 5 }
      A:set(4, 2, 2, 0)
      assert.same({ 5, n, 0 }, lm.solve(A:array(), lm.zeros { 5, n, 0 }, { info = info }).shape)
      assert.same({ 0, 0, 0, 2, 0 }, info:totable())
      lm.lu(A:array(), { check = false }):solve(lm.zeros { 5, n, 0 }, { info = info:fill(-99) })
      assert.same({ 0, 0, 0, 2, 0 }, info:totable())
    end)
  end
end)
