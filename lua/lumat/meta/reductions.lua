---@meta
-- reductions: Sums, norms and extremes, of all elements or along axes.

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

---@class lumat.SpreadOptions: lumat.ReduceOptions
---@field ddof? number The divisor is the count less this: 0 by default, and 1 for a sample's estimate.

---@class lumat.CloseOptions: lumat.ReduceOptions
---@field rtol? number The tolerance relative to `|y|`; 1e-5 by default.
---@field atol? number The absolute tolerance; 1e-8 by default.
---@field equal_nan? boolean Whether NaN is close to NaN.

---@class lumat.CumsumOptions: lumat.TraceOptions
---@field axis? integer The axis to run along; by default all elements, in row-major order.
---@field keepdims? boolean With no axis, gives the operand's shape instead of a vector.

---The sum; `i64` for integers and `bool`.
---```lua
---local A = lm.array { { 3, 4 }, { 5, -12 } }
---print(A:sum(), A:sum { axis = 1 }) --> 0   8 -8
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.sum(A, options) end
Array.sum = lm.sum

---The mean; `f64` for integers and `bool`.
---```lua
---local A = lm.array { { 3, 4 }, { 5, -12 } }
---print(A - A:mean { axis = 2, keepdims = true }) --> -0.5 0.5 / 8.5 -8.5
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.mean(A, options) end
Array.mean = lm.mean

---The variance: the mean of `|x - mean|^2`, in the real type; `f64` for integers and `bool`.
---```lua
---local x = lm.array { 1, 2, 3, 6 }
---print(x:var(), x:slice { 1, 3 }:var { ddof = 1 }) --> 3.5   1
---```
---@param A lumat.Array
---@param options? lumat.SpreadOptions
---@return lumat.Reduced
function lm.var(A, options) end
Array.var = lm.var

---The standard deviation: the root of `var`.
---```lua
---local A = lm.array { { 1, 10 }, { 3, 20 } }
---print(A:std { axis = 1 }) --> 1 5
---```
---@param A lumat.Array
---@param options? lumat.SpreadOptions
---@return lumat.Reduced
function lm.std(A, options) end
Array.std = lm.std

---The product; `i64` for integers and `bool`.
---```lua
---print(lm.range(1, 5):prod()) --> 120
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.prod(A, options) end
Array.prod = lm.prod

---The least element, or NaN if there is one.
---```lua
---local A = lm.array { { 3, 4 }, { 5, -12 } }
---print(A:min()) --> -12
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.min(A, options) end
Array.min = lm.min

---The greatest element, or NaN if there is one.
---```lua
---local A = lm.array { { 3, 4 }, { 5, -12 } }
---print(A:max { axis = -1 }) --> 4 5
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.max(A, options) end
Array.max = lm.max

---The first place, from 1, of the least element or of a NaN.
---```lua
---print(lm.array { 4, 1, 1 }:argmin()) --> 2
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.argmin(A, options) end
Array.argmin = lm.argmin

---The first place, from 1, of the greatest element or of a NaN.
---```lua
---local A = lm.array { { 3, 4 }, { 5, -12 } }
---print(A:argmax { axis = 2 }) --> 2 1
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.argmax(A, options) end
Array.argmax = lm.argmax

---Whether some element is not zero.
---```lua
---local A = lm.array { { 3, 4 }, { 5, -12 } }
---print(A:lt(0):any()) --> true
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.any(A, options) end
Array.any = lm.any

---Whether no element is zero.
---```lua
---local A = lm.array { { 3, 4 }, { 5, -12 } }
---print(A:gt(0):all { axis = 2 }) --> true false
---```
---@param A lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.all(A, options) end
Array.all = lm.all

---The 2-norm of the entries, or their 1-norm or largest modulus.
---```lua
---local A = lm.array { { 3, 4 }, { 5, -12 } }
---print(A:norm { axis = 2 }, A[2]:norm { ord = 1 }) --> 5 13   17
---```
---@param A lumat.Array
---@param options? lumat.NormOptions
---@return lumat.Reduced
function lm.norm(A, options) end
Array.norm = lm.norm

---The sum of `conj(x) * y`, for two vectors or along `axis`.
---```lua
---local x, y = lm.array { 1, 2 }, lm.array { 10, 20 }
---print(x:dot(y)) --> 50
---```
---@param x lumat.Array
---@param y lumat.Array
---@param options? lumat.ReduceOptions
---@return lumat.Reduced
function lm.dot(x, y, options) end
Array.dot = lm.dot

---Whether `|x - y| <= atol + rtol * |y|` everywhere, with broadcasting.
---```lua
---print(lm.array { 1, 1.001 }:allclose(1, { rtol = 0.01 })) --> true
---```
---@param x lumat.Array|lumat.Scalar
---@param y lumat.Array|lumat.Scalar
---@param options? lumat.CloseOptions
---@return lumat.Reduced
function lm.allclose(x, y, options) end
Array.allclose = lm.allclose

---The sum of the diagonal of each matrix.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:trace()) --> 5
---```
---@param A lumat.Array
---@param options? lumat.TraceOptions
---@return lumat.Reduced
function lm.trace(A, options) end
Array.trace = lm.trace

---The running sums; `i64` for integers and `bool`.
---```lua
---print(lm.range(1, 4):cumsum()) --> 1 3 6 10
---```
---@param A lumat.Array
---@param options? lumat.CumsumOptions
---@return lumat.Array
function lm.cumsum(A, options) end
Array.cumsum = lm.cumsum
