---@meta

---@class lumat
---@field sparse lumat.SparseModule Makes sparse matrices. Called itself, it drops the zeros of a dense one.
local lm = {}

---@alias lumat.SparseFormat "csr"|"csc"
---@alias lumat.SparseInput lumat.Array|table

---A CSR or CSC matrix whose entries are sorted and distinct. Its pattern never changes.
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

---@class lumat.SparseModule
---@overload fun(A: lumat.SparseInput|lumat.Sparse, options?: lumat.SparseOptions): lumat.Sparse
local sparse = {}

---Whether the value is a sparse matrix.
---@param value any
---@return boolean
function lm.is_sparse(value) end

---A matrix from triplets in any order. Duplicates are summed in their input order, and zeros are kept.
---@param rows lumat.SparseInput
---@param cols lumat.SparseInput
---@param values lumat.SparseInput
---@param shape integer[]
---@param options? lumat.SparseIndexOptions
---@return lumat.Sparse
function sparse.coo(rows, cols, values, shape, options) end

---A matrix whose row i has the entries from `ptr[i]` to before `ptr[i + 1]`, in any order.
---@param ptr lumat.SparseInput
---@param cols lumat.SparseInput
---@param values lumat.SparseInput
---@param shape integer[]
---@param options? lumat.SparseIndexOptions
---@return lumat.Sparse
function sparse.csr(ptr, cols, values, shape, options) end

---A matrix whose column j has the entries from `ptr[j]` to before `ptr[j + 1]`, in any order.
---@param ptr lumat.SparseInput
---@param rows lumat.SparseInput
---@param values lumat.SparseInput
---@param shape integer[]
---@param options? lumat.SparseIndexOptions
---@return lumat.Sparse
function sparse.csc(ptr, rows, values, shape, options) end

---A matrix that stores zeros at these places, and the index of each place in its `values`.
---@param rows lumat.SparseInput
---@param cols lumat.SparseInput
---@param shape integer[]
---@param options? lumat.SparseIndexOptions
---@return lumat.Sparse S
---@return lumat.Array slots
function sparse.pattern(rows, cols, shape, options) end

---The identity, of a size or a shape.
---@param n integer|integer[]
---@param options? lumat.SparseEyeOptions
---@return lumat.Sparse
function sparse.eye(n, options) end

---A matrix with a number or a vector on each of these diagonals.
---@param values lumat.SparseInput|lumat.Scalar
---@param offsets integer|integer[]
---@param shape integer|integer[]
---@param options? lumat.SparseOptions
---@return lumat.Sparse
function sparse.diags(values, offsets, shape, options) end

---A matrix that stores this share of its elements, at random places, with values uniform in [-1, 1).
---@param shape integer|integer[]
---@param density number
---@param options? lumat.SparseRandomOptions
---@return lumat.Sparse
function sparse.random(shape, density, options) end

---The Kronecker product.
---@param A lumat.Sparse|lumat.SparseInput
---@param B lumat.Sparse|lumat.SparseInput
---@param options? lumat.SparseFormatOptions
---@return lumat.Sparse
function sparse.kron(A, B, options) end

---New vectors of the rows, columns and values, in the order of `values`.
---@param S lumat.Sparse
---@param options? {base: integer}
---@return lumat.Array rows
---@return lumat.Array cols
---@return lumat.Array values
function lm.triplets(S, options) end
Sparse.triplets = lm.triplets

---A dense copy.
---@param S lumat.Sparse
---@return lumat.Array
function lm.todense(S) end
Sparse.todense = lm.todense

---A copy whose entries lie by rows.
---@param S lumat.Sparse
---@return lumat.Sparse
function lm.tocsr(S) end
Sparse.tocsr = lm.tocsr

---A copy whose entries lie by columns.
---@param S lumat.Sparse
---@return lumat.Sparse
function lm.tocsc(S) end
Sparse.tocsc = lm.tocsc

---A copy without the stored zeros.
---@param S lumat.Sparse
---@return lumat.Sparse
function lm.prune(S) end
Sparse.prune = lm.prune

---The n by n blocks on the diagonal, as a dense batch. The last is padded with the identity.
---@param S lumat.Sparse
---@param n integer
---@return lumat.Array
function lm.diagonal_blocks(S, n) end
Sparse.diagonal_blocks = lm.diagonal_blocks

---A copy of the values on the same pattern.
---@return lumat.Sparse
function Sparse:copy() end

---A copy with values of another type.
---@param dtype lumat.DType
---@return lumat.Sparse
function Sparse:astype(dtype) end

---A copy on a device.
---@param device string
---@return lumat.Sparse
function Sparse:to(device) end

---Gives up the memory now. Its transpose and its view of the values stay valid.
function Sparse:free() end

---One element, with a wait.
---@param row integer
---@param col integer
---@return any
function Sparse:get(row, col) end

---A copy of some rows and columns, each an inclusive `{first, last, step}` or one index. It has two axes.
---@param rows? table|integer
---@param cols? table|integer
---@return lumat.Sparse
function Sparse:slice(rows, cols) end

---A dense copy of a diagonal, above the main one if `offset` is positive.
---@param offset? integer|{offset: integer}
---@return lumat.Array
function Sparse:diagonal(offset) end

---The entries on and below diagonal `k`.
---@param k? integer|{k: integer}
---@return lumat.Sparse
function Sparse:tril(k) end

---The entries on and above diagonal `k`.
---@param k? integer|{k: integer}
---@return lumat.Sparse
function Sparse:triu(k) end

---The sum.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:sum(options) end

---The mean of all elements, stored or not.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:mean(options) end

---The product of all elements, stored or not.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:prod(options) end

---The least element, stored or not.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:min(options) end

---The greatest element, stored or not.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:max(options) end

---The first place of the least element; row by row, in the whole matrix.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:argmin(options) end

---The first place of the greatest element; row by row, in the whole matrix.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:argmax(options) end

---Whether an element is not zero.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:any(options) end

---Whether every element is stored and not zero.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Sparse:all(options) end

---The norm of the elements; by default Frobenius's.
---@param options? lumat.NormOptions
---@return lumat.Reduced
function Sparse:norm(options) end

---The sum of the diagonal.
---@param options? lumat.TraceOptions
---@return lumat.Reduced
function Sparse:trace(options) end

---Whether every element is close to that of `y`.
---@param y lumat.Sparse|lumat.Array|lumat.Scalar
---@param options? lumat.CloseOptions
---@return lumat.Reduced
function Sparse:allclose(y, options) end
