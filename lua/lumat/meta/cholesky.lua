---@meta
-- solving:

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

---@class lumat.lapack
lm.lapack = {}

---@class lumat.CholeskyOptions: lumat.SizesOptions
---@field out? lumat.Matrices Receives the result. It may overlap an input.

---@class lumat.TriangularOptions: lumat.CholeskyOptions
---@field lower? boolean Reads the lower triangle of `A`, and not the upper one.
---@field trans? lumat.Trans Solves with that triangle as it is (the default), transposed, or conjugated too.
---@field unit? boolean Takes the diagonal as ones, whatever is stored there.

---The lower triangular L with A = L L^H, for each positive definite member. Only A's lower triangle is read.
---```lua
---print(lm.cholesky(lm.array { { 4, 2 }, { 2, 10 } }))
---```
---@param A lumat.Array
---@param options? lumat.CholeskyOptions
---@return lumat.Array L
---@overload fun(A: lumat.Array[], options?: lumat.CholeskyOptions): lumat.Array[]
function lm.cholesky(A, options) end

---Solves L L^H X = B for each member, given what `cholesky` returned. B is as in `solve`.
---```lua
---local L = lm.cholesky(lm.array { { 4, 2 }, { 2, 10 } })
---print(lm.cholesky_solve(L, lm.array { 6, 12 }))
---```
---@param L lumat.Array
---@param B lumat.Array
---@param options? lumat.CholeskyOptions
---@return lumat.Array X
---@overload fun(L: lumat.Array[], B: lumat.Matrices, options?: lumat.CholeskyOptions): lumat.Array[]
---@overload fun(L: lumat.Array, B: lumat.Array[], options?: lumat.CholeskyOptions): lumat.Array[]
function lm.cholesky_solve(L, B, options) end

---Solves `op(A) X = B` with one triangle of each member, the upper one by default. B is as in `solve`. A member with a
---zero on its diagonal has failed. A sparse matrix takes only `lower`, `trans` and `unit`.
---```lua
---print(lm.solve_triangular(lm.array { { 2, 0 }, { 1, 4 } }, lm.array { 2, 5 }, { lower = true }))
---```
---@param A lumat.Array|lumat.Sparse
---@param B lumat.Array
---@param options? lumat.TriangularOptions
---@return lumat.Array X
---@overload fun(A: lumat.Array[], B: lumat.Matrices, options?: lumat.TriangularOptions): lumat.Array[]
---@overload fun(A: lumat.Array, B: lumat.Array[], options?: lumat.TriangularOptions): lumat.Array[]
function lm.solve_triangular(A, B, options) end

Array.cholesky = lm.cholesky
Array.cholesky_solve = lm.cholesky_solve
Array.solve_triangular = lm.solve_triangular

---Overwrites one triangle of each member with its Cholesky factor, and leaves the other. `uplo` may be left out, and
---is then "L". A failed member's triangle becomes NaN, and is an error only with `check = true`.
---```lua
---local A = lm.array { { 4, 2 }, { 2, 10 } }
---print(lm.lapack.potrf("L", A), A)
---```
---@param uplo "L"|"U"
---@param A lumat.Matrices
---@param options? lumat.SizesOptions
---@return lumat.Array info
---@overload fun(A: lumat.Matrices, options?: lumat.SizesOptions): lumat.Array
function lm.lapack.potrf(uplo, A, options) end

---Overwrites B with the solutions, given what `potrf` left in A. `uplo` may be left out, and is then "L".
---```lua
---local A, b = lm.array { { 4, 2 }, { 2, 10 } }, lm.array { 6, 12 }
---lm.lapack.potrf("U", A)
---print(lm.lapack.potrs("U", A, b))
---```
---@generic T: lumat.Matrices
---@param uplo "L"|"U"
---@param A lumat.Matrices
---@param B T
---@param options? lumat.SizesOptions
---@return T B
---@overload fun(A: lumat.Matrices, B: lumat.Matrices, options?: lumat.SizesOptions): lumat.Matrices
function lm.lapack.potrs(uplo, A, B, options) end
