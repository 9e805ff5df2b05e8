-- `lumat samples.lua FOLDER` writes the fuzzers' first inputs into its folders npy, npz, mtx and csv.
local lm = require "lumat"

local count = 0

local function save(extension, ...)
  count = count + 1
  local path = ("%s/%s/sample-%d.%s"):format(arg[1], extension:sub(1, 3), count, extension)
  lm.save(path, ...)
  return path
end

local function rewrite(path, old, new)
  local file = assert(io.open(path, "r+b"))
  local bytes = file:read "*a":gsub(old, new)
  file:seek "set"
  file:write(bytes)
  file:close()
end

local A = lm.array { { 1, 0, -2.5 }, { 0, 1e10, 0 }, { 3, 0, 0 / 0 } }
for _, dtype in ipairs { "f16", "f64", "c64", "u8", "i64" } do
  local typed = A:astype(dtype)
  save("npy", typed)
  save("npy", typed.T)
  save("npz", { a = typed, b = typed[1] }, { compress = dtype == "f64" })
  save("npz", lm.sparse(typed, { format = dtype == "f64" and "csc" or "csr" }))
  save("mtx", typed)
  save("mtx", lm.sparse(typed))
end
save("npy", lm.zeros({ 2, 0 }, { dtype = "bool" }))
save("mtx.gz", lm.sparse(A))
for _, symmetry in ipairs { "symmetric", "skew-symmetric", "hermitian" } do
  rewrite(save("mtx", lm.sparse(A:tril(-1))), "general", symmetry)
  rewrite(save("mtx", A), "general", symmetry)
end
save("csv", A[1])
save("csv", A:astype "i32", { separator = "\t" })
save("csv", A, { names = { "x", "=y", 'a "b"' } })
save("csv", A, { names = { "x", "y", "z" }, decimal = "," })

-- SciPy's other layouts, whose name is saved as bytes and then declared to be text.
local function integers(list)
  return lm.array(list, { dtype = "i32" })
end
for layout, members in pairs {
  coo = { row = integers { 0, 2, 2 }, col = integers { 1, 0, 0 }, data = A[1] },
  dia = { offsets = integers { -1, 0, 2 }, data = A },
  bsr = { indptr = integers { 0, 1 }, indices = integers { 0 }, data = A:unsqueeze(1) },
} do
  members.shape, members.format = integers { 3, 3 }, lm.array({ layout:byte(1, 3) }, { dtype = "u8" })
  rewrite(save("npz", members), "|u1(.-)%(3,%)", "|S3%1(  )")
end
