---@meta
-- sparse: Making CSR and CSC matrices and taking them apart. Elementwise functions and products take them too.

---@class lumat
---@field sparse lumat.SparseModule Makes sparse matrices. Called itself, it drops the zeros of a dense one.
local lm = {}

---@alias lumat.SparseFormat "csr"|"csc"
---@alias lumat.SparseInput lumat.Array|table

---A CSR or CSC matrix whose entries are sorted and distinct. Its pattern never changes.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S.shape[1], S.ndim, S.dtype, S.format, S.T.format, S.nnz) --> 2  2  f64  csr  csc  3
---print(S.values, S.device)
---```
---@class lumat.Sparse
---@field shape integer[] The rows and the columns.
---@field ndim integer Always 2.
---@field dtype string The type of the values.
---@field device string Where it lies.
---@field format lumat.SparseFormat Whether the entries lie by rows or by columns.
---@field nnz integer The count of stored entries. It waits once if only the device knows it.
---@field values lumat.Array A writable view of the stored values. It needs the count.
---@field T lumat.Sparse The transpose, in the other format, which shares the pattern and the values.
local Sparse = {}

---@class lumat.SparseFormatOptions
---@field format? lumat.SparseFormat The result's format.

---@class lumat.SparseOptions: lumat.SparseFormatOptions
---@field dtype? lumat.DType The type of the values.
---@field device? string Where the matrix goes; by default, where the arrays among the operands are.

---@class lumat.SparseIndexOptions: lumat.SparseOptions
---@field base? integer The first index, 0 or by default 1.

---@class lumat.SparseEyeOptions: lumat.SparseOptions
---@field k? integer The diagonal, above the main one if positive.

---@class lumat.SparseRandomOptions: lumat.SparseOptions
---@field seed? integer Gives the same matrix on every device.

---```lua
---print(lm.sparse({ { 3, 0 }, { -1, 4 } }, { format = "csc" }).nnz) --> 3
---```
---@class lumat.SparseModule
---@overload fun(A: lumat.SparseInput|lumat.Sparse, options?: lumat.SparseOptions): lumat.Sparse
local sparse = {}

---Whether the value is a sparse matrix.
---```lua
---print(lm.is_sparse(lm.sparse.eye(2)), lm.is_sparse(lm.eye(2))) --> true  false
---```
---@param value any
---@return boolean
function lm.is_sparse(value) end

---A matrix from triplets in any order. Duplicates are summed in their input order, and zeros are kept.
---```lua
---local S = lm.sparse.coo({ 1, 2, 2 }, { 2, 1, 1 }, { 5, 1, 2 }, { 2, 2 })
---print(S:todense()) --> 0 5 / 3 0
---```
---@param rows lumat.SparseInput
---@param cols lumat.SparseInput
---@param values lumat.SparseInput
---@param shape integer[]
---@param options? lumat.SparseIndexOptions
---@return lumat.Sparse
function sparse.coo(rows, cols, values, shape, options) end

---A matrix whose row i has the entries from `ptr[i]` to before `ptr[i + 1]`, in any order.
---```lua
---local S = lm.sparse.csr({ 0, 1, 3 }, { 1, 0, 1 }, { 5, 6, 7 }, { 2, 2 }, { base = 0 })
---print(S:todense()) --> 0 5 / 6 7
---```
---@param ptr lumat.SparseInput
---@param cols lumat.SparseInput
---@param values lumat.SparseInput
---@param shape integer[]
---@param options? lumat.SparseIndexOptions
---@return lumat.Sparse
function sparse.csr(ptr, cols, values, shape, options) end

---A matrix whose column j has the entries from `ptr[j]` to before `ptr[j + 1]`, in any order.
---```lua
---print(lm.sparse.csc({ 1, 2, 4 }, { 2, 1, 2 }, { 5, 6, 7 }, { 2, 2 }):todense()) --> 0 6 / 5 7
---```
---@param ptr lumat.SparseInput
---@param rows lumat.SparseInput
---@param values lumat.SparseInput
---@param shape integer[]
---@param options? lumat.SparseIndexOptions
---@return lumat.Sparse
function sparse.csc(ptr, rows, values, shape, options) end

---A matrix that stores zeros at these places, and the index of each place in its `values`.
---```lua
---local S, slots = lm.sparse.pattern({ 1, 2, 2 }, { 2, 1, 1 }, { 2, 2 })
---S.values:scatter_add(slots, lm.array { 5, 1, 2 })
---print(S:todense()) --> 0 5 / 3 0
---```
---@param rows lumat.SparseInput
---@param cols lumat.SparseInput
---@param shape integer[]
---@param options? lumat.SparseIndexOptions
---@return lumat.Sparse S
---@return lumat.Array slots
function sparse.pattern(rows, cols, shape, options) end

---The identity, of a size or a shape.
---```lua
---print(lm.sparse.eye(1000).nnz) --> 1000
---```
---@param n integer|integer[]
---@param options? lumat.SparseEyeOptions
---@return lumat.Sparse
function sparse.eye(n, options) end

---A matrix with a number or a vector on each of these diagonals.
---```lua
---print(lm.sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, 3):todense()) --> 2 -1 0 / -1 2 -1 / 0 -1 2
---```
---@param values any A number or a vector; or a list of them, with one for each offset.
---@param offsets integer|integer[]
---@param shape integer|integer[]
---@param options? lumat.SparseOptions
---@return lumat.Sparse
function sparse.diags(values, offsets, shape, options) end

---A matrix that stores this share of its elements, at random places, with values uniform in [-1, 1).
---```lua
---print(lm.sparse.random({ 100, 100 }, 0.05, { seed = 1 }).nnz)
---```
---@param shape integer|integer[]
---@param density number
---@param options? lumat.SparseRandomOptions
---@return lumat.Sparse
function sparse.random(shape, density, options) end

---The Kronecker product.
---```lua
---print(lm.sparse.kron(lm.sparse.eye(2), { { 1, 2 } }):todense()) --> 1 2 0 0 / 0 0 1 2
---```
---@param A lumat.Sparse|lumat.SparseInput
---@param B lumat.Sparse|lumat.SparseInput
---@param options? lumat.SparseFormatOptions
---@return lumat.Sparse
function sparse.kron(A, B, options) end

---New vectors of the rows, columns and values, in the order of `values`.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:triplets()) --> 1 2 2   1 1 2   3 -1 4
---```
---@param S lumat.Sparse
---@param options? {base: integer}
---@return lumat.Array rows
---@return lumat.Array cols
---@return lumat.Array values
function lm.triplets(S, options) end
Sparse.triplets = lm.triplets

---A dense copy.
---```lua
---print(lm.sparse.eye(2):todense()) --> 1 0 / 0 1
---```
---@param S lumat.Sparse
---@return lumat.Array
function lm.todense(S) end
Sparse.todense = lm.todense

---A copy whose entries lie by rows.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S.T.format, S.T:tocsr().format) --> csc  csr
---```
---@param S lumat.Sparse
---@return lumat.Sparse
function lm.tocsr(S) end
Sparse.tocsr = lm.tocsr

---A copy whose entries lie by columns.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:tocsc().format) --> csc
---```
---@param S lumat.Sparse
---@return lumat.Sparse
function lm.tocsc(S) end
Sparse.tocsc = lm.tocsc

---A copy without the stored zeros.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---S.values:set(1, 0)
---print(S.nnz, S:prune().nnz) --> 3  2
---```
---@param S lumat.Sparse
---@return lumat.Sparse
function lm.prune(S) end
Sparse.prune = lm.prune

---The n by n blocks on the diagonal, as a dense batch. The last is padded with the identity.
---```lua
---print((2 * lm.sparse.eye(3)):diagonal_blocks(2)[2]) --> 2 0 / 0 1
---```
---@param S lumat.Sparse
---@param n integer
---@return lumat.Array
function lm.diagonal_blocks(S, n) end
Sparse.diagonal_blocks = lm.diagonal_blocks

---A copy of the values on the same pattern.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---S:copy().values:fill(0)
---print(S.values) --> 3 -1 4
---```
---@return lumat.Sparse
function Sparse:copy() end

---A copy with values of another type.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:astype("f32").dtype) --> f32
---```
---@param dtype lumat.DType
---@return lumat.Sparse
function Sparse:astype(dtype) end

---A copy on a device.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:to("cpu").device) --> cpu
---```
---@param device string
---@return lumat.Sparse
function Sparse:to(device) end

---Gives up the memory now. Its transpose and its view of the values stay valid.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---S:free()
---print(S) --> freed sparse matrix
---```
function Sparse:free() end

---One element, with a wait.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:get(2, 1), S:get(1, 2)) --> -1  0
---```
---@param row integer
---@param col integer
---@return any
function Sparse:get(row, col) end

---A copy of some rows and columns, each an inclusive `{first, last, step}` or one index. It has two axes.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:slice({}, 2):todense()) --> 0 / 4
---```
---@param rows? table|integer
---@param cols? table|integer
---@return lumat.Sparse
function Sparse:slice(rows, cols) end

---A dense copy of a diagonal, above the main one if `offset` is positive.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:diagonal()) --> 3 4
---```
---@param offset? integer|{offset: integer}
---@return lumat.Array
function Sparse:diagonal(offset) end

---The entries on and below diagonal `k`.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:tril(-1):todense()) --> 0 0 / -1 0
---```
---@param k? integer|{k: integer}
---@return lumat.Sparse
function Sparse:tril(k) end

---The entries on and above diagonal `k`.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:triu():todense()) --> 3 0 / 0 4
---```
---@param k? integer|{k: integer}
---@return lumat.Sparse
function Sparse:triu(k) end

---The sum.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:sum { axis = 1 }) --> 2 4
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:sum(options) end

---The mean of all elements, stored or not.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:mean()) --> 1.5
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:mean(options) end

---The product of all elements, stored or not.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:prod { axis = 2 }) --> 0 -4
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:prod(options) end

---The least element, stored or not.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:min { axis = 2 }) --> 0 -1
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:min(options) end

---The greatest element, stored or not.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:max()) --> 4
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:max(options) end

---The first place of the least element; row by row, in the whole matrix.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:argmin()) --> 3
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:argmin(options) end

---The first place of the greatest element; row by row, in the whole matrix.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:argmax { axis = 2 }) --> 1 2
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:argmax(options) end

---Whether an element is not zero.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:lt(0):any { axis = 2 }) --> false true
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:any(options) end

---Whether every element is stored and not zero.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:all { axis = 2 }) --> false true
---```
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:all(options) end

---The norm of the elements; by default Frobenius's.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:norm { axis = 1, ord = 1 }) --> 4 4
---```
---@param options? lumat.NormOptions
---@return lumat.Reduced
function Sparse:norm(options) end

---The sum of the diagonal.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:trace()) --> 7
---```
---@param options? lumat.TraceOptions
---@return lumat.Reduced
function Sparse:trace(options) end

---Whether every element is close to that of `y`.
---```lua
---local S = lm.sparse { { 3, 0 }, { -1, 4 } }
---print(S:allclose(S:tocsc()), S:allclose(S.T)) --> true  false
---```
---@param y lumat.Sparse|lumat.Array|lumat.Scalar
---@param options? lumat.CloseOptions
---@return lumat.Reduced
function Sparse:allclose(y, options) end
