-- The metamethods of sparse matrices that are written in Lua.
local core = require "lumat.core"
local meta, methods, properties = core.sparse_meta, core.sparse_methods, core.sparse_properties
local raise = core.internal.raise

---@param matrix lumat.Sparse
---@param key any
---@return any
function meta.__index(matrix, key)
  local method = methods[key]
  if method then
    return method
  end
  local property = properties[key]
  if property then
    return (property(matrix))
  end
  if type(key) == "string" then
    raise(("a sparse matrix has no field or method '%s'"):format(key:sub(1, 40)))
  end
  raise "S[i]: a sparse matrix cannot be indexed; use slice, triplets or todense"
end

function meta.__newindex()
  raise "S[i] = v: the pattern of a sparse matrix never changes; write to the array S.values"
end

-- Lua calls a comparison's metamethod only if both operands have the very same one.
meta.__lt, meta.__le, meta.__eq = core.array_meta.__lt, core.array_meta.__le, core.array_meta.__eq
