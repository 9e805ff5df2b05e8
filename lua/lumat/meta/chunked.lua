---@meta
-- runtime:

---@class lumat
local lm = {}

---@class lumat.ChunkedOptions
---@field size? integer The members in a chunk; by default as many as make about 32 MiB.
---@field device? string Where `fn` works; the default device otherwise.
---@field out? lumat.Array|string|(lumat.Array|string)[] For each result, an array on the CPU or a `.npy` file to write.

---Runs `fn` in device mode on each chunk of batches that need not fit the device. A batch is an array on the CPU or the
---path of a `.npy` file, and is split along its first axis. A table of `lumat.ChunkedOptions` may come last.
---```lua
---local A = lm.make_diagonally_dominant(lm.random({ 1000, 4, 4 }, { device = "cpu" }))
---local b = lm.ones({ 1000, 4 }, { device = "cpu" })
---print(lm.chunked(lm.solve, A, b, { size = 300 }).shape[1])
---```
---@param fn function Gets a chunk of each batch, and returns arrays with as many members.
---@param ... lumat.Array|string|lumat.ChunkedOptions
---@return any ... Each result for the whole batch, on the CPU, or what `out` gave for it.
function lm.chunked(fn, ...) end

---@class lumat.PinnedOptions
---@field dtype? lumat.DType The elements' type; `f64` by default.

---Zeros on the CPU in pinned memory, which `lm.chunked` copies to and from a card with no work by the host. If the
---default device is the CPU, they are a plain array.
---```lua
---local x = lm.pinned({ 1000 }, { dtype = "f32" }):fill(3)
---print(lm.chunked(lm.neg, x, { out = x }):sum()) --> -3000
---```
---@param shape lumat.Shape
---@param options? lumat.PinnedOptions
---@return lumat.Array
function lm.pinned(shape, options) end

---@class lumat.internal
local internal = {}

---@return userdata chunks
---@return fun(chunks: userdata) close
function internal.new_chunks() end

---@param chunks userdata
---@param batches (lumat.Array|string)[]
---@param options table
---@return integer count How many chunks there are.
function internal.open_chunks(chunks, batches, options) end

---@param chunks userdata
---@return lumat.Array ... The next chunk of each batch.
function internal.next_chunk(chunks) end

---@param chunks userdata
---@param ... any What `fn` returned for that chunk.
function internal.put_results(chunks, ...) end

---@param chunks userdata
---@return lumat.Array[] results With a hole for each file.
function internal.finish_chunks(chunks) end
