---@meta
-- solving: Dense systems by LU and Cholesky, for a matrix, a batch or a list.

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

---A matrix, a batch of matrices, or a list of separate ones, whose sizes may differ.
---@alias lumat.Matrices lumat.Array|lumat.Array[]

---@class lumat.FailureOptions
---@field check? boolean Whether a failed member is an error; true unless `info` is given. Otherwise nothing waits.
---@field info? lumat.Array An `i32` array of the batch's shape. Gets 0, the step of a zero pivot, or -1 if not finite.

---How many leading rows and columns count in each member of a padded batch: integers, in the batch's shape.
---@alias lumat.Sizes lumat.Array|table|integer

---@class lumat.SizesOptions: lumat.FailureOptions
---@field sizes? lumat.Sizes Uses only the top left corner of each member. The rest of a result is zero.

---@class lumat.PivotOptions: lumat.SizesOptions
---@field pivot? boolean False turns partial pivoting off, which is safe for diagonally dominant matrices.

---@class lumat.LuOptions: lumat.PivotOptions
---@field out? lumat.Matrices Receives the result. It may overlap an input.

---@class lumat.DetOptions: lumat.SizesOptions
---@field out? lumat.Array Receives the determinants.

---@class lumat.SolveOptions: lumat.LuOptions
---@field trans? lumat.Trans Solves with A, its transpose or its conjugate transpose.
---@field assume? "general"|"spd" With "spd", A is positive definite, and only its lower triangle is read.

---@class lumat.FactorsSolveOptions: lumat.FailureOptions
---@field trans? lumat.Trans Solves with A, its transpose or its conjugate transpose.
---@field out? lumat.Matrices Receives the solutions. It may be B.

---P A = L U for each member.
---```lua
---local F = lm.lu(lm.array { { 1, 4 }, { 2, 0 } })
---print(F.lu, F.pivots, F.info) --> 2 0 / 0.5 4   2 2   0
---```
---@class lumat.Factors
---@field lu lumat.Matrices U, and below the diagonal L, whose own diagonal is ones.
---@field pivots? lumat.Matrices Row k was swapped with row `pivots[k]`, in turn; nil with no pivoting.
---@field info lumat.Array Each member's code.
---@field sizes? lumat.Array A copy of the option `sizes`, if it was given.
local Factors = {}

---Solves with the factors. A member that failed to factor fails again.
---```lua
---local F = lm.lu(lm.array { { 1, 4 }, { 2, 0 } })
---print(F:solve(lm.array { 3, 4 }, { trans = "T" })) --> 1 1
---```
---@param B lumat.Matrices
---@param options? lumat.FactorsSolveOptions
---@return lumat.Array|lumat.Array[] X
function Factors:solve(B, options) end

---Solves A X = B for each member. B holds vectors if it has one axis, or one fewer than A, and otherwise matrices.
---```lua
---print(lm.solve(lm.array { { 1, 4 }, { 2, 0 } }, lm.array { 9, 2 })) --> 1 2
---local x = lm.solve(lm.random { 1000, 2, 2 }, lm.random { 1000, 2 }) -- a batch, in one call
---print(unpack(x.shape)) --> 1000  2
---```
---@param A lumat.Array
---@param B lumat.Array
---@param options? lumat.SolveOptions
---@return lumat.Array X
---@overload fun(A: lumat.Array[], B: lumat.Matrices, options?: lumat.SolveOptions): lumat.Array[]
---@overload fun(A: lumat.Array, B: lumat.Array[], options?: lumat.SolveOptions): lumat.Array[]
function lm.solve(A, B, options) end

---Factors each member, to solve with it many times.
---```lua
---local F = lm.lu(lm.array { { 1, 4 }, { 2, 0 } })
---print(F:solve(lm.array { 9, 2 })) --> 1 2
---```
---@param A lumat.Matrices
---@param options? lumat.LuOptions
---@return lumat.Factors
function lm.lu(A, options) end

---The inverse of each member.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:inv()) --> -2 1 / 1.5 -0.5
---```
---@param A lumat.Array
---@param options? lumat.LuOptions
---@return lumat.Array
---@overload fun(A: lumat.Array[], options?: lumat.LuOptions): lumat.Array[]
function lm.inv(A, options) end

---The determinant of each member, which is 0 if it is singular. That of one matrix follows the pointer mode.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:det()) --> -2
---```
---@param A lumat.Matrices
---@param options? lumat.DetOptions
---@return any det An array, a number, or a list of either.
function lm.det(A, options) end

---The sign of each determinant and the logarithm of its size; 0 and minus infinity for a singular member.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---local sign, logabs = A:slogdet()
---print(sign, math.exp(logabs)) --> -1  2
---```
---@param A lumat.Matrices
---@param options? lumat.SizesOptions
---@return any sign
---@return any logabs
function lm.slogdet(A, options) end

Array.solve = lm.solve
Array.lu = lm.lu
Array.inv = lm.inv
Array.det = lm.det
Array.slogdet = lm.slogdet

---LAPACK's routines, in place.
---@class lumat.lapack
lm.lapack = {}

---Overwrites each member with its LU factors. A failed member is an error only with `check = true`.
---```lua
---local A = lm.array { { 1, 4 }, { 2, 0 } }
---local pivots, info = lm.lapack.getrf(A)
---print(A, pivots, info) --> 2 0 / 0.5 4   2 2   0
---```
---@param A lumat.Matrices
---@param options? lumat.PivotOptions
---@return lumat.Matrices? pivots
---@return lumat.Array info
function lm.lapack.getrf(A, options) end

---Overwrites B with the solutions, given what `getrf` left in A and returned.
---```lua
---local A = lm.array { { 1, 4 }, { 2, 0 } }
---local pivots = lm.lapack.getrf(A)
---print(lm.lapack.getrs("N", A, pivots, lm.array { 9, 2 })) --> 1 2
---```
---@generic T: lumat.Matrices
---@param trans lumat.Trans
---@param A lumat.Matrices
---@param pivots? lumat.Matrices
---@param B T
---@param options? lumat.SizesOptions
---@return T B
function lm.lapack.getrs(trans, A, pivots, B, options) end

---Overwrites the factors that `getrf` left in A with the inverses.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---local pivots = lm.lapack.getrf(A)
---print(lm.lapack.getri(A, pivots)) --> -2 1 / 1.5 -0.5
---```
---@generic T: lumat.Matrices
---@param A T
---@param pivots? lumat.Matrices
---@param options? lumat.SizesOptions
---@return T A
---@overload fun(A: lumat.Matrices, options: table): lumat.Matrices
function lm.lapack.getri(A, pivots, options) end
