local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

-- busted looks globals up through a function, which keeps a loop from being compiled.
local abs = math.abs

describe("one large matrix #large", function()
  local n = checks.on_gpu and 20000 or 2000

  it("is solved at order " .. n, function()
    local A, b = lm.random({ n, n }, { seed = 1 }), lm.random({ n }, { seed = 2 })
    local x, right, rows = A:solve(b):totable(), b:totable(), 500
    local residual, a_norm, x_norm = 0, 0, 0
    for first = 1, n, rows do
      local block = A:slice({ first, first + rows - 1 }):to "cpu"
      local elements = lu.parts_of(block)
      for i = 0, rows - 1 do
        local sum, size = -right[first + i], 0
        for j = 1, n do
          local element = elements[i * n + j - 1]
          sum, size = sum + element * x[j], size + abs(element)
        end
        residual, a_norm, x_norm = residual + abs(sum), math.max(a_norm, size), x_norm + abs(x[first + i])
      end
      block:free()
    end
    -- LAPACK's own ratio grows with n on random matrices: it is about 3 at 1,000 and 7 at 3,000.
    assert.is_true(residual / (a_norm * x_norm * lu.roundoff "f64" * math.sqrt(n / 1000)) < 30)
  end)
end)
