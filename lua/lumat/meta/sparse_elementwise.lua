---@meta
-- sparse:

---An operator gives a sparse matrix if it is zero wherever its sparse operands are, and else a dense array.
---```lua
---print(lm.sparse { { 1, lm.complex(0, 2) } }.H.values:imag()) --> 0 -2
---```
---@class lumat.Sparse: lumat.Elementwise
---@field H lumat.Sparse The conjugate transpose, on the same pattern: a view of real values, and a copy of others.
---@operator add(lumat.Sparse): lumat.Sparse
---@operator add(lumat.Array|lumat.Scalar): lumat.Array
---@operator sub(lumat.Sparse): lumat.Sparse
---@operator sub(lumat.Array|lumat.Scalar): lumat.Array
---@operator mul(lumat.Operand): lumat.Sparse
---@operator div(lumat.Array|lumat.Scalar): lumat.Sparse
---@operator div(lumat.Sparse): lumat.Array
---@operator mod(lumat.Operand): lumat.Sparse|lumat.Array
---@operator pow(lumat.Operand): lumat.Sparse|lumat.Array
---@operator unm: lumat.Sparse

---@class lumat.ElementwiseOptions
---@field keep_zeros? boolean A result of several sparse operands stores all their places, even where it is zero.

---@class lumat.BroadcastOptions
---@field keep_zeros? boolean A result of several sparse operands stores all their places, even where it is zero.
