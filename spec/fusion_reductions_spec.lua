local commands = require("spec.support.fusion").commands
local lm = require "lumat"

-- The values of fn's 0-d results, from a recording of one command.
local function fused(fn)
  assert.equal(1, commands(fn))
  local results = { lm.record(fn)() }
  for i, result in ipairs(results) do
    results[i] = result:item()
  end
  return results
end

describe("fused reductions", function()
  for _, count in ipairs { 1, 33, 4099, 1200007 } do
    it(("find sums, extremes and first places among %d elements"):format(count), function()
      local x, peak = lm.ones { count }, math.ceil(count * 0.7)
      x:at(peak):fill(5)
      x:at(count):fill(5)
      local extra = peak == count and 4 or 8
      local results = fused(function()
        local y = x * 2
        return y:sum(), y:max(), y:argmax(), y:dot(x)
      end)
      assert.same({ 2 * (count + extra), 10, peak, 2 * (count + 6 * extra) }, results)
    end)
  end

  it("take narrow, whole and boolean elements #sanitize", function()
    local x = (lm.range(1, 9001) % 5):astype "i8"
    local function whole()
      local y = x - 2
      return y:sum(), y:min(), y:argmin(), (y:abs():gt(9) + 1):prod()
    end
    local function halves()
      local y = x:astype "f16" / 2
      return y:mean(), y:gt(1):any(), y:gt(1):all(), y:norm { ord = math.huge }
    end
    assert.same({ -1, -2, 5, 1 }, fused(whole))
    assert.same({ 1, true, false, 2 }, fused(halves))
  end)

  it("conjugate the first of two complex operands", function()
    local z = lm.full({ 6400 }, lm.complex(3, 4), { dtype = "c64" })
    local dot, norm, asum = unpack(fused(function()
      local turned = z * lm.complex(0, 1)
      return z:dot(turned), turned:norm(), lm.blas.asum(turned)
    end))
    assert.same({ 0, 25 * 6400, 400, 7 * 6400 }, { dot.re, dot.im, norm, asum })
  end)

  it("keep a norm from overflow and underflow, and pass NaN on", function()
    local x, scale = lm.ones { 6400 }, lm.array(1)
    local step = lm.record(function()
      local y = x * scale
      return y:norm(), y:max()
    end)
    for _, size in ipairs { 2 ^ 700, 2 ^ -700 } do
      scale:fill(size)
      assert.equal(80 * size, step():item())
    end
    x:at(4000):fill(0 / 0)
    local norm, max = step()
    assert.is_true(norm:isnan():item() and max:isnan():item())
  end)

  it("give the same bits at every replay, close to the eager ones", function()
    local x = lm.random({ 1000003 }, { seed = 3, dtype = "f32" })
    local function body()
      return (x * x):sum()
    end
    local step = lm.record(body)
    local first = step():item()
    for _ = 1, 20 do
      assert.equal(first, step():item())
    end
    assert.near(body(), first, 4e-7 * first)
  end)
end)
