-- One timed and checked case of each LU operation on the GPU, beside cuBLAS and cuSOLVER.
local harness = require "harness"
local lm = require "lumat"

local vendor = harness.vendor [[
  void vendor_getrf_batched(int letter, int n, void *a, int *pivots, int *info, int count);
  void vendor_getrs_batched(int letter, int n, int columns, void *a, const int *pivots, void *b, int count);
  void vendor_getri_batched(int letter, int n, void *a, const int *pivots, void *inverse, int *info, int count);
  void vendor_matinv_batched(int letter, int n, void *a, void *inverse, int *info, int count);
  int vendor_getrf_workspace(int letter, int n);
  void vendor_getrf_getrs(int letter, int n, int columns, void *a, void *workspace, int *pivots, void *b, int *info);
]]
local pointer = harness.pointer

local cases = {}

cases.RESIDUAL = "error: the worst |b - A x| / (|A| |x| eps) in 1-norms, over n from n = 65 on"
local RESIDUAL_LIMIT = 30
local UNCHECKED = { check = false }

--- The batch size of the published baselines.
---@param n integer
---@return integer
function cases.count_for(n)
  return n <= 8 and 1000000 or n <= 16 and 250000 or n <= 32 and 100000 or n <= 64 and 20000 or 5000
end

--- Each member's 1-norm.
---@param matrices lumat.Array
---@return lumat.Array
function cases.norms(matrices)
  return matrices:norm({ ord = 1, axis = -2 }):max { axis = -1 }
end

--- LAPACK's scaled residual of the worst member, in the first and the last column.
---@param A lumat.Array (count or 1, n, n)
---@param X lumat.Array (count, n, columns)
---@param B lumat.Array (count or 1, n, columns)
---@return number
function cases.residual(A, X, B)
  local n, worst = A.shape[2], 0
  local size = cases.norms(A) * lm.dtype(A.dtype).eps * (n > 64 and n or 1)
  for _, column in ipairs(X.shape[3] > 1 and { 1, -1 } or { 1 }) do
    local x = X:slice({}, {}, column)
    local r = (A * x:unsqueeze(2)):sum { axis = 3 } - B:slice({}, {}, column)
    local scaled = (r:norm { ord = 1, axis = 2 } / (size * x:norm { ord = 1, axis = 2 })):max()
    worst = (scaled > worst or scaled ~= scaled) and scaled or worst
  end
  return worst
end

---@class bench.LuCase
---@field operation string a key of cases.operations
---@field dtype string
---@field n integer
---@field count? integer
---@field columns? integer
---@field order? "C"|"F"
---@field sized? boolean with the option sizes; only for cases.precompile
---@field tuning? string for LUMAT_LU_TUNING
---@field target? number
---@field target_share? number
---@field share? boolean also measure the share of the copy rate, on a batch of at least 1 GB

---@class bench.LuData
---@field A lumat.Array
---@field B lumat.Array

---@param case bench.LuCase
---@param count integer
---@return bench.LuData
local function generate(case, count)
  local options = { dtype = case.dtype, order = case.order }
  return {
    A = lm.random({ count, case.n, case.n }, options),
    B = lm.random({ count, case.n, case.columns or 1 }, options),
  }
end

--- The vendor's own copies of the data, and its routines bound to them.
---@param data bench.LuData|bench.MixedData
---@return table<string, function>
local function vendor_for(data)
  local count, n, columns = unpack(data.B.shape)
  local letter, like = harness.letters[data.A.dtype], { dtype = data.A.dtype, order = "F" }
  local A, B = lm.empty(data.A.shape, like), lm.empty(data.B.shape, like)
  local As, Bs = harness.addresses(A), harness.addresses(B)
  local pivots, info = lm.empty({ count, n }, { dtype = "i32" }), lm.empty({ count }, { dtype = "i32" })
  local calls, workspace = {}, nil
  function calls.restore_b()
    B:assign(data.B)
  end
  function calls.restore()
    A:assign(data.A)
    calls.restore_b()
  end
  function calls.getrf()
    vendor.vendor_getrf_batched(letter, n, pointer(As), pointer(pivots), pointer(info), count)
  end
  function calls.getrs()
    vendor.vendor_getrs_batched(letter, n, columns, pointer(As), pointer(pivots), pointer(Bs), count)
  end
  function calls.getri()
    vendor.vendor_getri_batched(letter, n, pointer(As), pointer(pivots), pointer(Bs), pointer(info), count)
  end
  function calls.matinv()
    vendor.vendor_matinv_batched(letter, n, pointer(As), pointer(Bs), pointer(info), count)
  end
  local function each_by_cusolver(sides)
    workspace = workspace or lm.empty({ vendor.vendor_getrf_workspace(letter, n) }, like)
    for i = 1, count do
      vendor.vendor_getrf_getrs(letter, n, sides, pointer(A:at(i)), pointer(workspace), pointer(pivots),
        pointer(B:at(i)), pointer(info))
    end
  end
  function calls.cusolver()
    each_by_cusolver(columns)
  end
  function calls.cusolver_getrf()
    each_by_cusolver(0)
  end
  return calls
end

---@class bench.LuOperation
---@field matrices integer n by n matrices that a member must move
---@field columns integer its right-hand sides and solutions, in multiples of the case's columns
---@field ours fun(data: bench.LuData, options?: table): fun(): any
---@field solution fun(result: any, data: bench.LuData): lumat.Array
---@field peer fun(calls: table<string, function>, case: bench.LuCase): string, number

--- Of several peers, the fastest. Each entry is a name, then the calls that make it.
---@param calls table<string, function>
---@param peers string[][]
---@return string, number
local function fastest(calls, peers)
  local best, best_seconds = "", math.huge
  for _, peer in ipairs(peers) do
    local seconds = harness.wall(function()
      for i = 2, #peer do
        calls[peer[i]]()
      end
    end, calls.restore)
    if seconds < best_seconds then
      best, best_seconds = peer[1], seconds
    end
  end
  return best, best_seconds
end

--- Whether cuSOLVER, which takes one member at a time, has a chance.
---@param case bench.LuCase
---@return boolean
local function is_few(case)
  return (case.count or math.huge) <= 64
end

---@type table<string, bench.LuOperation>
cases.operations = {
  solve = {
    matrices = 1,
    columns = 2,
    ours = function(data, options)
      return function() return lm.solve(data.A, data.B, options) end
    end,
    solution = function(X) return X end,
    peer = function(calls, case)
      local peers = {}
      if case.n <= 1024 then
        peers[1] = { "getrf+getrsBatched", "getrf", "getrs" }
      end
      if is_few(case) then
        peers[#peers + 1] = { "cuSOLVER getrf+getrs", "cusolver" }
      end
      return fastest(calls, peers)
    end,
  },
  lu = {
    matrices = 2,
    columns = 0,
    ours = function(data, options)
      return function() return lm.lu(data.A, options) end
    end,
    solution = function(F, data) return F:solve(data.B) end,
    peer = function(calls, case)
      local single = is_few(case) and { "cuSOLVER getrf", "cusolver_getrf" } or nil
      return fastest(calls, { { "getrfBatched", "getrf" }, single })
    end,
  },
  ["F:solve"] = {
    matrices = 1,
    columns = 2,
    ours = function(data, options)
      local F = lm.lu(data.A, UNCHECKED)
      return function() return F:solve(data.B, options) end
    end,
    solution = function(X) return X end,
    peer = function(calls)
      calls.restore()
      calls.getrf()
      return "getrsBatched", harness.wall(calls.getrs, calls.restore_b)
    end,
  },
  inv = {
    matrices = 2,
    columns = 0,
    ours = function(data, options)
      return function() return lm.inv(data.A, options) end
    end,
    solution = function(X) return X end,
    peer = function(calls, case)
      local peers = { { "getrf+getriBatched", "getrf", "getri" } }
      peers[2] = case.n <= 32 and { "matinvBatched", "matinv" } or nil
      peers[#peers + 1] = is_few(case) and { "cuSOLVER getrf+getrs", "cusolver" } or nil
      return fastest(calls, peers)
    end,
  },
}

--- The fastest vendor routine for an operation on these members, and its time.
---@param operation string
---@param data bench.LuData
---@return string, number
function cases.peer(operation, data)
  local case = { operation = operation, dtype = data.A.dtype, n = data.A.shape[2], count = #data.A }
  return cases.operations[operation].peer(vendor_for(data), case)
end

--- Bytes that one member must move.
---@param case bench.LuCase
---@return number
function cases.member_bytes(case)
  local name, n = case.operation, case.n
  local operation = cases.operations[name]
  local pivots = (name == "lu" or name == "F:solve") and 4 * n or 0
  return (operation.matrices * n + operation.columns * (case.columns or 1)) * n * lm.dtype(case.dtype).size + pivots
end

--- Random data. Rounding makes about one f32 matrix in ten million exactly singular, and the default
--- call would refuse it, so such a batch is drawn again.
---@param case bench.LuCase
---@param unchecked? boolean take the first batch
---@return bench.LuData
function cases.data(case, unchecked)
  local name = case.operation
  local count, n = case.count or cases.count_for(case.n), case.n
  for _ = 1, 5 do
    local data = generate(case, count)
    if name == "inv" then
      data.B = lm.eye(n, { dtype = case.dtype }):expand { count, n, n }
    end
    if unchecked or pcall(cases.operations[name].ours(data)) then
      return data
    end
  end
  return generate(case, count)
end

--- Times, checks and reports one case.
---@param case bench.LuCase
local function run(case)
  local name = case.operation
  local operation, data = cases.operations[name], cases.data(case)
  local ours = operation.ours(data)
  local row = {
    case = ("%s %s n=%d x%d%s%s"):format(name, case.dtype, case.n, #data.A,
      case.columns and " k=" .. case.columns or "", case.order == "F" and " F" or ""),
    seconds = harness.wall(ours),
    error = cases.residual(data.A, operation.solution(ours(), data), data.B),
    limit = RESIDUAL_LIMIT,
    target = case.target,
    target_share = case.target_share,
  }
  row.peer, row.peer_seconds = operation.peer(vendor_for(data), case)
  if case.share then
    local bytes = cases.member_bytes(case)
    local count = math.max(#data.A, math.ceil(1e9 / bytes))
    row.rate = count * bytes / harness.device_time(operation.ours(generate(case, count), UNCHECKED))
  end
  harness.report(row)
end

---@param list bench.LuCase[]
function cases.precompile(list)
  local arguments = {}
  for _, case in ipairs(list) do
    if case.n <= 128 then
      arguments[#arguments + 1] = ("%s,%s,%d,%d,%s,%s,%s"):format(case.operation, case.dtype, case.n,
        math.min(case.columns or 1, 256), case.order or "C", case.sized and case.n or "", case.tuning or "")
    end
  end
  harness.precompile("lu_precompile", arguments)
end

--- Prints a table of these cases.
---@param title string
---@param list bench.LuCase[]
function cases.report(title, list)
  cases.precompile(list)
  harness.heading(title .. "; " .. cases.RESIDUAL)
  for _, case in ipairs(list) do
    run(case)
  end
end

return cases
