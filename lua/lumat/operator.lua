-- Gives a matrix, a function and a table of methods the one form that the Krylov methods use.
local lm = require("lumat.core").lm
local arguments = require "lumat.arguments"
local iteration = require "lumat.iteration"
local refuse, describe = arguments.refuse, arguments.describe
local is_array, is_matrix = arguments.is_array, arguments.is_dense_or_sparse

---@class lumat.Algebra
---@field dtype string
---@field size integer the number of unknowns, in all processes together
---@field apply fun(x: lumat.Array): lumat.Array
---@field precondition fun(r: lumat.Array): lumat.Array gives r itself if there is no preconditioner
---@field dot fun(x: lumat.Array, y: lumat.Array): lumat.Array of a vector, or each row of a matrix, with y
---@field norm fun(x: lumat.Array): lumat.Array

---@param name string
---@param A any
---@param b any
---@param x0? lumat.Array
local function check_operands(name, A, b, x0)
  if not is_matrix(A) and type(A) ~= "function" and not (type(A) == "table" and A.matvec) then
    refuse(name, "A must be a matrix, a function or a table with the method matvec, not %s", describe(A))
  elseif not is_array(b) or b.ndim ~= 1 then
    refuse(name, "b must be a vector, not %s", describe(b))
  elseif is_matrix(A) and (A.ndim ~= 2 or A.shape[1] ~= A.shape[2]) then
    refuse(name, "A must be a square matrix, not %s", describe(A))
  elseif is_matrix(A) and A.shape[1] ~= #b then
    refuse(name, "b has shape (%d), but A (%d, %d) needs (%d)", #b, A.shape[1], A.shape[2], A.shape[1])
  elseif x0 and (x0.ndim ~= 1 or #x0 ~= #b) then
    refuse(name, "x0 must have b's shape (%d), not be %s", #b, describe(x0))
  elseif is_matrix(A) and A.device ~= b.device then
    refuse(name, "b is on %s, but A is on %s", b.device, A.device)
  elseif x0 and x0.device ~= b.device then
    refuse(name, "x0 is on %s, but b is on %s", x0.device, b.device)
  end
end

---Wraps a user's function from vectors to vectors.
---@param name string
---@param what string
---@param fn fun(x: lumat.Array): any
---@return fun(x: lumat.Array): lumat.Array
local function checked(name, what, fn)
  return function(x)
    local y = fn(x)
    if not is_array(y) or y.ndim ~= 1 or #y ~= #x or y.device ~= x.device then
      refuse(name, "%s must return a vector of shape (%d) on %s, not %s", what, #x, x.device, describe(y))
    elseif y.dtype:match "^c" and not x.dtype:match "^c" then
      refuse(name, "%s returned complex numbers, so b must be complex too; convert it with :astype", what)
    end
    return y.dtype == x.dtype and y or y:astype(x.dtype)
  end
end

---Converts once what a product would convert each time. A recording can make no new pattern.
---@param A any
---@param dtype string
---@return fun(x: lumat.Array): any
local function product(A, dtype)
  if type(A) == "function" then
    return A
  elseif is_matrix(A) then
    A = A.dtype == dtype and A or A:astype(dtype)
    A = lm.is_sparse(A) and A.format == "csc" and not lm.is_recording() and A:tocsr() or A
  end
  return function(x) return A:matvec(x) end
end

---@param A any
---@return fun(x: lumat.Array, y: lumat.Array): lumat.Array dot
---@return fun(x: lumat.Array): lumat.Array norm
local function inner_products(A)
  if type(A) ~= "table" or not A.dot then
    return iteration.plain_dot, lm.norm
  end
  return function(x, y) return A:dot(x, y) end,
    function(x) return A.norm and A:norm(x) or lm.sqrt(lm.real(A:dot(x, x))) end
end

---@param name string the public function
---@param A lumat.Operator
---@param b lumat.Array
---@param options lumat.KrylovOptions
---@return lumat.Algebra
return function(name, A, b, options)
  check_operands(name, A, b, options.x0)
  local known = type(A) ~= "function" and A or {} ---@type any
  local dtype = iteration.working_dtype(b.device, { b.dtype, known.dtype or b.dtype })
  if options.x0 and options.x0.dtype:match "^c" then
    dtype = iteration.working_dtype(b.device, { dtype, "c64" })
  end
  local dot, norm = inner_products(A)
  return {
    dtype = dtype,
    size = known.shape and known.shape[1] or #b,
    apply = checked(name, "A", product(A, dtype)),
    precondition = options.precond and checked(name, "precond", options.precond) or function(r) return r end,
    dot = dot,
    norm = norm,
  }
end
