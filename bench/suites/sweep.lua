-- Every size against every batch count: the wall time of the vendor's fastest routine over that of lumat's call.
-- Each side waits once: no wait is added to a call of lumat's that ends with its own, to check the members.
-- LUMAT_SWEEP holds words that narrow it: operations, types, sizes such as 64 or 65-128, and counts such as x100.
-- The word "times" adds lumat's microseconds to the grid.
local harness = require "harness"
if not harness.on_gpu then
  return
end
local fastest = require "factorisation_peers"
local lm = require "lumat"
local operations = require "sweep_cases"

local COUNTS, DTYPES = { 1, 10, 100, 1000, 1e4, 1e5, 1e6 }, { "f32", "f64" }
local MOST_BYTES = 1.1e9 -- of the matrices; the vendor's copy and the results are as large again
local CHECKED_MEMBERS, LIMIT = 3, 30
local QUICK, CAREFUL = { runs = 1, seconds = 4e-4 }, { runs = 3, seconds = 4e-3 }

--- The words of LUMAT_SWEEP, in a set for each kind.
---@return table<string, table>
local function read_choices()
  local chosen = { operation = {}, dtype = {}, n = {}, count = {}, times = {} }
  local kinds = { f32 = "dtype", f64 = "dtype", times = "times" }
  for _, operation in ipairs(operations) do
    kinds[operation.name] = "operation"
  end
  for word in (os.getenv "LUMAT_SWEEP" or ""):gmatch "%S+" do
    local first, last = word:match "^(%d+)%-?(%d*)$"
    if first then
      for n = tonumber(first), math.min(assert(tonumber(last) or tonumber(first)), 256) do
        chosen.n[n] = true
      end
    elseif word:match "^x%d+$" then
      chosen.count[tonumber(word:sub(2))] = true
    else
      chosen[assert(kinds[word], "LUMAT_SWEEP: unknown word " .. word)][word] = true
    end
  end
  return chosen
end

local chosen = read_choices()

--- Those of a list that are chosen: all, if no word is of their kind.
---@generic T
---@param kind string
---@param list T[]
---@return T[]
local function narrow(kind, list)
  local kept = {}
  for _, item in ipairs(list) do
    local key = type(item) == "table" and item.name or item
    kept[#kept + 1] = (chosen[kind][key] or not next(chosen[kind])) and item or nil
  end
  return kept
end

local counts, dtypes = narrow("count", COUNTS), narrow("dtype", DTYPES)

--- The last members, on the CPU, so that a card compiles nothing for the check.
---@param ... lumat.Array
---@return lumat.Array ...
local function tails(...)
  local arrays = { ... }
  for i, array in ipairs(arrays) do
    arrays[i] = array:slice({ -math.min(#array, CHECKED_MEMBERS), -1 }):to "cpu"
  end
  return unpack(arrays)
end

---@param operation bench.SweepOperation
---@param A lumat.Array
---@param B lumat.Array
---@return number
local function error_of(operation, A, B)
  local result = operation.ours(A, B)
  return operation.error(tails(A, B, unpack(operation.results and operation.results(result, B) or { result })))
end

--- A cell that seems to be a loss is measured again, for longer.
---@param operation bench.SweepOperation
---@param case bench.FactorisationCase
---@param A lumat.Array
---@param B lumat.Array
---@return bench.Row
local function measure(operation, case, A, B)
  local ours, effort = operation.ours, harness.effort
  local row = {
    case = ("%s %s n=%d x%d"):format(operation.name, case.dtype, case.cols, case.count),
    seconds = 0, target = 1, error = error_of(operation, A, B), limit = LIMIT,
  }
  local waits = lm.stats().waits
  ours(A, B)
  local ends_with_wait = lm.stats().waits > waits
  for _, pass in ipairs { QUICK, CAREFUL } do
    harness.effort = pass
    row.seconds = harness.wall(function() return ours(A, B) end, nil, ends_with_wait)
    row.peer, row.peer_seconds = fastest(case, operation.peers(case, A, B))
    if row.peer_seconds >= row.seconds then
      break
    end
  end
  harness.effort = effort
  return row
end

--- The cases of one size, for as many counts as its limits allow.
---@param operation bench.SweepOperation
---@param dtype string
---@param n integer
---@return bench.FactorisationCase[]
local function cases_of(operation, dtype, n)
  local rows, cases = operation.tall and 2 * n or n, {}
  local most = math.min(MOST_BYTES / (rows * n * lm.dtype(dtype).size), (operation.most_work or math.huge) / n ^ 3,
    operation.most_count and operation.most_count(n) or math.huge)
  for _, count in ipairs(counts) do
    if count <= most then
      cases[#cases + 1] = { operation = operation.name, dtype = dtype, rows = rows, cols = n, count = count }
    end
  end
  return cases
end

local WIDTH = next(chosen.times) and 12 or 6

--- One type's part of a line of the grid.
---@param cells string[]
---@return string
local function padded(cells)
  local parts = {}
  for i = 1, #counts do
    parts[i] = ("%" .. WIDTH .. "s"):format(cells[i] or "")
  end
  return table.concat(parts)
end

--- Measures one size in one type, and adds its losses and wrong results to `notable`.
---@param operation bench.SweepOperation
---@param dtype string
---@param n integer
---@param notable bench.Row[]
---@return string
local function sweep_counts(operation, dtype, n, notable)
  local cases, cells = cases_of(operation, dtype, n), {}
  if #cases == 0 then
    return padded(cells)
  end
  local A, B = operation.data(cases[#cases])
  for i, case in ipairs(cases) do
    local row = measure(operation, case, A:slice { 1, case.count }, B:slice { 1, case.count })
    local ratio, right = row.peer_seconds / row.seconds, row.error <= row.limit
    notable[#notable + 1] = (ratio < 1 or not right) and row or nil
    cells[i] = right and (ratio < 10 and "%.2f" or "%.0f"):format(ratio) or "WRONG"
    cells[i] = next(chosen.times) and ("%s/%.0f"):format(cells[i], row.seconds * 1e6) or cells[i]
  end
  return padded(cells)
end

---@param operation bench.SweepOperation
---@param notable bench.Row[]
local function print_grid(operation, notable)
  local labels = {}
  for i, count in ipairs(counts) do
    labels[i] = count < 1000 and tostring(count) or ("1e%.0f"):format(math.log10(count))
  end
  print(("\n%s: %s\n  n%s"):format(operation.name, table.concat(dtypes, " | "), padded(labels):rep(#dtypes, " |")))
  for _, n in ipairs(narrow("n", operation.sizes)) do
    local parts = {}
    for i, dtype in ipairs(dtypes) do
      parts[i] = sweep_counts(operation, dtype, n, notable)
      collectgarbage()
    end
    print(("%3d%s"):format(n, table.concat(parts, " |")))
    io.stdout:flush()
  end
end

local rows, notable = {}, {}
for _, operation in ipairs(narrow("operation", operations)) do
  for _, n in ipairs(narrow("n", operation.sizes)) do
    for _, dtype in ipairs(dtypes) do
      rows[#rows + 1] = ("%s,%s,%d"):format(operation.name, dtype, n)
    end
  end
end
harness.precompile("sweep_precompile", rows)
for _, operation in ipairs(narrow("operation", operations)) do
  print_grid(operation, notable)
end
harness.heading "The sweep's cells under 1x; error: LAPACK's scaled residuals of the last members"
for _, row in ipairs(notable) do
  harness.report(row)
end
