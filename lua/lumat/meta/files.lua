---@meta
-- files: NumPy, Matrix Market and CSV files.

---@class lumat
local lm = {}

---@class lumat.LoadOptions
---@field dtype? lumat.DType The result's type, converted to as by `astype`; the file's own by default.
---@field device? string Where the result goes; the default device otherwise.
---@field dense? boolean Lets a sparse file become a dense array.
---@field format? "csr"|"csc" The format of a sparse result; `"csr"`, or that of a `.npz` file, by default.
---@field max_bytes? number The most that a sparse file's shape may cost; 256 MiB, or 1024 times the file's size.
---@field separator? string The character between a table's cells; found from the file by default.
---@field decimal? "."|"," A table's decimal mark; found from the file by default.
---@field thousands? "."|","|" " What groups the digits of a table's numbers.
---@field header? boolean Whether a table's first row names its columns; found from the file by default.
---@field skip? integer How many lines come before a table.
---@field columns? (string|integer)[] The names or numbers of the columns to read; all by default.

---@class lumat.SaveOptions
---@field names? string[] The header of a table.
---@field separator? string The character between a table's cells.
---@field decimal? "."|"," A table's decimal mark; with a comma, a `.csv` file has semicolons.
---@field compress? boolean Deflates the members of a `.npz` file.

---Reads a `.npy`, `.npz`, `.mtx`, `.mtx.gz`, `.csv` or `.tsv` file. A bad file is an error that gives its name, the
---line and the cause.
---```lua
---local path = os.tmpname()
---lm.save(path .. ".csv", lm.eye(2), { names = { "x", "y" } })
---local A, names = lm.load(path .. ".csv")
---print(A, names[2], os.remove(path .. ".csv"), os.remove(path))
---```
---@param path string
---@param options? lumat.LoadOptions
---@return any result An array, a sparse matrix if the file is sparse, or the table of a `.npz` file's arrays.
---@return string[]? names Of a table only: the names of its columns, or nil if it has no header.
function lm.load(path, options) end

---Writes an array to a `.npy` file, a dense or sparse matrix to a `.mtx` or `.mtx.gz` file, a table of numbers to a
---`.csv` or `.tsv` file, or named arrays or a sparse matrix to a `.npz` file. If that fails, an existing file stays as
---it was.
---```lua
---local path = os.tmpname()
---lm.save(path .. ".npy", lm.eye(2))
---print(lm.load(path .. ".npy"), os.remove(path .. ".npy"), os.remove(path))
---```
---@param path string
---@param A lumat.Array|lumat.Sparse|table<string, lumat.Array>
---@param options? lumat.SaveOptions
function lm.save(path, A, options) end
