---@meta

---@class lumat
local lm = {}

---@class lumat.LoadOptions
---@field dtype? lumat.DType The result's type, converted to as by `astype`; the file's own by default.
---@field device? string Where the result goes; the default device otherwise.
---@field dense? boolean Lets a Matrix Market coordinate file become a dense array.

---Reads a `.npy`, `.mtx` or `.mtx.gz` file. A bad file is an error that gives its name, the line and the cause.
---@param path string
---@param options? lumat.LoadOptions
---@return lumat.Array
function lm.load(path, options) end

---Writes an array of any type but `bf16` to a `.npy` file. If that fails, an existing file stays as it was.
---@param path string
---@param A lumat.Array
function lm.save(path, A) end
