-- Several ranks on this machine: how a batch's time and memory divide, what an iteration of CG sends, and the cost
-- model of docs/distributed.md. The ranks run dist_ranks.lua.
local harness = require "harness"
local lm = require "lumat"

local MEMBERS, ORDER, WIDTH = 50000, 16, 100
local SIDE = harness.on_gpu and 4000 or 500 -- of the grid that gives the model its time for a row

---@param ranks integer
---@param device string
---@param cases string
---@return table<string, number> figures by "case.name", where a case is its number in the list
local function launch(ranks, device, cases)
  local command = "OMP_NUM_THREADS=1 mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader "
    .. "-n %d %s --device %s %s %s </dev/null"
  local pipe = assert(io.popen(command:format(ranks, harness.quote(harness.program), device,
    harness.quote(harness.folder .. "/dist_ranks.lua"), cases)))
  local figures = {}
  for name, figure in pipe:read("*a"):gmatch "([^\t\n]+)\t([^\n]+)" do
    figures[name] = tonumber(figure)
  end
  pipe:close()
  return assert(figures.finished and figures, "the ranks failed")
end

local unique = os.tmpname()
local path = unique .. ".npy"
lm.save(path, lm.make_diagonally_dominant(lm.random({ MEMBERS, ORDER, ORDER }, { device = "cpu" })))
local batch = "batch " .. harness.quote(path)
local one = launch(1, "cpu", batch)
local two = launch(2, "cpu", ("%s + allreduce + cg 100 %d + cg 1600 %d + cg 100 %d"):format(batch, WIDTH, WIDTH,
  4 * WIDTH))
local own = launch(1, lm.device(), ("cg 16 16 + cg %d %d"):format(SIDE, SIDE))
os.remove(path)
os.remove(unique)

harness.heading(("%d solves of %dx%d in f64 on single-threaded CPU ranks; error: the largest residual"):format(
  MEMBERS, ORDER, ORDER))
harness.report {
  case = "2 ranks", seconds = two["1.seconds"], peer = "1 rank", peer_seconds = one["1.seconds"], target = 1.7,
  error = two["1.error"], limit = 1e-13,
}

---@param label string
---@param figure number
---@param expected number
---@param most number times that
local function report_bytes(label, figure, expected, most)
  local right = figure <= most * expected
  harness.wrong = harness.wrong + (right and 0 or 1)
  print(("%-62s %12.0f %12.0f %s"):format(label, figure, expected, right and "" or "WRONG"))
end

print(("\n%-62s %12s %12s"):format("bytes, of the rank with the most", "measured", "expected"))
for ranks, figures in ipairs { one, two } do
  local share = MEMBERS * ORDER ^ 2 * 8 / ranks
  report_bytes(("arrays while loading, 1 of %d ranks"):format(ranks), figures["1.arrays"], share, 1.01)
  report_bytes(("growth of resident memory, 1 of %d ranks"):format(ranks), figures["1.resident"], share, 1.2)
end
for i, grid in ipairs { { 100, WIDTH }, { 1600, WIDTH }, { 100, 4 * WIDTH } } do
  assert(two[i + 2 .. ".error"] < 1e-12, "a split product is wrong")
  report_bytes(("sent in an iteration of CG, %d unknowns, a boundary of %d"):format(grid[1] * grid[2], grid[2]),
    two[i + 2 .. ".bytes"], 8 * grid[2] + 16, 1)
end

---@return number seconds for each of many 8x8 systems in f32
local function time_of_a_solve()
  local count = harness.on_gpu and 1e6 or 1e4
  local A, b = lm.random({ count, 8, 8 }, { dtype = "f32" }), lm.random({ count, 8 }, { dtype = "f32" })
  return harness.device_time(function() return lm.solve(A, b, { check = false }) end) / count
end

-- The model. The first two figures are assumed, and the others measured.
local HOP, LINK_RATE = 5e-6, 25e9
local floor, row, member = own["1.seconds"], own["2.seconds"] / SIDE ^ 2, time_of_a_solve()
print(("\nmeasured on %s: an iteration takes at least %.0f us, and %.1f ps a row; a solve of 8x8 %.3f ns"):format(
  lm.device(), 1e6 * floor, 1e12 * row, 1e9 * member))
print(("measured on 2 CPU ranks: an allreduce takes %.1f us, and goes at %.2f GB/s when long"):format(
  1e6 * two["2.short"], 2 ^ 25 / two["2.long"] / 1e9))
assert(two["2.error"] == 0, "an allreduce is wrong")

---@param ranks integer
---@param rows number on each
---@return number seconds
local function iteration(ranks, rows)
  local latency = 2 * math.log(ranks, 2) * HOP
  local halo = HOP + 2 * 8 * math.sqrt(ranks * rows) / LINK_RATE
  return math.max(floor + 3 * latency, rows * row + 2 * latency + halo)
end

print(("\nA MODEL, not a measurement; it assumes %g us a hop and %g GB/s a link"):format(1e6 * HOP, LINK_RATE / 1e9))
print(("%6s %26s %26s %26s"):format("ranks", "1e9 solves, ms", "CG, 2e6 rows each, us", "CG, 1e9 rows in all, us"))
for _, ranks in ipairs { 8, 32, 128, 512, 1024 } do
  print(("%6d %26.2f %26.0f %26.0f"):format(ranks, 1e3 * (1e9 / ranks * member + 2 * math.log(ranks, 2) * HOP),
    1e6 * iteration(ranks, 2e6), 1e6 * iteration(ranks, 1e9 / ranks)))
end
