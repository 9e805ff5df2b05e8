---@meta
-- products:

---@class lumat.Sparse
local Sparse = {}

---As `lm.solve_triangular`.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:solve_triangular(lm.array { 3, 7 }, { lower = true })) --> 1 2
---```
---@param B lumat.Array
---@param options? lumat.TriangularOptions
---@return lumat.Array
function Sparse:solve_triangular(B, options) end

---The matrix product: sparse if `B` is, and else dense.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:matmul(S):todense()) --> 9 0 / -7 16
---```
---@param B lumat.Array|lumat.Sparse
---@param options? lumat.ProductOptions
---@return any
function Sparse:matmul(B, options) end

---This matrix times each vector along the last axis of `x`.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:matvec(lm.array { 1, 2 })) --> 3 7
---```
---@param x lumat.Array
---@param options? lumat.ProductOptions
---@return lumat.Array
function Sparse:matvec(x, options) end
