---@meta lumat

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
---@class lumat.Complex
---@field re number The real part.
---@field im number The imaginary part.

---A strided view of elements on one device. `A[i]` is a view, or a Lua value if `A` has one axis.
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

---@class lumat.Stats
---@field launches integer Commands run.
---@field waits integer Times that the host waited for a device; the CPU counts those that a GPU would make.
---@field compiles integer Kernels compiled, not counting those found in the cache.
---@field bytes integer Memory that arrays hold now.
---@field peak_bytes integer The most that they have held.

---@class lumat.Info
---@field version string lumat's version.
---@field lua string LuaJIT's version.
---@field device string The default device.
---@field name string Its hardware.
---@field memory_bytes integer All its memory.
---@field threads? integer On the CPU: the threads in use.
---@field blas? string On the CPU: how OpenBLAS was built.
---@field capability? string On a GPU: its compute capability.
---@field multiprocessors? integer On a GPU.
---@field driver? string On a GPU: the CUDA version of the driver.
---@field nvrtc? string On a GPU: the compiler's version.

-- Devices

---The default device: `"cpu"` or `"cuda:N"`.
---@return string
function lm.device() end

---Chooses the default device: `"cpu"`, `"cuda"` or `"cuda:N"`. One that is missing is an error that says why.
---@param name string
function lm.set_device(name) end

---Waits for all queued work, and raises any error that a device has found.
function lm.sync() end

---The seconds that `fn(...)` takes, with the work that it queues.
---@param fn function
---@param ... any
---@return number
function lm.time(fn, ...) end

---Describes the default device and the libraries.
---@return lumat.Info
function lm.info() end

---Counts what has happened so far.
---@return lumat.Stats
function lm.stats() end

---Runs `fn(...)` in a pointer mode and returns its results. With no arguments, tells the mode.
---@param mode? "host"|"device"
---@param fn? function
---@param ... any
---@return any ...
function lm.pointer_mode(mode, fn, ...) end

-- Types

---Describes a type, given by its short name or its CUDA name.
---@param name lumat.DType
---@return lumat.TypeInfo
function lm.dtype(name) end

---A complex number.
---@param re number
---@param im? number 0 by default.
---@return lumat.Complex
function lm.complex(re, im) end

---Whether the value is an array, freed or not.
---@param value any
---@return boolean
function lm.is_array(value) end

-- Making arrays

---An array of a nested table or one value, in `f64`, `c128` or `bool`; or a copy of an array.
---@param data any[]|lumat.Scalar|lumat.Array
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.array(data, options) end

---An array of zeros.
---@param shape lumat.Shape
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.zeros(shape, options) end

---An array of ones.
---@param shape lumat.Shape
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.ones(shape, options) end

---An array whose elements are not set.
---@param shape lumat.Shape
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.empty(shape, options) end

---An array with one value throughout.
---@param shape lumat.Shape
---@param value lumat.Scalar|lumat.Array
---@param options? lumat.NewOptions
---@return lumat.Array
function lm.full(shape, value, options) end

---The identity matrix of `n` rows.
---@param n integer
---@param columns? integer `n` by default.
---@param options? lumat.EyeOptions
---@return lumat.Array
---@overload fun(n: integer, options: lumat.EyeOptions): lumat.Array
function lm.eye(n, columns, options) end

---The numbers from `first` to `last`, inclusive: `i64` if all three arguments are whole, and else `f64`.
---@param first number
---@param last number
---@param step? number 1 by default.
---@param options? lumat.TypeOptions
---@return lumat.Array
---@overload fun(first: number, last: number, options: lumat.TypeOptions): lumat.Array
function lm.range(first, last, step, options) end

---Evenly spaced numbers that start at `first` and end at `last`.
---@param first number
---@param last number
---@param count? integer 50 by default.
---@param options? lumat.TypeOptions
---@return lumat.Array
---@overload fun(first: number, last: number, options: lumat.TypeOptions): lumat.Array
function lm.linspace(first, last, count, options) end

---Numbers that are uniform in [-1, 1), and the same on every device.
---@param shape lumat.Shape
---@param options? lumat.RandomOptions
---@return lumat.Array
function lm.random(shape, options) end

---Normal numbers with mean 0 and variance 1.
---@param shape lumat.Shape
---@param options? lumat.RandomOptions
---@return lumat.Array
function lm.randn(shape, options) end

---Restarts the stream of `random` and `randn`.
---@param seed number A whole number.
function lm.seed(seed) end

---Joins arrays of one shape along a new axis.
---@param arrays lumat.Array[]
---@param options? lumat.AlongOptions
---@return lumat.Array
function lm.stack(arrays, options) end

---Joins arrays along an axis that they have.
---@param arrays lumat.Array[]
---@param options? lumat.AlongOptions
---@return lumat.Array
function lm.concat(arrays, options) end

---The matrix with a vector on its diagonal `k`, or a copy of that diagonal of a matrix.
---@param A lumat.Array
---@param k? integer|{k: integer}
---@return lumat.Array
function lm.diag(A, k) end
Array.diag = lm.diag

---A copy of each matrix with zeros above its diagonal `k`.
---@param A lumat.Array
---@param k? integer|{k: integer}
---@return lumat.Array
function lm.tril(A, k) end
Array.tril = lm.tril

---A copy of each matrix with zeros below its diagonal `k`.
---@param A lumat.Array
---@param k? integer|{k: integer}
---@return lumat.Array
function lm.triu(A, k) end
Array.triu = lm.triu

---A copy of each square matrix with a positive diagonal that outweighs the rest of each row.
---@param A lumat.Array
---@return lumat.Array
function lm.make_diagonally_dominant(A) end
Array.make_diagonally_dominant = lm.make_diagonally_dominant

-- Reading

---The elements as nested tables. Waits.
---@param A lumat.Array
---@return any
function lm.totable(A) end
Array.totable = lm.totable

---The only element. Waits.
---@param A lumat.Array
---@return any
function lm.item(A) end
Array.item = lm.item

---The element at one index for each axis. Waits.
---@param A lumat.Array
---@param ... number
---@return any
function lm.get(A, ...) end
Array.get = lm.get

-- Views

---A view at the leading indices; with all of them, a 0-d array that aliases that element.
---@param A lumat.Array
---@param ... number
---@return lumat.Array
function lm.at(A, ...) end
Array.at = lm.at

---A view by an inclusive `{first, last, step}` or an index for each leading axis; `{}` is a whole axis.
---@param A lumat.Array
---@param ... table|number
---@return lumat.Array
function lm.slice(A, ...) end
Array.slice = lm.slice

---A view with the axes in the order given, as a list or as arguments.
---@param A lumat.Array
---@param ... integer|integer[]
---@return lumat.Array
function lm.permute(A, ...) end
Array.permute = lm.permute

---The elements in a new shape, of which one extent may be -1: a view if possible, and else a copy.
---@param A lumat.Array
---@param ... lumat.Shape
---@return lumat.Array
function lm.reshape(A, ...) end
Array.reshape = lm.reshape

---A view that is broadcast to a shape, and cannot be written.
---@param A lumat.Array
---@param ... lumat.Shape
---@return lumat.Array
function lm.expand(A, ...) end
Array.expand = lm.expand

---A view with a new axis of extent 1 at this place.
---@param A lumat.Array
---@param axis integer|{axis: integer}
---@return lumat.Array
function lm.unsqueeze(A, axis) end
Array.unsqueeze = lm.unsqueeze

---A view without this axis of extent 1, or without all such axes.
---@param A lumat.Array
---@param axis? integer|{axis: integer}
---@return lumat.Array
function lm.squeeze(A, axis) end
Array.squeeze = lm.squeeze

---A view of a diagonal of each matrix; a positive offset lies above the main one.
---@param A lumat.Array
---@param offset? integer|{offset: integer}
---@return lumat.Array
function lm.diagonal(A, offset) end
Array.diagonal = lm.diagonal

-- Changing and copying

---Writes the last argument at the indices before it, and returns the array.
---@param A lumat.Array
---@param ... lumat.Scalar|lumat.Array|table
---@return lumat.Array
function lm.set(A, ...) end
Array.set = lm.set

---Writes `B`, broadcast and converted, and returns the array. The two may overlap.
---@param A lumat.Array
---@param B lumat.Array|lumat.Scalar|table
---@return lumat.Array
function lm.assign(A, B) end
Array.assign = lm.assign

---Sets every element to a value or a 0-d array, and returns the array.
---@param A lumat.Array
---@param value lumat.Scalar|lumat.Array
---@return lumat.Array
function lm.fill(A, value) end
Array.fill = lm.fill

---A copy, row-major by default.
---@param A lumat.Array
---@param options? lumat.LayoutOptions
---@return lumat.Array
function lm.copy(A, options) end
Array.copy = lm.copy

---A copy in another type.
---@param A lumat.Array
---@param dtype lumat.DType
---@param options? lumat.LayoutOptions
---@return lumat.Array
function lm.astype(A, dtype, options) end
Array.astype = lm.astype

---A copy on a device.
---@param A lumat.Array
---@param device string
---@return lumat.Array
function lm.to(A, device) end
Array.to = lm.to

---A copy of the places that the indices name along an axis.
---@param A lumat.Array
---@param indices lumat.Array|table|number
---@param options? lumat.AlongOptions
---@return lumat.Array
function lm.take(A, indices, options) end
Array.take = lm.take

---Adds values at the places that the indices name along an axis, duplicates too, and returns the array.
---@param A lumat.Array
---@param indices lumat.Array|table|number
---@param values lumat.Array|lumat.Scalar|table
---@param options? lumat.AlongOptions
---@return lumat.Array
function lm.scatter_add(A, indices, values, options) end
Array.scatter_add = lm.scatter_add

---Gives up the memory now. Views stay valid, and any other use is an error.
---@param A lumat.Array
function lm.free(A) end
Array.free = lm.free

return lm
