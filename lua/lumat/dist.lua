-- The collectives of lm.dist, and its files.
local core = require "lumat.core"
local collective = require "lumat.collective"
local arguments = require "lumat.arguments"
local lm, steps = core.lm, core.internal.dist
local describe, refuse, check_end = arguments.describe, arguments.refuse, collective.check_end

local DTYPES = { "bool", "i8", "u8", "i32", "u32", "i64", "f16", "bf16", "f32", "f64", "c64", "c128" }
local MOST_AXES = 8

---@param name string
---@param A any
---@param split? boolean whether it needs a first axis
local function check_array(name, A, split)
  if not lm.is_array(A) then
    refuse(name, "A must be an array, not %s", describe(A))
  elseif core.internal.is_freed(A) then
    refuse(name, "A has been freed")
  elseif split and A.ndim == 0 then
    refuse(name, "A is 0-d, but needs a first axis")
  end
end

---@param name string
---@param root any
---@return integer
local function check_root(name, root, ...)
  check_end(name, 2, ...)
  if root ~= nil and not (arguments.rules.count[2](root) and root < lm.dist.size()) then
    refuse(name, "root must be a rank from 0 to %d, not %s", lm.dist.size() - 1, describe(root))
  end
  return root and math.abs(root) or 0
end

---@param dtype string
---@param shape (integer|string)[]
---@return string
local function signature(dtype, shape)
  return ("%s (%s)"):format(dtype, table.concat(shape, ", "))
end

---"f64 (n, 3, 3)".
---@param A lumat.Array
---@return string
local function row_signature(A)
  return signature(A.dtype, { "n", unpack(A.shape, 2) })
end

---@param A lumat.Array
---@param rows integer
---@return lumat.Array
local function with_rows(A, rows)
  return lm.empty({ rows, unpack(A.shape, 2) }, { dtype = A.dtype, device = A.device })
end

---@param A lumat.Array
---@return integer[] header its type, whether it is on a card, its number of axes, and its shape
local function header_of(A)
  local header = { 0, A.device == "cpu" and 0 or 1, A.ndim, unpack(A.shape) }
  for code, dtype in ipairs(DTYPES) do
    header[1] = dtype == A.dtype and code or header[1]
  end
  return header
end

---Tells all ranks what the root's array is. Another rank that gives an array expects one like it.
---@param name string
---@param what string
---@param A? lumat.Array
---@param root integer
---@return integer[] shape
---@return {dtype: string, device: string} like
local function announce(name, what, A, root)
  local header = lm.zeros({ 3 + MOST_AXES }, { dtype = "i64", device = "cpu" })
  if A and lm.dist.rank() == root then
    header:slice { 1, 3 + A.ndim }:assign(lm.array(header_of(A), { dtype = "i64", device = "cpu" }))
  end
  steps.bcast(name, what .. ", its header", header, root)
  local fields = header:totable()
  local dtype, shape = DTYPES[fields[1]], { unpack(fields, 4, 3 + fields[3]) }
  if A and signature(A.dtype, A.shape) ~= signature(dtype, shape) then
    refuse(name, "A is %s on rank %d, but %s on the root; other ranks may give nil",
      signature(A.dtype, A.shape), lm.dist.rank(), signature(dtype, shape))
  end
  local device = A and A.device or fields[2] == 0 and "cpu" or lm.device() == "cpu" and "cuda" or lm.device()
  return shape, { dtype = dtype, device = device }
end

local dist = {}

function dist.barrier(...)
  check_end("dist.barrier", 0, ...)
  if not lm.is_recording() then
    lm.sync()
  end
  steps.agree("dist.barrier", "barrier")
end

---@param A lumat.Array|lumat.Scalar
---@param op? string
---@return lumat.Array|lumat.Scalar
function dist.allreduce(A, op, ...)
  local name = "dist.allreduce"
  check_end(name, 2, ...)
  op = op == nil and "sum" or op
  if type(A) == "number" or type(A) == "boolean" or getmetatable(A) == "lumat.complex" then
    return steps.allreduce(name, "allreduce", lm.array(A, { device = "cpu" }), op):item()
  end
  return steps.allreduce(name, "allreduce", A, op)
end

---@param A? lumat.Array
---@param root? integer
---@return lumat.Array
function dist.bcast(A, root, ...)
  local name = "dist.bcast"
  root = check_root(name, root, ...)
  if A ~= nil or lm.dist.rank() == root then
    check_array(name, A)
  end
  local what = "bcast from rank " .. root
  local result = lm.empty(announce(name, what, A, root))
  if A and lm.dist.rank() == root then
    result:assign(A)
  end
  steps.bcast(name, what, result, root)
  return result
end

---@param A? lumat.Array
---@param root? integer
---@return lumat.Array
function dist.scatter(A, root, ...)
  local name = "dist.scatter"
  root = check_root(name, root, ...)
  local is_root = lm.dist.rank() == root
  if A ~= nil or is_root then
    check_array(name, A, true)
  end
  local what = "scatter from rank " .. root
  local shape, like = announce(name, what, A, root)
  local sends = {}
  for rank = 0, is_root and lm.dist.size() - 1 or -1 do
    local first, last = lm.dist.share(shape[1], rank)
    sends[rank + 1] = { rank, first - 1, last - first + 1 }
  end
  local first, last = lm.dist.share(shape[1])
  local share = lm.empty({ last - first + 1, unpack(shape, 2) }, like)
  steps.exchange(name, what, is_root and A or with_rows(share, 0), sends, share, { { root, 0, #share } })
  return share
end

---@param A lumat.Array
---@param root? integer
---@return lumat.Array?
function dist.gather(A, root, ...)
  local name = "dist.gather"
  root = check_root(name, root, ...)
  check_array(name, A, true)
  local what, is_root = "gather to rank " .. root, lm.dist.rank() == root
  local shares, total = collective.census(name, what .. " of " .. row_signature(A), #A)
  local whole = with_rows(A, is_root and total or 0)
  steps.exchange(name, what, A, { { root, 0, #A } }, whole, is_root and shares or {})
  return is_root and whole or nil
end

dist.load = steps.load

---@param path string
---@param A lumat.Array
function dist.save(path, A, ...)
  local name = "dist.save"
  check_end(name, 2, ...)
  if type(path) ~= "string" or path:find "%z" then
    refuse(name, "path must be a string with no zero byte, not %s", describe(path))
  end
  check_array(name, A, true)
  local shares, total = collective.census(name, ("save of %s to %s"):format(row_signature(A), path), #A)
  steps.save(name, path, A, shares[lm.dist.rank() + 1][2], total)
end

for name, fn in pairs(dist) do
  dist[name] = collective.guarded(fn)
end
return dist
