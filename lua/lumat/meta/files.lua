---@meta

---@class lumat
local lm = {}

---@class lumat.LoadOptions
---@field dtype? lumat.DType The result's type, converted to as by `astype`; the file's own by default.
---@field device? string Where the result goes; the default device otherwise.
---@field dense? boolean Lets a Matrix Market coordinate file become a dense array.
---@field format? "csr"|"csc" The format of a sparse result; `"csr"` by default.

---Reads a `.npy`, `.mtx` or `.mtx.gz` file. A bad file is an error that gives its name, the line and the cause.
---@param path string
---@param options? lumat.LoadOptions
---@return any result A sparse matrix for a Matrix Market coordinate file, and else an array.
function lm.load(path, options) end

---Writes an array to a `.npy` file, or a dense or sparse matrix to a `.mtx` or `.mtx.gz` file. If that fails, an
---existing file stays as it was.
---@param path string
---@param A lumat.Array|lumat.Sparse
function lm.save(path, A) end
