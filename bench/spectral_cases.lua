-- Timed and checked cases of eigh and svd on the GPU, and cuSOLVER's times for them.
local harness = require "harness"
local lm = require "lumat"
local norms = require("lu_cases").norms

local vendor = harness.vendor [[
  size_t vendor_syevd(int letter, int n, void *a, void *values, int *info, void *workspace);
  size_t vendor_syev_batched(int letter, int n, int count, void *a, void *values, int *info, void *workspace);
  size_t vendor_syevj_batched(int letter, int n, int count, void *a, void *values, int *info, void *workspace);
  size_t vendor_gesvd(int letter, int n, void *a, void *values, void *u, void *vh, int *info, void *workspace);
  size_t vendor_gesvdj(int letter, int n, void *a, void *values, void *u, void *v, int *info, void *workspace);
  size_t vendor_gesvdp(int letter, int n, void *a, void *values, void *u, void *v, int *info, void *workspace);
  size_t vendor_gesvdj_batched(int letter, int n, int count, void *a, void *values, void *u, void *v, int *info,
                               void *workspace);
]]
local pointer = harness.pointer

local cases = {}

cases.ERROR = "error: the worst of LAPACK's ratios for reconstruction and orthogonality"
cases.LIMIT = 30
local UNCHECKED = { check = false }
-- XsyevBatched refuses long batches, so it is called on pieces.
local LONGEST_PIECE = 16000

---@param case bench.FactorisationCase
---@return lumat.Array
function cases.matrices(case)
  local A = lm.randn({ case.count, case.rows, case.cols }, { dtype = case.dtype, seed = case.rows })
  return case.operation == "eigh" and A + A.H or A
end

--- The worst ratio of any member, if A is meant to be U diag(values) Vh.
---@param A lumat.Array
---@param U lumat.Array
---@param values lumat.Array
---@param Vh lumat.Array
---@return number
function cases.worst_ratio(A, U, values, Vh)
  local identity = lm.eye(values.shape[2], { dtype = A.dtype, device = A.device })
  local errors = lm.stack {
    norms(lm.matmul(U * values:unsqueeze(2), Vh) - A) / norms(A),
    norms(lm.matmul(U.H, U) - identity),
    norms(lm.matmul(Vh, Vh.H) - identity),
  }
  return errors:max() / (math.max(A.shape[2], A.shape[3]) * lm.dtype(A.dtype).eps)
end

--- lumat's wall time, and the error of its result.
---@param case bench.FactorisationCase
---@param A lumat.Array
---@return number seconds, number error
function cases.measure(case, A)
  local decompose = lm[case.operation]
  local seconds = harness.wall(function() return { decompose(A, UNCHECKED) } end)
  if case.operation == "svd" then
    return seconds, cases.worst_ratio(A, lm.svd(A))
  end
  local w, V = lm.eigh(A)
  return seconds, cases.worst_ratio(A, V, w, V.H)
end

--- The routines for one member that are worth calling in a loop: of a batch, only the fastest on its first member.
---@param case bench.FactorisationCase
---@param A lumat.Array
---@return string[]
local function svd_routines(case, A)
  if case.count == 1 then
    return { "gesvd", "gesvdj", "gesvdp" }
  elseif case.rows <= 32 then
    return {}
  end
  local single = { operation = "svd", dtype = case.dtype, rows = case.rows, cols = case.cols, count = 1 }
  local best, least = "", math.huge
  for name, seconds in pairs(cases.vendor_seconds(single, A:slice { 1, 1 })) do
    if seconds < least then
      best, least = name, seconds
    end
  end
  return { best:match "%S+$" }
end

--- The wall times of cuSOLVER's routines that take the case, by name. Its members are square.
---@param case bench.FactorisationCase
---@param A lumat.Array
---@return table<string, number>
function cases.vendor_seconds(case, A)
  local letter, n, count = harness.letters[case.dtype], case.rows, case.count
  local copy, U, Vh = A:copy(), A:copy(), A:copy()
  local values = lm.empty({ count, n }, { dtype = lm.dtype(case.dtype).real })
  local codes = lm.empty({ count }, { dtype = "i32" })
  local a, w, u, vh, info = pointer(copy), pointer(values), pointer(U), pointer(Vh), pointer(codes)
  local routines = {}
  if case.operation == "svd" then
    for _, name in ipairs(svd_routines(case, A)) do
      routines[name] = function(work)
        local bytes
        for member = 1, work and count or 1 do
          bytes = vendor["vendor_" .. name](letter, n, pointer(copy[member]), w, u, vh, info, work)
        end
        return bytes
      end
    end
    routines.gesvdjBatched = n <= 32 and function(work)
      return vendor.vendor_gesvdj_batched(letter, n, count, a, w, u, vh, info, work)
    end or nil
  end
  if case.operation == "eigh" and count == 1 then
    function routines.syevd(work) return vendor.vendor_syevd(letter, n, a, w, info, work) end
  end
  if case.operation == "eigh" and (count > 1 or n <= 256) then
    function routines.XsyevBatched(work)
      local bytes
      for first = 1, work and count or 1, LONGEST_PIECE do
        local piece = math.min(LONGEST_PIECE, count - first + 1)
        bytes = vendor.vendor_syev_batched(letter, n, piece, pointer(copy[first]), w, info, work)
      end
      return bytes
    end
    routines.syevjBatched = n <= 32 and function(work)
      return vendor.vendor_syevj_batched(letter, n, count, a, w, info, work)
    end or nil
  end
  local seconds = {}
  for name, routine in pairs(routines) do
    local workspace = lm.empty({ tonumber(routine(nil)) + 1 }, { dtype = "u8" })
    if workspace.size > 1 or name ~= "XsyevBatched" then
      seconds["cuSOLVER " .. name] = harness.wall(function() routine(pointer(workspace)) end,
        function() copy:assign(A) end)
    end
    workspace:free()
  end
  for _, array in ipairs { copy, U, Vh, values, codes } do
    array:free()
  end
  return seconds
end

return cases
