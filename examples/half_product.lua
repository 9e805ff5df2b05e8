-- What half precision buys and what it costs: one batch of small products in three types, each
-- compared with the same products in f64.
local lm = require "lumat"

local count, n, runs = lm.device() == "cpu" and 2e4 or 1e6, 8, 5
local A, B = lm.random({ count, n, n }, { seed = 1 }), lm.random({ count, n, n }, { seed = 2 })
local exact = lm.matmul(A, B)

---@param factor_type string
---@param result_type string
local function report(factor_type, result_type)
  local a, b = A:astype(factor_type), B:astype(factor_type)
  local c = lm.empty(exact.shape, { dtype = result_type })
  lm.matmul(a, b, { out = c }) -- on a GPU, the first call compiles a kernel for this size
  local seconds = lm.time(function()
    for _ = 1, runs do
      lm.matmul(a, b, { out = c })
    end
  end) / runs
  local bytes = c.size * (2 * lm.dtype(factor_type).size + lm.dtype(result_type).size)
  local error = math.sqrt(lm.sum((c - exact) ^ 2) / lm.sum(exact ^ 2))
  print(("%-8s %-7s %9.1f %9.3f %15.1e"):format(factor_type, result_type, bytes / 1e6, seconds * 1e3, error))
end

print(("%d products of %d by %d matrices on %s"):format(count, n, n, lm.device()))
print "factors  result         MB        ms  relative error"
report("f32", "f32")
report("f16", "f32")
report("f16", "f16")

-- The largest f16 is 65504, so each of these terms would overflow if the sum were not kept in f32.
local row, column = lm.array({ 256, 256, -256, -256 }, { dtype = "f16" }), lm.full({ 4 }, 256, { dtype = "f16" })
print(("\nin f16, 256*256 + 256*256 - 256*256 - 256*256 = %g"):format(lm.matmul(row, column)))
