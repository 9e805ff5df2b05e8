---@meta

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

---An array or, where the result is one number and the pointer mode is host, a number, a boolean or a
---`lumat.Complex`. Which one depends on the scope and the shapes, so the checker is told nothing.
---@alias lumat.Reduced any

---@class lumat.TraceOptions
---@field out? lumat.Array Receives the result and is returned. It has the result's shape and type.

---@class lumat.ReduceOptions: lumat.TraceOptions
---@field axis? integer|integer[] The axes to reduce, negative from the end; all by default.
---@field keepdims? boolean Keeps each reduced axis, with extent 1.

---@class lumat.NormOptions: lumat.ReduceOptions
---@field ord? number 1, 2 (the default) or `math.huge`, for a vector or along one axis.

---@class lumat.CloseOptions: lumat.ReduceOptions
---@field rtol? number The tolerance relative to `|y|`; 1e-5 by default.
---@field atol? number The absolute tolerance; 1e-8 by default.
---@field equal_nan? boolean Whether NaN is close to NaN.

---@class lumat.CumsumOptions: lumat.TraceOptions
---@field axis? integer The axis to run along; by default all elements, in row-major order.
---@field keepdims? boolean With no axis, gives the operand's shape instead of a vector.

---The sum; `i64` for integers and `bool`.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.sum(A, options) end

---The sum; `i64` for integers and `bool`.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:sum(options) end

---The mean; `f64` for integers and `bool`.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.mean(A, options) end

---The mean; `f64` for integers and `bool`.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:mean(options) end

---The product; `i64` for integers and `bool`.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.prod(A, options) end

---The product; `i64` for integers and `bool`.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:prod(options) end

---The least element, or NaN if there is one.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.min(A, options) end

---The least element, or NaN if there is one.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:min(options) end

---The greatest element, or NaN if there is one.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.max(A, options) end

---The greatest element, or NaN if there is one.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:max(options) end

---The first place, from 1, of the least element or of a NaN.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.argmin(A, options) end

---The first place, from 1, of the least element or of a NaN.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:argmin(options) end

---The first place, from 1, of the greatest element or of a NaN.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.argmax(A, options) end

---The first place, from 1, of the greatest element or of a NaN.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:argmax(options) end

---Whether some element is not zero.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.any(A, options) end

---Whether some element is not zero.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:any(options) end

---Whether no element is zero.
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.all(A, options) end

---Whether no element is zero.
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:all(options) end

---The 2-norm of the entries, or their 1-norm or largest modulus.
---@param A lumat.Array
---@param options? lumat.NormOptions
---@return lumat.Reduced
function lm.norm(A, options) end

---The 2-norm of the entries, or their 1-norm or largest modulus.
---@param options? lumat.NormOptions
---@return lumat.Reduced
function Array:norm(options) end

---The sum of `conj(x) * y`, for two vectors or along `axis`.
---@param x lumat.Array
---@param y lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.dot(x, y, options) end

---The sum of `conj(x) * y`, for two vectors or along `axis`.
---@param y lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function Array:dot(y, options) end

---Whether `|x - y| <= atol + rtol * |y|` everywhere, with broadcasting.
---@param x lumat.Array|lumat.Scalar
---@param y lumat.Array|lumat.Scalar
---@param options? lumat.CloseOptions
---@return lumat.Reduced
function lm.allclose(x, y, options) end

---Whether `|x - y| <= atol + rtol * |y|` everywhere, with broadcasting.
---@param y lumat.Array|lumat.Scalar
---@param options? lumat.CloseOptions
---@return lumat.Reduced
function Array:allclose(y, options) end

---The sum of the diagonal of each matrix.
---@param A lumat.Array
---@param options? lumat.TraceOptions
---@return lumat.Reduced
function lm.trace(A, options) end

---The sum of the diagonal of each matrix.
---@param options? lumat.TraceOptions
---@return lumat.Reduced
function Array:trace(options) end

---The running sums; `i64` for integers and `bool`.
---@param A lumat.Array
---@param options? lumat.CumsumOptions
---@return lumat.Array
function lm.cumsum(A, options) end

---The running sums; `i64` for integers and `bool`.
---@param options? lumat.CumsumOptions
---@return lumat.Array
function Array:cumsum(options) end
