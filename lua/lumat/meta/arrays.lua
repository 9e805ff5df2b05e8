---@meta lumat
-- arrays: Types, complex numbers, and making arrays. Indices count from 1.

---Arrays and linear algebra on the GPU or the CPU.
---@class lumat
local lm = {}

---@alias lumat.TypeName "f16"|"bf16"|"f32"|"f64"|"c64"|"c128"|"i8"|"u8"|"i32"|"u32"|"i64"|"bool"

---A type's name, its CUDA name, or what `lm.dtype` gave for it.
---@alias lumat.DType lumat.TypeName|string|lumat.TypeInfo

---One element, held by Lua.
---@alias lumat.Scalar number|boolean|lumat.Complex

---The extents of up to 8 axes, or the extent of one.
---@alias lumat.Shape number[]|number

---A complex number, which never changes.
---```lua
---local z = lm.complex(3, 4)
---print(z.re, z.im, lm.abs(z)) --> 3  4  5
---```
---@class lumat.Complex
---@field re number The real part.
---@field im number The imaginary part.

---A strided view of elements on one device. `A[i]` is a view, or a Lua value if `A` has one axis.
---```lua
---local A = lm.zeros { 2, 3 }
---print(A.shape[2], A.strides[1], A.ndim, A.size, A.dtype, #A.T) --> 3  3  2  6  f64  3
---print(A.device)
---```
---@class lumat.Array
---@field shape integer[] The extents, in a new table.
---@field strides integer[] The distance in elements between neighbours along each axis.
---@field ndim integer The number of axes.
---@field size integer The number of elements.
---@field dtype lumat.TypeName The elements' type.
---@field device string `"cpu"` or `"cuda:N"`.
---@field T lumat.Array A view with the last two axes swapped.
---@field [number] any
---@operator len: integer
local Array = {}

---@class lumat.TypeInfo
---@field name string The short name, or the CUDA name of a type that arrays cannot have.
---@field cuda_name? string Such as `"CUDA_R_32F"`; `bool` has none.
---@field size integer An element's bytes.
---@field alignment integer The bytes that an element's address is a multiple of on a GPU.
---@field eps number The gap from 1 to the next number; 0 for integers.
---@field real lumat.TypeName The type of one component.

---@class lumat.LayoutOptions
---@field order? "C"|"F" Row-major, the default, or column-major matrices.
---@field align? integer Pads the leading dimension to a multiple of this many elements.

---@class lumat.TypeOptions
---@field dtype? lumat.DType The elements' type.
---@field device? string Where the array goes; the default device otherwise.

---@class lumat.NewOptions: lumat.TypeOptions, lumat.LayoutOptions

---@class lumat.EyeOptions: lumat.NewOptions
---@field k? integer The diagonal that holds the ones; positive ones lie above the main one.

---@class lumat.RandomOptions: lumat.NewOptions
---@field seed? number Draws as if just after `lm.seed(seed)`, and leaves the stream as it is.

---@class lumat.AlongOptions
---@field axis? integer The axis to work along, negative from the end; 1 by default.

-- Types

---Describes a type, given by its short name or its CUDA name.
---```lua
---print(lm.dtype("CUDA_C_32F").name, lm.dtype("f16").size) --> c64  2
---```
---@param name lumat.DType
---@return lumat.TypeInfo
function lm.dtype(name) end

---A complex number.
---```lua
---local z = lm.complex(1, 2) * lm.complex(0, 1)
---print(z.re, z.im) --> -2  1
---```
---@param re number
---@param im? number 0 by default.
---@return lumat.Complex
function lm.complex(re, im) end

---Whether the value is an array, freed or not.
---```lua
---print(lm.is_array(lm.ones(2)), lm.is_array { 1, 1 }) --> true  false
---```
---@param value any
---@return boolean
function lm.is_array(value) end

-- Making arrays

---An array of a nested table or one value, in `f64`, `c128` or `bool`; or a copy of an array.
---```lua
---print(lm.array({ { 1, 2 }, { 3, 4 } }, { dtype = "f32" })) --> 1 2 / 3 4
---```
---@param data any[]|lumat.Scalar|lumat.Array
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.array(data, options) end

---An array of zeros.
---```lua
---print(lm.zeros({ 2, 3 }, { dtype = "i32" })) --> 0 0 0 / 0 0 0
---```
---@param shape lumat.Shape
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.zeros(shape, options) end

---An array of ones.
---```lua
---print(lm.ones(3)) --> 1 1 1
---```
---@param shape lumat.Shape
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.ones(shape, options) end

---An array whose elements are not set.
---```lua
---local out = lm.empty(2)
---print(lm.add(lm.ones(2), 1, { out = out })) --> 2 2
---```
---@param shape lumat.Shape
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.empty(shape, options) end

---An array with one value throughout.
---```lua
---print(lm.full({ 2, 2 }, 0.5)) --> 0.5 0.5 / 0.5 0.5
---```
---@param shape lumat.Shape
---@param value lumat.Scalar|lumat.Array
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.full(shape, value, options) end

---The identity matrix of `n` rows.
---```lua
---print(lm.eye(2, 3, { k = 1 })) --> 0 1 0 / 0 0 1
---```
---@param n integer
---@param columns? integer `n` by default.
---@param options? lumat.EyeOptions
---@return lumat.Array
---@overload fun(n: integer, options: lumat.EyeOptions): lumat.Array
function lm.eye(n, columns, options) end

---The numbers from `first` to `last`, inclusive: `i64` if all three arguments are whole, and else `f64`.
---```lua
---print(lm.range(1, 7, 2)) --> 1 3 5 7
---```
---@param first number
---@param last number
---@param step? number 1 by default.
---@param options? lumat.TypeOptions
---@return lumat.Array
---@overload fun(first: number, last: number, options: lumat.TypeOptions): lumat.Array
function lm.range(first, last, step, options) end

---Evenly spaced numbers that start at `first` and end at `last`.
---```lua
---print(lm.linspace(0, 1, 5)) --> 0 0.25 0.5 0.75 1
---```
---@param first number
---@param last number
---@param count? integer 50 by default.
---@param options? lumat.TypeOptions
---@return lumat.Array
---@overload fun(first: number, last: number, options: lumat.TypeOptions): lumat.Array
function lm.linspace(first, last, count, options) end

---Numbers that are uniform in [-1, 1), and the same on every device.
---```lua
---print(lm.random({ 2, 3 }, { dtype = "f32", seed = 1 }))
---```
---@param shape lumat.Shape
---@param options? lumat.RandomOptions
---@return lumat.Array
function lm.random(shape, options) end

---Normal numbers with mean 0 and variance 1.
---```lua
---print(lm.randn(10000):mean())
---```
---@param shape lumat.Shape
---@param options? lumat.RandomOptions
---@return lumat.Array
function lm.randn(shape, options) end

---Restarts the stream of `random` and `randn`.
---```lua
---lm.seed(7)
---local first = lm.random(3)
---lm.seed(7)
---print(lm.random(3):allclose(first)) --> true
---```
---@param seed number A whole number.
function lm.seed(seed) end

---Joins arrays of one shape along a new axis.
---```lua
---print(lm.stack({ lm.array { 1, 2 }, lm.array { 3, 4 } }, { axis = 2 })) --> 1 3 / 2 4
---```
---@param arrays lumat.Array[]
---@param options? lumat.AlongOptions
---@return lumat.Array
function lm.stack(arrays, options) end

---Joins arrays along an axis that they have.
---```lua
---print(lm.concat { lm.array { 1, 2 }, lm.array { 3 } }) --> 1 2 3
---```
---@param arrays lumat.Array[]
---@param options? lumat.AlongOptions
---@return lumat.Array
function lm.concat(arrays, options) end

---The matrix with a vector on its diagonal `k`, or a copy of that diagonal of a matrix.
---```lua
---print(lm.diag(lm.array { 1, 2 })) --> 1 0 / 0 2
---```
---@param A lumat.Array
---@param k? integer|{k: integer}
---@return lumat.Array
function lm.diag(A, k) end
Array.diag = lm.diag

---A copy of each matrix with zeros above its diagonal `k`.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:tril()) --> 1 0 / 3 4
---```
---@param A lumat.Array
---@param k? integer|{k: integer}
---@return lumat.Array
function lm.tril(A, k) end
Array.tril = lm.tril

---A copy of each matrix with zeros below its diagonal `k`.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:triu(1)) --> 0 2 / 0 0
---```
---@param A lumat.Array
---@param k? integer|{k: integer}
---@return lumat.Array
function lm.triu(A, k) end
Array.triu = lm.triu

---A copy of each square matrix with a positive diagonal that outweighs the rest of each row.
---```lua
---local A = lm.random({ 100, 4, 4 }):make_diagonally_dominant()
---print(lm.solve(A, lm.ones(4), { pivot = false })[1])
---```
---@param A lumat.Array
---@return lumat.Array
function lm.make_diagonally_dominant(A) end
Array.make_diagonally_dominant = lm.make_diagonally_dominant

return lm
