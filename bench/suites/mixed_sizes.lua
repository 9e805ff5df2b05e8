-- Members of mixed sizes, as a padded batch with `sizes` and as a list. The peer solves the whole padded batch.
local cases = require "lu_cases"
local harness = require "harness"
local lm = require "lumat"

local COUNT, N, LIST_COUNT, LIST_CALLS = harness.on_gpu and 200000 or 20000, 32, 20000, 12

--- A is padded with the identity, as cuBLAS needs it, and B with zeros.
---@class bench.MixedData: bench.LuData
---@field sizes lumat.Array uniform in 2 to N

---@param dtype string
---@param count integer
---@return bench.MixedData
local function generate(dtype, count)
  local sizes = lm.floor((lm.random({ count }, { seed = 1 }) + 1) / 2 * (N - 1) + 2):astype "i32"
  local inside = lm.le(lm.range(1, N):unsqueeze(2), sizes:reshape { count, 1, 1 })
  local A = lm.where(lm.land(inside, inside.T), lm.random({ count, N, N }, { dtype = dtype, seed = 2 }),
    lm.eye(N, { dtype = dtype }))
  return { sizes = sizes, A = A, B = lm.where(inside, lm.random({ count, N, 1 }, { dtype = dtype, seed = 3 }), 0) }
end

---@param row table a bench.Row with no peer and no limit yet
---@param operation string
---@param data bench.MixedData
local function report(row, operation, data)
  if harness.on_gpu then
    row.peer, row.peer_seconds = cases.peer(operation, data)
  end
  row.limit = 30
  harness.report(row)
end

---@param dtype string
local function padded_solve(dtype)
  local data = generate(dtype, COUNT)
  local function solve() return lm.solve(data.A, data.B, { sizes = data.sizes }) end
  report({
    case = ("solve %s sizes x%d"):format(dtype, COUNT),
    seconds = harness.wall(solve),
    error = cases.residual(data.A, solve(), data.B),
    target = dtype == "f32" and 10 or nil,
  }, "solve", data)
end

---@param dtype string
local function padded_factors(dtype)
  local data = generate(dtype, COUNT)
  local options = { sizes = data.sizes }
  local function factor() return lm.lu(data.A, options) end
  local function invert() return lm.inv(data.A, options) end
  local F = factor()
  local error = cases.residual(data.A, F:solve(data.B), data.B)
  report({ case = ("lu %s sizes"):format(dtype), seconds = harness.wall(factor), error = error }, "lu", data)
  local seconds = harness.wall(function() return F:solve(data.B) end)
  report({ case = ("F:solve %s sizes"):format(dtype), seconds = seconds, error = error }, "F:solve", data)
  local first = lm.eye(N, { dtype = dtype }):slice({}, { 1, 2 }):unsqueeze(1)
  error = cases.residual(data.A, invert():slice({}, {}, { 1, 2 }), first)
  data.B = data.A
  report({ case = ("inv %s sizes"):format(dtype), seconds = harness.wall(invert), error = error }, "inv", data)
end

---@param dtype string
local function padded_cholesky(dtype)
  local data = generate(dtype, COUNT)
  local A = data.A + data.A.T + 2 * N * lm.eye(N, { dtype = dtype })
  local function factor() return lm.cholesky(A, { sizes = data.sizes }) end
  local padding = lm.eye(N, { dtype = dtype }) * lm.eq(factor(), 0)
  local error = cases.residual(A, lm.cholesky_solve(factor() + padding, data.B), data.B)
  harness.report {
    case = ("cholesky %s sizes"):format(dtype),
    seconds = harness.wall(factor),
    peer = "lumat, whole batch",
    peer_seconds = harness.wall(function() return lm.cholesky(A) end),
    error = error,
    limit = 30,
  }
end

---@param dtype string
local function padded_product(dtype)
  local data = generate(dtype, COUNT)
  local function multiply() return lm.matmul(data.A, data.A, { sizes = data.sizes }) end
  local function whole() return lm.matmul(data.A, data.A) end
  harness.report {
    case = ("matmul %s sizes"):format(dtype),
    seconds = harness.wall(multiply),
    peer = "lumat, whole batch",
    peer_seconds = harness.wall(whole),
    error = lm.abs(lm.matmul(multiply() - whole(), data.B)):max() / (N * N * lm.dtype(dtype).eps),
    limit = 30,
  }
end

--- Lua's collector takes a list's results in one call of every few, which a median would count always or never.
---@param call function
---@return number seconds
local function mean_time(call)
  local function repeated()
    for _ = 1, LIST_CALLS do
      call()
    end
  end
  repeated() -- until Lua's heap has stopped growing
  return lm.time(repeated) / LIST_CALLS
end

---@param dtype string
local function list_solve(dtype)
  local data, matrices, vectors = generate(dtype, LIST_COUNT), {}, {}
  local sizes = data.sizes:totable()
  for place, n in ipairs(sizes) do
    matrices[place], vectors[place] = data.A:slice(place, { 1, n }, { 1, n }), data.B:slice(place, { 1, n })
  end
  local X = lm.zeros(data.B.shape, { dtype = dtype })
  for place, x in ipairs(lm.solve(matrices, vectors)) do
    X:slice(place, { 1, sizes[place] }):assign(x)
  end
  report({
    case = ("solve %s list x%d"):format(dtype, LIST_COUNT),
    seconds = mean_time(function() lm.solve(matrices, vectors) end),
    error = cases.residual(data.A, X, data.B),
  }, "solve", data)
end

if harness.on_gpu then
  local kernels = {}
  for _, dtype in ipairs { "f32", "f64" } do
    for place, n in ipairs { 4, 8, 16, 24, 32 } do
      local operation = ({ "lu", "inv", "solve" })[place]
      kernels[#kernels + 1] = operation and { operation = operation, dtype = dtype, n = N, sized = true } or nil
      kernels[#kernels + 1] = { operation = "solve", dtype = dtype, n = n }
    end
  end
  cases.precompile(kernels)
end
harness.heading(("Sizes uniform in 2 to %d; %s"):format(N, cases.RESIDUAL))
for _, run in ipairs { padded_solve, list_solve, padded_factors, padded_cholesky, padded_product } do
  run "f32"
  run "f64"
end
