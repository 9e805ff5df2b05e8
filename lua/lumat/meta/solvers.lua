---@meta
-- solvers: Iterative solvers, their preconditioners, and the lasso.

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

---@class lumat.Sparse
local Sparse = {}

---@class lumat.internal
local internal = {}

---Whether standard error is a terminal.
---@return boolean
function internal.errors_go_to_terminal() end

---`lm.incomplete_lu`, whose errors bear the preconditioner's name.
---@param A any
---@return lumat.Sparse
function internal.ilu0(A) end

---A linear map that may own its inner product, as one does whose vectors are spread over several processes.
---@class lumat.OperatorTable
---@field matvec fun(self: any, x: lumat.Array): lumat.Array The product with a vector.
---@field dot? fun(self: any, x: lumat.Array, y: lumat.Array): lumat.Array As `lm.dot(x, y, { axis = -1 })`.
---@field norm? fun(self: any, x: lumat.Array): lumat.Array The 2-norm; by default it comes from `dot`.
---@field shape? integer[] That of the whole matrix, from which the default `maxiter` comes.
---@field dtype? string The type of its elements, which is promoted with b's.

---A dense or sparse matrix, a function that multiplies a vector, or a table with `matvec`.
---@alias lumat.Operator lumat.Array|lumat.Sparse|lumat.OperatorTable|fun(x: lumat.Array): lumat.Array

---Gives an approximation of `A \ r`.
---@alias lumat.Preconditioner fun(r: lumat.Array): lumat.Array

---@class lumat.KrylovOptions
---@field rtol? number The largest `|b - A x| / |b|` that will do: 1e-8, or 1e-4 in single precision.
---@field maxiter? number The most iterations; 10 for each unknown by default.
---@field x0? lumat.Array Where to start; zeros by default.
---@field precond? lumat.Preconditioner Gives an approximation of `A \ r`.
---@field restart? integer For `gmres`, the iterations between restarts; 20 by default.
---@field history? boolean Whether the report lists the residual after each iteration.
---@field check? boolean `false` makes a failure to converge no error.
---@field progress? boolean Whether a long run shows how far it has got; by default, on a terminal.

---In device mode the fields are arrays, and there is no `reason`.
---@class lumat.KrylovReport
---@field converged any Whether the residual is at most `rtol`.
---@field iterations any How many there were.
---@field residual any The true `|b - A x| / |b|`.
---@field history? any The method's own estimate of that after each iteration.
---@field reason? string Why it did not converge.

---Solves `A x = b` by conjugate gradients, for a symmetric or Hermitian positive definite A.
---```lua
---local A = lm.sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { 4, 4 })
---local x, report = lm.cg(A, lm.ones { 4 })
---print(x, report.iterations)
---```
---@param A lumat.Operator
---@param b lumat.Array
---@param options? lumat.KrylovOptions
---@return lumat.Array x
---@return lumat.KrylovReport report
function lm.cg(A, b, options) end

---Solves `A x = b` by stabilised biconjugate gradients, for any square A.
---```lua
---print((lm.bicgstab(lm.array { { 2, 1 }, { 0, 4 } }, lm.array { 4, 8 })))
---```
---@param A lumat.Operator
---@param b lumat.Array
---@param options? lumat.KrylovOptions
---@return lumat.Array x
---@return lumat.KrylovReport report
function lm.bicgstab(A, b, options) end

---Solves `A x = b` by restarted GMRES, for any square A.
---```lua
---print((lm.gmres(function(x) return lm.cumsum(x) end, lm.array { 1, 3, 6 })))
---```
---@param A lumat.Operator
---@param b lumat.Array
---@param options? lumat.KrylovOptions
---@return lumat.Array x
---@return lumat.KrylovReport report
function lm.gmres(A, b, options) end

---Preconditioners. Each keeps its own copy of the values that it needs.
lm.precond = {}

---Divides by the diagonal of A.
---```lua
---print(lm.precond.jacobi(lm.array { { 2, 1 }, { 1, 4 } })(lm.ones { 2 }))
---```
---@param A lumat.Array|lumat.Sparse|table
---@return lumat.Preconditioner
function lm.precond.jacobi(A) end

---Multiplies by the inverses of the n by n blocks on the diagonal of A.
---```lua
---print(lm.precond.block_jacobi(2 * lm.sparse.eye(5), 2)(lm.ones { 5 }))
---```
---@param A lumat.Array|lumat.Sparse|table
---@param n integer
---@return lumat.Preconditioner
function lm.precond.block_jacobi(A, n) end

---Solves with the two triangles of `lm.incomplete_lu(A)`.
---```lua
---local A = lm.sparse.diags({ -1, 3, -2 }, { -1, 0, 1 }, { 9, 9 })
---print(select(2, lm.gmres(A, lm.ones { 9 }, { precond = lm.precond.ilu0(A) })).iterations)
---```
---@param A lumat.Array|lumat.Sparse|lumat.SplitSparse
---@return lumat.Preconditioner
function lm.precond.ilu0(A) end

---Factors a square matrix with no fill and no pivoting: ILU(0). A zero pivot is an error that names its row.
---```lua
---print(lm.incomplete_lu(lm.sparse(lm.array { { 2, 1 }, { 4, 5 } })):todense())
---```
---@param A lumat.Sparse
---@return lumat.Sparse factors CSR, on A's pattern: U, and below it L without its diagonal of ones.
function lm.incomplete_lu(A) end

---@class lumat.LassoOptions
---@field alpha number The weight of the penalty, above 0.
---@field l1_ratio? number The 1-norm's share of the penalty, from 0 to 1; 1 by default.
---@field intercept? boolean `false` fits none.
---@field tol? number The largest duality gap that will do, relative to the centred y's squared norm; 1e-4 by default.
---@field maxiter? number The most sweeps over the columns; 10000 by default.
---@field check? boolean `false` makes a failure to converge no error.
---@field progress? boolean Whether a long run shows how far it has got; by default, on a terminal.

---In device mode the fields are arrays, and there is no `reason`.
---@class lumat.LassoReport
---@field converged any Whether the gap is at most `tol`.
---@field iterations any The sweeps.
---@field gap any The relative duality gap.
---@field reason? string Why it did not converge.

---Fits a linear model with the lasso's or the elastic net's penalty, by coordinate descent.
---```lua
---local X, y = lm.array { { 1 }, { 3 }, { 5 } }, lm.array { 5, 11, 17 }
---local w, intercept = lm.lasso(X, y, { alpha = 1e-6 })
---print(w, intercept)
---```
---@param X lumat.Array A row for each observation.
---@param y lumat.Array
---@param options lumat.LassoOptions
---@return lumat.Array w
---@return any intercept A number, or a 0-d array in device mode.
---@return lumat.LassoReport report
function lm.lasso(X, y, options) end

---Raises the message unless the condition is true: at once in host mode, and at the next wait in device mode or a
---recording. Each different message is kept for good, so put no changing figures in it.
---```lua
---print(pcall(lm.assert, lm.ones {}:lt(0), "not negative"))
---```
---@param condition lumat.Array|boolean A 0-d `bool` array.
---@param message? string
function lm.assert(condition, message) end

Array.cg, Array.bicgstab, Array.gmres, Array.lasso, Array.assert = lm.cg, lm.bicgstab, lm.gmres, lm.lasso, lm.assert
Sparse.cg, Sparse.bicgstab, Sparse.gmres, Sparse.incomplete_lu = lm.cg, lm.bicgstab, lm.gmres, lm.incomplete_lu
