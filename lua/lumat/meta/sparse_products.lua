---@meta

---@class lumat
local lm = {}

---@class lumat.Sparse
local Sparse = {}

---@class lumat.TriangularOptions
---@field lower? boolean Reads the lower triangle of `A`, and not the upper one.
---@field trans? lumat.ProductTrans Solves with that triangle as it is (the default), transposed, or conjugated too.
---@field unit? boolean Takes the diagonal as ones, whatever is stored there.

---Solves `op(A) X = B` with one triangle of a sparse matrix. A zero or missing diagonal entry is an error.
---@param A lumat.Sparse
---@param B lumat.Array A vector `(n)`, or matrices `(..., n, k)`.
---@param options? lumat.TriangularOptions
---@return lumat.Array
function lm.solve_triangular(A, B, options) end

---As `lm.solve_triangular`.
---@param B lumat.Array
---@param options? lumat.TriangularOptions
---@return lumat.Array
function Sparse:solve_triangular(B, options) end

---The matrix product: sparse if `B` is, and else dense.
---@param B lumat.Array|lumat.Sparse
---@param options? lumat.ProductOptions
---@return any
function Sparse:matmul(B, options) end

---This matrix times each vector along the last axis of `x`.
---@param x lumat.Array
---@param options? lumat.ProductOptions
---@return lumat.Array
function Sparse:matvec(x, options) end
