---@meta
-- factorisations: QR, least squares, eigenvalues, singular values and the matrix exponential.

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

---@class lumat.LstsqOptions: lumat.FailureOptions
---@field rcond? number Solves at any rank: singular values up to this times the largest count as zero.
---@field out? lumat.Matrices Receives the solutions. It may overlap an input.

---@class lumat.ExpmOptions: lumat.FailureOptions
---@field out? lumat.Matrices Receives the exponentials. It may be A.

---The reduced factorisation A = Q R of each member. Q has orthonormal columns at any rank, and R is upper triangular.
---```lua
---local Q, R = lm.qr(lm.array { { 3, 1 }, { 4, 2 }, { 0, 2 } })
---print(R, lm.matmul(Q, R))
---```
---@param A lumat.Array
---@param options? lumat.FailureOptions
---@return lumat.Array Q
---@return lumat.Array R
---@overload fun(A: lumat.Array[], options?: lumat.FailureOptions): lumat.Array[], lumat.Array[]
function lm.qr(A, options) end

---The X that minimises |A X - B| for each member, and the shortest such if A is wide. B holds vectors or matrices, as
---in `solve`. A rank-deficient member fails unless `rcond` is given.
---```lua
---local A = lm.array { { 1, 1 }, { 1, 2 }, { 1, 3 }, { 1, 4 } }
---print(lm.lstsq(A, lm.array { 6, 5, 7, 10 }))
---```
---@param A lumat.Array
---@param B lumat.Array
---@param options? lumat.LstsqOptions
---@return lumat.Array X
---@overload fun(A: lumat.Matrices, B: lumat.Matrices, options?: lumat.LstsqOptions): lumat.Array[]
function lm.lstsq(A, B, options) end

---The matrix exponential of each square member.
---```lua
---print(lm.expm(lm.array { { 0, -1 }, { 1, 0 } } * math.pi / 2))
---```
---@param A lumat.Array
---@param options? lumat.ExpmOptions
---@return lumat.Array
---@overload fun(A: lumat.Array[], options?: lumat.ExpmOptions): lumat.Array[]
function lm.expm(A, options) end

Array.qr = lm.qr
Array.lstsq = lm.lstsq
Array.expm = lm.expm
