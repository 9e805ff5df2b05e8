local lm = require "lumat"
local products = require "spec.support.products"

local random = products.random
local TRANS, ORDERS = { "N", "T", "C" }, { "C", "F" }

local function factor(trans, rows, columns, dtype, order)
  return random(trans == "N" and { rows, columns } or { columns, rows }, dtype, order)
end

describe("gemm", function()
  for _, case in ipairs { { "c128", 3, 2, 4 }, { "c64", 66, 5, 9 }, { "f32", 9, 65, 10 }, { "c64", 1, 1, 70 } } do
    local dtype, m, n, k = unpack(case)
    it(("takes every transpose and order of %s, %d by %d by %d"):format(dtype, m, n, k), function()
      local alpha, beta = 2, -1
      if products.is_complex(dtype) then
        alpha, beta = lm.complex(1, -2), lm.complex(0, 1)
      end
      for code = 0, 71 do
        local transa, transb = TRANS[code % 3 + 1], TRANS[math.floor(code / 3) % 3 + 1]
        local function order(place)
          return ORDERS[math.floor(code / 9 / place) % 2 + 1]
        end
        local A, B = factor(transa, m, k, dtype, order(1)), factor(transb, k, n, dtype, order(2))
        products.check_gemm(transa, transb, alpha, A, B, beta, random({ m, n }, dtype, order(4)), "case " .. code)
      end
    end)
  end
end)
