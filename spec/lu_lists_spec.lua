local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

-- Separate copies of the members, made last to first so that their addresses are in no order.
local function separate(array)
  local list = {}
  for member = #array, 1, -1 do
    list[member] = array[member]:copy()
  end
  return list
end

local function tables(list)
  local result = {}
  for place, array in ipairs(list) do
    result[place] = array:totable()
  end
  return result
end

describe("a list of one size", function()
  local cases = {
    { lu.type_at(3, 1), 3, 131 },
    { lu.type_at(13, 1), 13, 37 },
    { lu.type_at(47, 1), 47, 6 },
    { lu.type_at(100, 1), 100, 3 },
    { "f64", 150, 35 },
    { "c128", 150, 2 },
  }
  for _, case in ipairs(cases) do
    local dtype, n, count = unpack(case)
    local label = ("%s, %d of order %d%s"):format(dtype, count, n, count < 100 and " #sanitize" or "")

    it("is solved in one command: " .. label, function()
      local A, b = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1)
      local matrices, vectors, x = separate(A:array()), separate(b:vectors()), nil
      local launches = checks.counted("launches", function()
        x = lm.solve(matrices, vectors)
      end)
      assert.same({ 1, count, { n } }, { launches, #x, x[count].shape })
      lu.assert_solves(A, b, x)
      lu.assert_holds(A, matrices)
    end)

    it("is factored, solved and inverted in place: " .. label, function()
      local A, B = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 2)
      local factors, X = separate(A:array()), separate(B:array())
      local pivots, info = lm.lapack.getrf(factors)
      assert.same({ { count, n }, lu.no_codes(count) }, { pivots.shape, info:totable() })
      lu.assert_factors(A, factors, pivots)
      assert.is_true(rawequal(X, lm.lapack.getrs("C", factors, pivots, X)))
      lu.assert_solves(A:under "C", B, X)
      lu.assert_inverts(A, lm.lapack.getri(factors, separate(pivots)))
    end)
  end
end)

describe("a list of several sizes and layouts", function()
  local sizes = { 3, 13, 3, 150, 1, 13, 3, 3, 13 }

  local function systems()
    local A, b, matrices, vectors = {}, {}, {}, {}
    for place, n in ipairs(sizes) do
      A[place], b[place] = lu.random("f64", 1, n, n, place), lu.random("f64", 1, n, 1, place + 50)
      matrices[place] = place == 7 and A[place]:under("T"):array({ n, n }).T or A[place]:array { n, n }
      vectors[place] = b[place]:array(place == 8 and { n, 1 } or { n })
    end
    return A, b, matrices, vectors
  end

  it("is solved and inverted #sanitize", function()
    local A, b, matrices, vectors = systems()
    local x, inverses = lm.solve(matrices, vectors, { trans = "T" }), lm.inv(matrices)
    for place in ipairs(sizes) do
      assert.same(vectors[place].shape, x[place].shape)
      lu.assert_solves(A[place]:under "T", b[place], x[place])
      lu.assert_inverts(A[place], inverses[place])
    end
  end)

  it("has a list of pivots", function()
    local A, b, matrices, vectors = systems()
    local F = lm.lu(matrices)
    assert.same(lu.no_codes(#sizes), F.info:totable())
    assert.is_true(rawequal(vectors, F:solve(vectors, { out = vectors })))
    for place in ipairs(sizes) do
      lu.assert_factors(A[place], F.lu[place], F.pivots[place])
      lu.assert_solves(A[place], b[place], vectors[place])
    end
  end)

  it("names its first failed member, counts all, and waits once #sanitize", function()
    local _, _, matrices, vectors = systems()
    matrices[4]:slice({}, 20):fill(0)
    matrices[6]:set(2, 2, 0 / 0)
    matrices[8]:fill(0)
    local waits = checks.counted("waits", function()
      checks.raises(function()
        lm.solve(matrices, vectors)
      end, "solve: member 4 is singular (pivot 20 is exactly zero); 3 members failed")
    end)
    assert.equal(1, waits)
    local info, codes = lu.new_info { #sizes }, { 0, 0, 0, 20, 0, -1, 0, 1, 0 }
    lm.solve(matrices, vectors, { info = info })
    assert.same(codes, info:totable())
    lm.lu(matrices, { check = false }):solve(vectors, { info = info:fill(-99) })
    assert.same(codes, info:totable())
  end)

  it("keeps one array of pivots if only the layouts differ", function()
    local rows = { { 1, 4 }, { 2, 0 } }
    local list = { lm.array(rows), lm.eye(2), lm.array(rows, { order = "F" }) }
    local pivots = lm.lapack.getrf(list)
    assert.same({ { 2, 2 }, { 1, 2 }, { 2, 2 } }, pivots:totable())
    local B = lm.array { { 5, 2 }, { 3, 4 }, { 10, 4 } }
    local x = lm.lapack.getrs("N", list, pivots, separate(B))
    assert.same({ { 1, 1 }, { 3, 4 }, { 2, 2 } }, tables(x))
    pivots:set(3, 1, 3)
    checks.raises(function()
      lm.lapack.getrs("N", list, pivots, x)
    end, "getrs: member 3 has a pivot index out of range")
    assert.same({ { 1, 1 }, { 3, 4 }, { 2, 2 } }, tables(x))
  end)

  it("gives its determinants as numbers with one wait, or as device scalars", function()
    local list, det = { lm.array { { 1, 2 }, { 4, 2 } }, lm.array { { 5 } }, lm.zeros { 2, 2 }, lm.eye(0) }, nil
    local waits = checks.counted("waits", function()
      det = lm.det(list)
    end)
    assert.same({ { -6, 5, 0, 1 }, 1 }, { det, waits })
    assert.same({ -1, 1, 0, 1 }, (lm.slogdet(list)))
    local signs, logs = lm.pointer_mode("device", lm.slogdet, list)
    assert.same({ -1, -math.huge, 0 }, { signs[1]:item(), logs[3]:item(), logs[4]:item() })
  end)
end)

describe("a list", function()
  local rows = { { 1, 4 }, { 2, 0 } }

  it("may share one matrix or one vector, or go with a batch", function()
    local A, b = lm.array(rows), lm.array { 5, 2 }
    assert.same({ { 1, 1 }, { { 2 }, { 2 } } }, tables(lm.solve(A, { b, lm.array { { 10 }, { 4 } } })))
    local list = { A, lm.eye(2).T }
    assert.same({ { 1, 1 }, { 5, 2 } }, tables(lm.solve(list, b)))
    assert.same({ { 1, 1 }, { 3, 4 } }, tables(lm.solve(list, lm.array { { 5, 2 }, { 3, 4 } })))
    assert.same({ { 1, 1 }, { 5, 2 } }, tables(lm.solve(lm.stack(list), { b, b })))
  end)

  it("promotes to one type", function()
    local x = lm.inv { lm.array({ { 2 } }, { dtype = "f32" }), lm.array { { 4 } } }
    assert.same({ "f64", { { { 0.5 } }, { { 0.25 } } } }, { x[1].dtype, tables(x) })
  end)

  it("may name one matrix twice, or blocks of one array, in place", function()
    local A = lm.array(rows)
    lm.lapack.getrf { A, A }
    assert.same({ { 2, 0 }, { 0.5, 4 } }, A:totable())
    local wide = lm.array { { 1, 4, 2, 0 }, { 2, 0, 1, 1 } }
    lm.lapack.getrf { wide:slice({}, { 1, 2 }), wide:slice({}, { 3, 4 }) }
    assert.same({ { 2, 0, 2, 0 }, { 0.5, 4, 0.5, 1 } }, wide:totable())
  end)

  it("may be empty", function()
    assert.same({ {}, {}, {} }, { lm.solve({}, {}), lm.inv {}, lm.det {} })
    local F = lm.lu {}
    assert.same({ {}, { 0 }, {} }, { F.lu, F.info.shape, F:solve {} })
  end)
end)
