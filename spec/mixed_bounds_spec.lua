local checks = require "spec.support.checks"
local lm = require "lumat"
local mixed = require "spec.support.mixed"

local N, F32 = 16, { dtype = "f32" }

local CALLS = {
  solve = function(A, b, options) return lm.solve(A, b, options) end,
  matmul = function(A, _, options) return lm.matmul(A, A, options) end,
}

-- A padded batch, and the list of its leading parts.
local function forms(sizes)
  local A, b = lm.eye(N, F32):expand({ #sizes, N, N }):copy(), lm.ones({ #sizes, N }, F32)
  local matrices, vectors = {}, {}
  for place, n in ipairs(sizes) do
    matrices[place], vectors[place] = A:slice(place, { 1, n }, { 1, n }), b:slice(place, { 1, n })
  end
  return { padded = { A, b, { sizes = mixed.integers(sizes) } }, list = { matrices, vectors } }
end

describe("mixed sizes", function()
  for name, call in pairs(CALLS) do
    it(name .. " launches and compiles no more for many members and sizes than for one size of each class", function()
      local three, all = {}, {}
      for place = 1, 4000 do
        three[place], all[place] = place <= 900 and 2 ^ (place % 3 + 2) or nil, place % N + 1
      end
      local few, many = forms(three), forms(all)
      for form, operands in pairs(many) do
        local launches = checks.counted("launches", function()
          call(unpack(few[form]))
        end)
        local compiles = lm.stats().compiles
        assert.equal(launches, checks.counted("launches", function()
          call(unpack(operands))
        end))
        assert.equal(compiles, lm.stats().compiles)
      end
    end)

    it(name .. " does not wait in device mode", function()
      for _, operands in pairs(forms { 3, 16, 7 }) do
        assert.equal(0, checks.counted("waits", function()
          lm.pointer_mode("device", call, unpack(operands))
        end))
      end
    end)
  end

  for _, n in ipairs { N, 100 } do
    it("can be recorded, and then see new sizes, up to " .. n, function()
      local A, b = (2 * lm.eye(n, F32)):expand { 3, n, n }, lm.ones({ 3, n }, F32)
      local sizes = mixed.integers { 1, 1, 1 }
      local step = lm.record(function()
        return lm.solve(A, b, { sizes = sizes }), lm.matvec(A, b, { sizes = sizes })
      end)
      for _, values in ipairs { { n, 0, 5 }, { 2, 9, n - 1 } } do
        sizes:assign(values)
        local x, y = step()
        assert.same({ values, values }, { (2 * x):sum({ axis = 2 }):totable(), (y / 2):sum({ axis = 2 }):totable() })
      end
      sizes:set(2, n + 1)
      checks.raises(function()
        step()
        lm.sync()
      end, "solve: member 2 has an entry of sizes that is out of range")
    end)
  end

  it("can be recorded as a list, whose members it keeps and reads anew", function()
    local first = lm.eye(2, F32)
    local step = lm.record(function()
      return lm.solve({ first, 4 * lm.eye(9, F32) }, { lm.ones({ 2 }, F32), lm.ones({ 9 }, F32) })
    end)
    first:assign(first * 2)
    collectgarbage()
    local x = step()
    assert.same({ 1, 2.25 }, { x[1]:sum(), x[2]:sum() })
  end)

  it("keep the workspace of large members within the size of the input #large", function()
    local count, n = 1500, 200
    local A, b = (2 * lm.eye(n)):expand({ count, n, n }):copy(), lm.ones { count, n }
    local sizes, x = lm.range(1, count) % (n + 1), nil
    local bytes = checks.peak_bytes(function()
      x = lm.solve(A, b, { sizes = sizes })
    end)
    assert.is_true(bytes < 8 * A.size)
    assert.same(sizes:totable(), (2 * x):sum({ axis = 2 }):totable())
  end)
end)
