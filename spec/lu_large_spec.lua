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

-- The least order and count that a GPU gives to cuBLAS's batched routine in every type.
describe("12 members of order 513 #large", function()
  local n, count = 513, 12

  for _, dtype in ipairs(lu.types) do
    it("are solved beside those that fail, and far from 1: " .. dtype, function()
      local A, codes, huge = lu.mixed(dtype, count, n), lu.no_codes(count), lu.is_single(dtype) and 2 ^ 70 or 2 ^ 600
      lu.clear_column(A, 2, 300)
      lu.poison(A, 3, n, 33, 0)
      codes[2], codes[3] = 300, lu.NOT_FINITE
      A:update(4, function(_, _, re, im) return re * huge, im * huge end)
      local b, B, info = lu.random(dtype, count, n, 1), lu.random(dtype, count, n, 2), lu.new_info { count }
      lu.assert_solves(A, b, lm.solve(A:array(), b:vectors(), { info = info }), codes)
      assert.same(codes, info:totable())
      lu.assert_solves(A, B, lm.lu(A:array(), { check = false }):solve(B:array(), { check = false }), codes)
    end)

    it("are solved with no pivoting: " .. dtype, function()
      local A, b = lu.dominant(dtype, count, n), lu.random(dtype, count, n, 1)
      lu.assert_solves(A, b, lm.solve(A:array(), b:vectors(), { pivot = false, assume = "general" }))
    end)
  end
end)
