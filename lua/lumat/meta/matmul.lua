---@meta
-- products: Matrix products, dense and sparse. The operator * is elementwise.

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

---@class lumat.Blas
local blas = {}

---A matrix as it is, transposed, or transposed and conjugated.
---@alias lumat.Trans "N"|"T"|"C"

---@class lumat.GemmOptions
---@field tf32? boolean Lets a GPU round `f32` and `c64` factors to 10 bits, for its tensor cores.

---@class lumat.ProductOptions: lumat.GemmOptions
---@field sizes? lumat.Sizes Cuts every axis of each member of a padded batch. The rest of the result is zero.
---@field out? lumat.Matrices Gets the result, and may overlap an input. It may be `f32` for half-precision factors.

---The matrix product, by NumPy's rules: batch axes broadcast, and an operand with one axis is a vector. A list gives a
---list, and two vectors give a number in host pointer mode.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:matmul(A)) --> 7 10 / 15 22
---```
---@param A lumat.Matrices|lumat.Sparse
---@param B lumat.Matrices|lumat.Sparse
---@param options? lumat.ProductOptions
---@return any
function lm.matmul(A, B, options) end

---Each matrix of `A` times each vector along the last axis of `x`. Batch axes broadcast, and a list gives a list.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:matvec(lm.array { { 1, 0 }, { 1, 1 } })) --> 1 3 / 3 7
---```
---@param A lumat.Matrices|lumat.Sparse
---@param x lumat.Matrices
---@param options? lumat.ProductOptions
---@return any
function lm.matvec(A, x, options) end

Array.matmul = lm.matmul
Array.matvec = lm.matvec

---`C = alpha op(A) op(B) + beta C`, for matrices, batches or lists. `C` is not read if `beta` is 0.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(lm.blas.gemm("T", "N", 1, A, A, -10, lm.eye(2))) --> 0 14 / 14 10
---```
---@generic T: lumat.Matrices
---@param transa lumat.Trans
---@param transb lumat.Trans
---@param alpha lumat.Coefficient
---@param A lumat.Matrices|lumat.Sparse
---@param B lumat.Matrices|lumat.Sparse
---@param beta lumat.Coefficient
---@param C T
---@param options? lumat.GemmOptions
---@return T C
function blas.gemm(transa, transb, alpha, A, B, beta, C, options) end

---`y = alpha op(A) x + beta y`, for one matrix, batches or lists. `y` is not read if `beta` is 0.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(lm.blas.gemv("N", 2, A, lm.ones(2), 0, lm.empty(2))) --> 6 14
---```
---@generic T: lumat.Matrices
---@param trans lumat.Trans
---@param alpha lumat.Coefficient
---@param A lumat.Matrices|lumat.Sparse
---@param x lumat.Matrices
---@param beta lumat.Coefficient
---@param y T
---@param options? lumat.GemmOptions
---@return T y
function blas.gemv(trans, alpha, A, x, beta, y, options) end
