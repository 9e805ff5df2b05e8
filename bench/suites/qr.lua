-- qr and lstsq of batches and of one large matrix, against cuBLAS, cuSOLVER, PyTorch, CuPy and JAX; and expm.
local harness = require "harness"
if not harness.on_gpu then
  return
end
local cases = require "qr_cases"
local fastest = require "factorisation_peers"

-- The operation, rows, columns, count and target in f32. Batches have no target in f64.
local SHAPES = {
  { "qr", 2, 2, 1000000, 3 }, { "qr", 3, 3, 1000000, 3 }, { "qr", 4, 4, 1000000, 3 }, { "qr", 8, 8, 1000000, 3 },
  { "qr", 16, 16, 250000, 3 }, { "qr", 24, 24, 100000, 3 }, { "qr", 32, 32, 100000, 3 },
  { "lstsq", 32, 8, 100000, 6 }, { "qr", 4096, 4096, 1, 0.95 }, { "lstsq", 8192, 2048, 1, 0.95 },
  { "qr", 32, 8, 100000 }, { "lstsq", 100, 5, 100000 }, { "lstsq", 1000, 3, 10000 }, { "qr", 40, 40, 20000 },
  { "qr", 256, 256, 1, 2 }, { "qr", 1024, 1024, 1, 2 }, { "lstsq", 512, 256, 1, 2 }, { "lstsq", 512, 256, 10 },
  { "qr", 256, 256, 500 }, { "expm", 4, 4, 1000000 }, { "expm", 32, 32, 20000 }, { "expm", 1024, 1024, 1 },
}

---@type bench.FactorisationCase[]
local all = {}
for _, shape in ipairs(SHAPES) do
  for _, dtype in ipairs { "f32", "f64" } do
    local operation, rows, cols, count, target = unpack(shape)
    local case = { operation = operation, dtype = dtype, rows = rows, cols = cols, count = count }
    case.target = (dtype == "f32" or count == 1) and target or nil
    all[#all + 1] = case
  end
end

harness.heading("qr, lstsq and expm; " .. cases.ERROR)
for _, case in ipairs(all) do
  local A, b = cases.generate(case)
  local call, bytes, find_error = cases.ours(case, A, b)
  local peer, peer_seconds = fastest(case, cases.vendors(case, A, b))
  harness.report {
    case = cases.label(case), seconds = harness.wall(call), peer = peer, peer_seconds = peer_seconds,
    target = case.target, rate = case.count > 1 and bytes / harness.device_time(call) or nil,
    error = find_error(), limit = cases.LIMIT,
  }
end
