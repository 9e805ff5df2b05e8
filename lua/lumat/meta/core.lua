---@meta lumat.core

---The private module through which lumat's own Lua code, specs and benchmarks reach the bindings.
---@class lumat.core
---@field lm lumat The public module.
---@field methods table<string, function> What `A:name()` calls.
---@field properties table<string, fun(A: lumat.Array): any> What `A.name` calls.
---@field array_meta table The metatable of arrays.
---@field complex_meta table The metatable of complex numbers.
---@field sparse_methods table<string, function> What `S:name()` calls.
---@field sparse_properties table<string, fun(S: lumat.Sparse): any> What `S.name` calls.
---@field sparse_meta table The metatable of sparse matrices.
---@field internal lumat.internal
local core = {}

---@class lumat.internal
---@field dist table<string, function> The steps of the collectives.
local internal = {}

---Raises "name: message" at the first line outside lumat.
---@param message string
function internal.raise(message) end

---The rows and columns of the first entries of a sparse matrix.
---@param S lumat.Sparse
---@param most integer
---@return lumat.Array rows
---@return lumat.Array cols
function internal.first_coordinates(S, most) end

---The default device as lines of a key, a tab and a value.
---@return string
function internal.describe() end

---The text of each file of annotations, by its name.
---@return table<string, string>
function internal.annotations() end

---Sets the function through which every binding is called, or with nil takes it away.
---@param measure? function
---@return function read_counters
function internal.set_profiler(measure) end

---Seconds on a monotonic clock.
---@return number
function internal.now() end

---Whether this coroutine is in device mode.
---@return boolean
function internal.device_mode() end

---Sets this coroutine's pointer mode.
---@param on boolean
function internal.set_device_mode(on) end

---Lowers `peak_bytes` to the bytes that are live now.
function internal.reset_peak() end

---Refuses arrays beyond so many live bytes, as a host's `memory_limit` does; 0 for no limit.
---@param bytes integer
function internal.limit_memory(bytes) end

---The address of the first element.
---@param A lumat.Array
---@return number
function internal.address(A) end

---The default device's CUDA stream as an address; 0 on the CPU.
---@return number
function internal.stream() end

---`A[index]`.
---@param A lumat.Array
---@param index any
---@return any
function internal.subscript(A, index) end

---Whether the value is an array or a sparse matrix that has been freed.
---@param value any
---@return boolean
function internal.is_freed(value) end

---As `totable`, but `i64` elements are decimal strings, so that none is rounded.
---@param A lumat.Array
---@return any
function internal.exact_table(A) end

return core
