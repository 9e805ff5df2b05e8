-- Timed and checked cases of qr, lstsq and expm on the GPU, and cuBLAS and cuSOLVER on the same data.
local harness = require "harness"
local lm = require "lumat"
local norms = require("lu_cases").norms

local vendor = harness.vendor [[
  void vendor_geqrf_batched(int letter, int m, int n, void *a, void *taus, int count);
  void vendor_gels_batched(int letter, int m, int n, void *a, void *b, int *codes, int count);
  int vendor_qr_workspace(int letter, int m, int n);
  void vendor_geqrf_orgqr(int letter, int m, int n, void *a, void *taus, void *work, int elements, int *info);
  void vendor_geqrf_ormqr_trsv(int letter, int m, int n, void *a, void *b, void *taus, void *work, int elements,
                               int *info);
]]
local pointer = harness.pointer

local cases = {}

cases.ERROR = "error: the worst |A - Q R|, |I - Q'Q|, |A'r| or |I - exp(A) exp(-A)|, relative, over m eps"
cases.LIMIT = 30
local UNCHECKED = { check = false }
-- cuSOLVER takes one member at a time, and has no chance with more.
local FEW = 10

--- Each gives its call, the elements that a member must move, and each member's errors.
---@type table<string, fun(A: lumat.Array, b: lumat.Array): function, integer, fun(): lumat.Array>
local OPERATIONS = {}

function OPERATIONS.qr(A)
  local _, m, n = unpack(A.shape)
  return function() return lm.qr(A, UNCHECKED) end, 2 * m * n + n * n, function()
    local Q, R = lm.qr(A, UNCHECKED)
    local identity = lm.eye(n, { dtype = A.dtype })
    return lm.maximum(norms(Q:matmul(R) - A) / norms(A), norms(Q.H:matmul(Q) - identity))
  end
end

function OPERATIONS.lstsq(A, b)
  local _, m, n = unpack(A.shape)
  return function() return lm.lstsq(A, b, UNCHECKED) end, m * n + m + n, function()
    local x = lm.lstsq(A, b, UNCHECKED)
    return norms(A.H:matmul(A:matmul(x) - b)) / (norms(A) * (norms(A) * norms(x) + norms(b)))
  end
end

function OPERATIONS.expm(A)
  local n = A.shape[2]
  return function() return lm.expm(A, UNCHECKED) end, 2 * n * n, function()
    local X, Y = lm.expm(A), lm.expm(-A)
    return norms(X:matmul(Y) - lm.eye(n, { dtype = A.dtype })) / (norms(X) * norms(Y))
  end
end

---@param case bench.FactorisationCase
---@param count? integer instead of the case's
---@return lumat.Array A, lumat.Array b
function cases.generate(case, count)
  local options = { dtype = case.dtype }
  return lm.random({ count or case.count, case.rows, case.cols }, options),
    lm.random({ count or case.count, case.rows, 1 }, options)
end

--- lumat's call on this data, the bytes that it must move, and a function that gives its error.
---@param case bench.FactorisationCase
---@param A lumat.Array
---@param b lumat.Array
---@return function, number, fun(): number
function cases.ours(case, A, b)
  local call, elements, errors = OPERATIONS[case.operation](A, b)
  local dtype = lm.dtype(case.dtype)
  return call, #A * elements * dtype.size, function()
    return errors():max() / (case.rows * dtype.eps)
  end
end

--- The wall times of the vendor's routines, by name. geqrfBatched forms no Q.
---@param case bench.FactorisationCase
---@param A lumat.Array
---@param b lumat.Array
---@return table<string, number>
function cases.vendors(case, A, b)
  local count, m, n, letter = case.count, case.rows, case.cols, harness.letters[case.dtype]
  local like = { dtype = case.dtype, order = "F" }
  local a, sides, taus = lm.empty(A.shape, like), lm.empty(b.shape, like), lm.empty({ count, n, 1 }, like)
  local lists = { harness.addresses(a), harness.addresses(sides), harness.addresses(taus) }
  local codes = lm.empty({ count }, { dtype = "i32" })
  local elements = count <= FEW and vendor.vendor_qr_workspace(letter, m, n) or 0
  local work = lm.empty({ elements }, like)
  local routines = {
    ["qr batched"] = { "cuBLAS geqrf, no Q", function()
      vendor.vendor_geqrf_batched(letter, m, n, pointer(lists[1]), pointer(lists[3]), count)
    end },
    ["lstsq batched"] = { "cuBLAS gelsBatched", function()
      vendor.vendor_gels_batched(letter, m, n, pointer(lists[1]), pointer(lists[2]), pointer(codes), count)
    end },
    qr = { "cuSOLVER geqrf+orgqr", function()
      for i = 1, count do
        vendor.vendor_geqrf_orgqr(letter, m, n, pointer(a[i]), pointer(taus), pointer(work), elements, pointer(codes))
      end
    end },
    lstsq = { "cuSOLVER geqrf+ormqr", function()
      for i = 1, count do
        vendor.vendor_geqrf_ormqr_trsv(letter, m, n, pointer(a[i]), pointer(sides[i]), pointer(taus), pointer(work),
          elements, pointer(codes))
      end
    end },
  }
  local seconds = {}
  local function time(routine)
    if routine then
      seconds[routine[1]] = harness.wall(routine[2], function()
        a:assign(A)
        sides:assign(b)
      end)
    end
  end
  time(count <= FEW and routines[case.operation])
  time((count > 1 or m <= 64) and routines[case.operation .. " batched"])
  return seconds
end

---@param case bench.FactorisationCase
---@return string
function cases.label(case)
  return ("%s %s %dx%d, %d"):format(case.operation, case.dtype, case.rows, case.cols, case.count)
end

return cases
