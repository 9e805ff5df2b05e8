-- Batches of middle sizes, with our exact-size kernel forced and as lumat chooses. The forced rows
-- show where the thresholds in src/cuda/matmul_plan.c belong.
local cases = require "matmul_cases"
local harness = require "harness"
local lm = require "lumat"

local BYTES = 2 ^ 28

local function compare(dtype, m, n, k)
  local count = math.floor(BYTES / ((m * k + k * n + m * n) * lm.dtype(dtype).size))
  cases.run { dtype = dtype, m = m, n = n, k = k, count = count, method = "exact" }
  cases.run { dtype = dtype, m = m, n = n, k = k, count = count, target = 0.97 }
end

harness.heading("Batches of square products; " .. cases.ERROR)
for _, dtype in ipairs { "f16", "f32", "f64" } do
  for _, n in ipairs { 3, 7, 12, 16, 24, 32, 48, 64 } do
    compare(dtype, n, n, n)
  end
end
for _, dtype in ipairs { "c64", "c128", "i8" } do
  for _, n in ipairs(dtype == "i8" and { 16, 24 } or { 16, 24, 32, 48 }) do -- cuBLAS refuses the others
    compare(dtype, n, n, n)
  end
end

harness.heading("Oblong products; " .. cases.ERROR)
for _, dtype in ipairs { "f32", "f64" } do
  for _, size in ipairs { { 200, 40, 500, 300 }, { 24, 300, 70, 1000 }, { 300, 300, 8, 1000 }, { 2048, 2048, 32, 1 },
    { 1e5, 64, 64, 1 }, { 24, 1e6, 24, 1 } } do
    cases.run { dtype = dtype, m = size[1], n = size[2], k = size[3], count = size[4], target = 0.97 }
  end
end

harness.heading("One large product of the other types; " .. cases.ERROR)
for _, dtype in ipairs { "c128", "i8" } do
  cases.run { dtype = dtype, m = 2048, n = 2048, k = 2048, target = 0.97 }
end

harness.heading("Batches of matrix-vector products; " .. cases.ERROR)
for _, dtype in ipairs { "f16", "f32", "f64" } do
  for _, n in ipairs { 4, 8, 16, 32, 64, 128 } do
    compare(dtype, n, 1, n)
  end
end

harness.heading("Few members, and many rows by one small matrix; " .. cases.ERROR)
for _, dtype in ipairs { "f16", "f32" } do
  for _, n in ipairs { 8, 32 } do
    for _, count in ipairs { 200, 300 } do
      cases.run { dtype = dtype, m = n, n = n, k = n, count = count, target = 0.97, clock = cases.queued }
    end
  end
  for _, n in ipairs { 3, 16 } do
    cases.run { dtype = dtype, m = 4e6, n = n, k = n, target = 0.97 }
  end
end
