-- Products on a card, against cuBLAS called from C.
local cases = require "matmul_cases"
local harness = require "harness"

harness.heading("Batches of small products, in device time; " .. cases.ERROR)
cases.run { dtype = "f32", m = 4, n = 4, k = 4, count = 1e6, target_share = 0.7 }
cases.run { dtype = "f32", m = 8, n = 8, k = 8, count = 1e6, target_share = 0.7 }
cases.run { dtype = "f16", m = 8, n = 8, k = 8, count = 1e6, target_share = 0.7 }
cases.run { dtype = "f16", m = 64, n = 64, k = 1, count = 1e5, target_share = 0.7 }

local seconds = {}
for _, dtype in ipairs { "f32", "f16" } do
  seconds[dtype] = cases.run { dtype = dtype, m = 64, n = 64, k = 1, count = 1000, target = 1, clock = cases.card_time }
end
harness.report {
  case = "the same f16 beside f32", seconds = seconds.f16, peer = "lumat f32", peer_seconds = seconds.f32,
  target = 1.333, error = 0, limit = 0,
}

harness.heading("Single products: small ones as queued calls, large ones in device time; " .. cases.ERROR)
for _, dtype in ipairs { "f16", "f32", "f64" } do
  for _, n in ipairs { 4, 64, 256, 1024, 8192 } do
    cases.run { dtype = dtype, m = n, n = n, k = n, target = 0.97, clock = n <= 1024 and cases.queued or cases.long }
  end
  for _, n in ipairs { 64, 256, 1024, 4096, 8192 } do
    cases.run { dtype = dtype, m = n, n = 1, k = n, target = 0.97, clock = n <= 4096 and cases.queued or nil }
  end
end
cases.run { dtype = "f32", m = 1, n = 1024, k = 1024, target = 0.97, clock = cases.queued }
cases.run { dtype = "bf16", m = 2048, n = 2048, k = 2048, target = 0.97, clock = cases.queued }
cases.run { dtype = "c64", m = 2048, n = 2048, k = 2048, target = 0.97 }
