-- Solves away from the main path: other sizes, batch counts, right-hand sides and layouts. The peer
-- is the faster of cuBLAS's batched routines and, for up to 64 members, cuSOLVER on each.
local cases = require "lu_cases"

--- Each is n, the batch count, and the right-hand sides.
local SHAPES = {
  { 1, 1000000 }, { 4, 1 }, { 4, 1000 }, { 32, 1 }, { 32, 1000 }, { 64, 1 }, { 64, 100 },
  { 65, 5000 }, { 96, 5000 }, { 117, 10000 }, { 127, 10000 }, { 128, 5000 }, { 128, 1 },
  { 129, 2000 }, { 193, 1000 }, { 256, 500 }, { 256, 4 },
  { 384, 500 }, { 512, 500 }, { 512, 64 }, { 512, 8 }, { 512, 2 }, { 512, 1 }, { 1024, 16 }, { 1024, 1 }, { 4096, 1 },
  { 4, 1000000, 4 }, { 8, 250000, 3 }, { 8, 100000, 40 }, { 32, 20000, 8 }, { 32, 20000, 32 }, { 64, 5000, 64 },
  { 128, 500, 128 }, { 256, 200, 256 }, { 384, 2, 384 }, { 512, 4, 512 }, { 512, 2, 20000 },
  { 8, 1, 1000000 }, { 64, 1, 100000 }, { 128, 1, 100000 }, { 2048, 1, 2048 },
}

---@type bench.LuCase[]
local list = {}
for _, dtype in ipairs { "f32", "f64" } do
  for _, shape in ipairs(SHAPES) do
    local n, count, columns = unpack(shape)
    list[#list + 1] = { operation = "solve", dtype = dtype, n = n, count = count, columns = columns, target = 0.95 }
  end
  for _, n in ipairs { 8, 32 } do
    list[#list + 1] = { operation = "solve", dtype = dtype, n = n, order = "F", target = 0.95, share = true }
  end
end
for _, dtype in ipairs { "c64", "c128" } do
  for _, n in ipairs { 48, 64, 65, 96, 128, 200 } do
    list[#list + 1] = { operation = "solve", dtype = dtype, n = n, count = 2000, target = 0.95 }
  end
  for _, shape in ipairs { { 200, 2 }, { 512, 3 }, { 512, 200 }, { 256, 2, 256 }, { 512, 3, 5000 } } do
    local n, count, columns = unpack(shape)
    list[#list + 1] = { operation = "solve", dtype = dtype, n = n, count = count, columns = columns, target = 0.95 }
  end
end
list[#list + 1] = { operation = "solve", dtype = "f64", n = 20000, count = 1, target = 0.95 }
cases.report("Other solves", list)
