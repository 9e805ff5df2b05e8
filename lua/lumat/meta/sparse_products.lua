---@meta

---@class lumat.Sparse
local Sparse = {}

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
