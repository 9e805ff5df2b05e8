-- lm.precond. Each gives a function from r to an approximation of A \ r, which holds its own copy of the values.
local lm = require("lumat.core").lm
local incomplete_lu = require("lumat.core").internal.ilu0 -- lm.incomplete_lu, with our name in its errors
local arguments = require "lumat.arguments"
local iteration = require "lumat.iteration"

local precond = {}

---@param name string
---@param A any a matrix, or an operator with the method that the preconditioner needs
---@param method? string
---@param more any what follows the operands
local function check_matrix(name, A, method, more)
  if more ~= nil then
    arguments.refuse(name, "has no options, but was also given %s", arguments.describe(more))
  end
  local is_matrix = arguments.is_dense_or_sparse(A) and A.ndim == 2 and A.shape[1] == A.shape[2]
  if not is_matrix and not (type(A) == "table" and A[method]) then
    arguments.refuse(name, "A must be a square matrix, not %s", arguments.describe(A))
  end
end

---@generic T
---@param A T
---@return T
local function floating(A)
  local matrix = A --[[@as lumat.Array]]
  local dtype = iteration.working_dtype(matrix.device, { matrix.dtype })
  return matrix.dtype == dtype and matrix or matrix:astype(dtype)
end

---Fails if any element of the mask is set. Only host mode can say which.
---@param name string
---@param bad lumat.Array
---@param format string with a %s for "row 3" or "a row"
---@param noun string
local function refuse_any(name, bad, format, noun)
  if lm.pointer_mode() == "device" then
    lm.assert(lm.lnot(bad:any()), name .. ": " .. format:format("a " .. noun))
  elseif bad:any() then
    arguments.refuse(name, format, ("%s %d"):format(noun, bad:argmax()))
  end
end

---@param name string
---@param least integer the length of the vectors that it fits
---@param most integer
---@param device string
---@param apply fun(r: lumat.Array): lumat.Array
---@return lumat.Preconditioner
local function for_vectors(name, least, most, device, apply)
  return function(r)
    if not arguments.is_array(r) or r.ndim ~= 1 or #r < least or #r > most or r.device ~= device then
      arguments.refuse(name, "it was made for vectors of shape (%d) on %s, not for %s", most, device,
        arguments.describe(r))
    end
    return apply(r)
  end
end

---@param A lumat.Array|lumat.Sparse
---@return lumat.Preconditioner
function precond.jacobi(A, ...)
  local name = "precond.jacobi"
  check_matrix(name, A, "diagonal", (...))
  local diagonal = floating(A:diagonal())
  local inverse = 1 / diagonal
  refuse_any(name, lm.lnot(diagonal:isfinite()), "the diagonal of A holds NaN or infinity in %s", "row")
  refuse_any(name, lm.lnot(inverse:isfinite()), "the diagonal of A is zero in %s; try block_jacobi", "row")
  return for_vectors(name, #inverse, #inverse, inverse.device, function(r) return inverse * r end)
end

---@param A lumat.Array|lumat.Sparse
---@param n integer
---@return lumat.Preconditioner
function precond.block_jacobi(A, n, ...)
  local name = "precond.block_jacobi"
  check_matrix(name, A, "diagonal_blocks", (...))
  arguments.expect(name, "n", n, arguments.rules.size)
  local matrix = lm.is_array(A) and lm.sparse(A) or A --[[@as lumat.Sparse]]
  n = math.min(n, math.max(1, matrix.shape[1]))
  local blocks = floating(matrix:diagonal_blocks(n))
  local info = lm.empty({ #blocks }, { dtype = "i32", device = blocks.device })
  local inverses = lm.inv(blocks, { info = info })
  refuse_any(name, info:lt(0), "%s on the diagonal of A holds NaN or infinity", "block")
  refuse_any(name, info:gt(0), "%s on the diagonal of A is singular; try another n", "block")
  local padded = #blocks * n
  local rows = type(A) ~= "table" and A.shape[1] or nil -- an operator's shape counts other processes' rows too
  return for_vectors(name, rows or padded - n + 1, rows or padded, blocks.device, function(r)
    local whole = #r == padded and r
      or lm.concat { r, lm.zeros({ padded - #r }, { dtype = r.dtype, device = r.device }) }
    local z = lm.matvec(inverses, whole:reshape { #inverses, n }):reshape { padded }
    return #r == padded and z or z:slice { 1, #r }
  end)
end

---@param A lumat.Array|lumat.Sparse
---@return lumat.Preconditioner
function precond.ilu0(A, ...)
  local name = "precond.ilu0"
  A = type(A) == "table" and rawget(A, "block") or A
  check_matrix(name, A, nil, (...))
  local factors = incomplete_lu(lm.is_array(A) and lm.sparse(A) or A)
  return for_vectors(name, A.shape[1], A.shape[1], A.device, function(r)
    return factors:solve_triangular(factors:solve_triangular(r, { lower = true, unit = true }))
  end)
end

return precond
