local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

local function assert_near(expected, array, tolerance)
  local found = lu.read(array, 1, #expected)
  for member = 1, found.count do
    for i, value in ipairs(expected) do
      local off = math.abs(value - found:get(member, 1, i))
      if off ~= off or off > (tolerance or 1e-14) * math.abs(value ~= 0 and value or 1) then
        error(("value %d of member %d is %.17g, not %.17g"):format(i, member, found:get(member, 1, i), value))
      end
    end
  end
end

describe("eigh", function()
  it("leaves its neighbours in memory alone #sanitize", function()
    local before, A = lm.full({ 4000 }, 7), lm.array({ { 2, 1 }, { 1, 2 } }):expand({ 1000, 2, 2 }):copy()
    local after = lm.full({ 4000 }, 7)
    assert_near({ 1, 3 }, (A:eigh()))
    assert_near({ 7 }, before, 0)
    assert_near({ 7 }, after, 0)
    assert_near({ 2, 1, 1, 2 }, A, 0)
  end)

  it("gives a member the same result alone and at each place in a batch", function()
    local member = { { 2, 1, 0 }, { 1, 2, 0 }, { 0, 0, 5 } }
    local w, V = lm.eigh(lm.array(member))
    assert_near({ 1, 3, 5 }, w)
    spectral.assert_eigh(lu.read(lm.array(member), 3, 3), w, V)
    for place = 1, 40 do
      local batch = lm.random({ 40, 3, 3 }, { seed = place })
      batch[place] = lm.array(member)
      local all_w, all_V = lm.eigh(batch)
      assert.same({ w:totable(), V:totable() }, { all_w[place]:totable(), all_V[place]:totable() })
    end
  end)

  it("reads only the lower triangle, and its diagonal as real #sanitize", function()
    for _, n in ipairs { 3, 33 } do
      local A = spectral.hard("c128", 3, n, n, true)
      local array = A:array()
      array:set(1, 1, n, 0 / 0)
      array:set(1, 2, 2, lm.complex(A:get(1, 2, 2), math.huge))
      spectral.check_eigh(A, array)
    end
  end)

  it("keeps the digits of a block that is far smaller than the rest", function()
    local A = lm.array { { 1, 0, 0 }, { 0, 2e-20, 1e-20 }, { 0, 1e-20, 2e-20 } }
    assert_near({ 1e-20, 3e-20, 1 }, A:eigvalsh())
    assert_near({ 1, 3e-20, 1e-20 }, A:svdvals())
  end)

  it("takes the ends of the range", function()
    for _, unit in ipairs { 2 ^ 1020, 2 ^ -1060 } do
      local A = lm.array { { 2 * unit, unit }, { unit, 2 * unit } }
      assert_near({ unit, 3 * unit }, (A:eigh()))
      assert_near({ 3 * unit, unit }, (select(2, A:svd())))
    end
  end)

  it("takes 3,000,000 members with no workspace to speak of #large", function()
    local count = 3000000
    local A = lm.range(1, count):astype("f64"):reshape { count, 1, 1 } * lm.array { { 2, 1 }, { 1, 2 } }
    local w
    assert.is_true(checks.peak_bytes(function() w = A:eigh() end) < count * 6 * 8 + 2 ^ 22)
    local values = lu.read(w, 1, 2)
    for k = 1, count do
      local off = math.abs(values:get(k, 1, 1) - k) + math.abs(values:get(k, 1, 2) - 3 * k)
      if off ~= off or off > 1e-14 * k then
        error(("member %d is off by %g"):format(k, off))
      end
    end
  end)
end)

describe("svd", function()
  it("of a very tall or wide matrix makes no square one", function()
    local tall = lm.ones { 200000, 2 }
    for _, A in ipairs { tall, tall.T } do
      local U, s, Vh
      assert.is_true(checks.peak_bytes(function() U, s, Vh = A:svd() end) < 8 * A.size * 8)
      assert_near({ math.sqrt(400000), 0 }, s, 1e-9)
      spectral.assert_svd(lu.read(A, #A, A.shape[2]), U, s, Vh)
    end
  end)
end)

describe("pinv", function()
  it("is the inverse where there is one, and gives the shortest solution where not", function()
    assert_near({ 0.6, -0.2, -0.2, 0.4 }, lm.array({ { 2, 1 }, { 1, 3 } }):pinv())
    assert_near({ 0.04, 0.08, 0.08, 0.16 }, lm.array({ { 1, 2 }, { 2, 4 } }):pinv())
    assert_near({ 0 }, lm.zeros({ 2, 2 }):pinv(), 0)
  end)

  it("leaves out singular values up to rcond times the largest", function()
    for _, n in ipairs { 3, 34 } do
      local A = lm.zeros { n, n }
      A:diagonal():slice({ 1, 3 }):assign(lm.array { 1e-15, 4, 1e-3 })
      local function inverses(options) return A:pinv(options):diagonal():slice { 1, 3 } end
      assert_near({ 0, 0.25, 1000 }, inverses())
      assert_near({ 0, 0.25, 1000 }, inverses { rcond = 2.4e-4 })
      assert_near({ 0, 0.25, 0 }, inverses { rcond = 2.6e-4 })
      assert_near({ 1e15, 0.25, 1000 }, inverses { rcond = 0 })
      assert_near({ 0, 0, 0 }, inverses { rcond = 1 })
    end
  end)

  it("keeps values above 1e-15 times the largest by default, or in single precision above max(m, n) eps", function()
    for dtype, small in pairs { f64 = { 2 ^ -49, 2 ^ -50 }, f32 = { 2 ^ -17, 2 ^ -18 } } do
      local A = lm.zeros({ 34, 34 }, { dtype = dtype })
      A:diagonal():slice({ 1, 3 }):assign { 1, unpack(small) }
      assert_near({ 1, 1 / small[1], 0 }, A:pinv():diagonal():slice { 1, 3 }, 1e-6)
    end
  end)

  it("takes members whose singular values overflow", function()
    for _, n in ipairs { 3, 34 } do
      local X = lm.full({ n, n }, 2 ^ 1023):pinv { rcond = 1e-12 }
      assert_near({ 1 / n ^ 2 }, (X * 2 ^ 1023):reshape { n * n, 1, 1 }, 1e-11)
    end
  end)

  it("writes to out, which may be A", function()
    local A = spectral.hard("f64", 40, 3, 3)
    local array = A:array()
    assert.is_true(rawequal(array, array:pinv { out = array }))
    spectral.assert_pinv(A, array)
  end)
end)

describe("empty matrices and batches", function()
  local function shapes(...)
    local all = {}
    for i, array in ipairs { ... } do
      all[i] = array.shape
    end
    return all
  end

  it("give empty results", function()
    assert.same({ { 0 }, { 0, 0 } }, shapes(lm.eigh(lm.zeros { 0, 0 })))
    assert.same({ { 0, 3 }, { 0, 3, 3 } }, shapes(lm.eigh(lm.zeros { 0, 3, 3 }, { info = lu.new_info { 0 } })))
    assert.same({ { 2, 4, 0 }, { 2, 0 }, { 2, 0, 0 } }, shapes(lm.svd(lm.zeros { 2, 4, 0 })))
    assert.same({ { 0, 0 }, { 0 }, { 0, 5 } }, shapes(lm.svd(lm.zeros { 0, 5 })))
    assert.same({ { 5, 0 } }, shapes(lm.pinv(lm.zeros { 0, 5 })))
    assert.same({ {}, {}, {} }, { lm.svd {} })
  end)

  it("have not failed", function()
    for _, name in ipairs { "eigh", "eigvalsh", "svd", "svdvals", "pinv" } do
      local info = lu.new_info { 3 }
      lm[name](lm.zeros { 3, name:match "^eig" and 0 or 4, 0 }, { info = info })
      assert.same({ 0, 0, 0 }, info:totable())
    end
  end)
end)

describe("bad input", function()
  it("is refused by name", function()
    local A = lm.zeros { 2, 3 }
    checks.raises(function() lm.eigh(A) end, "spectral_spec.lua", "eigh: A has shape (2, 3)", "square")
    checks.raises(function() lm.svd(lm.zeros { 3 }) end, "svd: A has shape (3)")
    checks.raises(function() lm.svdvals "A" end, "svdvals: A must be")
    checks.raises(function() lm.svd(A:astype "f16") end, "svd: ", "f16")
    checks.raises(function() lm.svd(A, { rcond = 1 }) end, "svd: ", "rcond")
    checks.raises(function() lm.pinv(A, { out = A }) end, "pinv: out has shape (2, 3)")
    checks.raises(function() lm.svdvals(A, { info = lu.new_info { 2 } }) end, "svdvals: info")
    for _, rcond in ipairs { -1, 0 / 0, "small" } do
      checks.raises(function() lm.pinv(A, { rcond = rcond }) end, "pinv: rcond must be")
    end
  end)

  it("past the limit is refused quickly", function()
    local A = lm.ones({ 1, 1 }, { dtype = "f32" }):expand { 20001, 20001 }
    checks.raises(function() lm.eigvalsh(A) end, "eigvalsh: ", "limited to 20000")
  end)
end)
