---@meta
-- factorisations:

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

---@class lumat.ValuesOptions: lumat.FailureOptions
---@field out? lumat.Matrices Receives the values.

---@class lumat.PinvOptions: lumat.FailureOptions
---@field rcond? number Values up to this times the largest count as zero: 1e-15, or max(m, n) eps in single precision.
---@field out? lumat.Matrices Receives the result. It may overlap A.

---The eigenvalues, ascending, and orthonormal eigenvectors, as columns, of each symmetric or Hermitian member.
---Only the lower triangle is read.
---```lua
---local w, V = lm.eigh(lm.array { { 2, 1 }, { 1, 2 } })
---print(w, V)
---```
---@param A lumat.Array
---@param options? lumat.FailureOptions
---@return lumat.Array w
---@return lumat.Array V
---@overload fun(A: lumat.Array[], options?: lumat.FailureOptions): lumat.Array[], lumat.Array[]
function lm.eigh(A, options) end

---The eigenvalues alone, ascending, of each symmetric or Hermitian member. Only the lower triangle is read.
---```lua
---print(lm.eigvalsh(lm.array { { 2, 1 }, { 1, 2 } }))
---```
---@param A lumat.Array
---@param options? lumat.ValuesOptions
---@return lumat.Array w
---@overload fun(A: lumat.Array[], options?: lumat.ValuesOptions): lumat.Array[]
function lm.eigvalsh(A, options) end

---The reduced singular value decomposition A = U diag(s) Vh of each member. The values descend, and the columns of U
---and the rows of Vh are orthonormal at any rank.
---```lua
---local U, s, Vh = lm.svd(lm.array { { 3, 0 }, { 4, 5 }, { 0, 0 } })
---print(s, lm.matmul(U * s, Vh))
---```
---@param A lumat.Array
---@param options? lumat.FailureOptions
---@return lumat.Array U
---@return lumat.Array s
---@return lumat.Array Vh
---@overload fun(A: lumat.Array[], options?: lumat.FailureOptions): lumat.Array[], lumat.Array[], lumat.Array[]
function lm.svd(A, options) end

---The singular values alone, descending, of each member.
---```lua
---print(lm.svdvals(lm.array { { 3, 0 }, { 4, 5 }, { 0, 0 } }))
---```
---@param A lumat.Array
---@param options? lumat.ValuesOptions
---@return lumat.Array s
---@overload fun(A: lumat.Array[], options?: lumat.ValuesOptions): lumat.Array[]
function lm.svdvals(A, options) end

---The Moore-Penrose pseudo-inverse of each member, from its singular values.
---```lua
---print(lm.pinv(lm.array { { 1, 2 }, { 2, 4 } }))
---```
---@param A lumat.Array
---@param options? lumat.PinvOptions
---@return lumat.Array X
---@overload fun(A: lumat.Array[], options?: lumat.PinvOptions): lumat.Array[]
function lm.pinv(A, options) end

Array.eigh = lm.eigh
Array.eigvalsh = lm.eigvalsh
Array.svd = lm.svd
Array.svdvals = lm.svdvals
Array.pinv = lm.pinv
