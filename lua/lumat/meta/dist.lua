---@meta
-- dist: One script as several ranks, under mpirun or srun.

---@class lumat
local lm = {}

---The ranks of a job, which count from 0. All make the same calls in the same order, except `rank`, `size`, `share` and
---`stats`. With no launcher there is one rank.
lm.dist = {}

---This process's number, from 0.
---```lua
---if lm.dist.rank() == 0 then print "only one rank says this" end
---```
---@return integer
function lm.dist.rank() end

---How many ranks the job has.
---```lua
---print(lm.dist.size())
---```
---@return integer
function lm.dist.size() end

---A rank's places in the even split of 1 to `n` that `scatter` and `load` make. With none, `last` is `first - 1`.
---```lua
---print(lm.range(1, 10):slice { lm.dist.share(10) })
---```
---@param n integer
---@param rank? integer This one by default.
---@return integer first
---@return integer last
function lm.dist.share(n, rank) end

---Waits for this rank's devices, and then until every rank has come here.
---```lua
---lm.dist.barrier()
---```
function lm.dist.barrier() end

---Combines the ranks' arrays element by element. Each gets the same bits, in the type that it gave.
---```lua
---print(lm.dist.allreduce(lm.ones { 3 }), lm.dist.allreduce(lm.dist.rank(), "max"))
---```
---@generic T: lumat.Array|lumat.Scalar
---@param A T An array of the same shape and type on each rank, or a number, a complex number or a boolean.
---@param op? "sum"|"prod"|"min"|"max" By default the sum.
---@return T
function lm.dist.allreduce(A, op) end

---Gives every rank a copy of the root's array.
---```lua
---print(lm.dist.bcast(lm.dist.rank() == 0 and lm.eye(2) or nil))
---```
---@param A? lumat.Array On other ranks nil, or an array of the same shape and type, which is not changed.
---@param root? integer 0 by default.
---@return lumat.Array
function lm.dist.bcast(A, root) end

---Splits the root's array evenly along its first axis, and gives each rank its share.
---```lua
---print(lm.dist.scatter(lm.dist.rank() == 0 and lm.range(1, 10) or nil))
---```
---@param A? lumat.Array On other ranks nil, or an array of the same shape and type, which is not changed.
---@param root? integer 0 by default.
---@return lumat.Array share
function lm.dist.scatter(A, root) end

---Joins the ranks' arrays along their first axis, in the order of the ranks.
---```lua
---print(lm.dist.gather(lm.array { lm.dist.rank() }))
---```
---@param A lumat.Array Its first axis may differ between ranks.
---@param root? integer 0 by default.
---@return lumat.Array? whole On the root; the others get nil.
function lm.dist.gather(A, root) end

---@class lumat.ShareOptions
---@field device? string Where the share goes; the default device otherwise.

---Reads only this rank's share of a `.npy` file, split evenly along its first axis.
---```lua
---lm.dist.save("batch.npy", lm.ones { 4, 2, 2 })
---print(#lm.dist.load "batch.npy")
---```
---@param path string
---@param options? lumat.ShareOptions
---@return lumat.Array share
function lm.dist.load(path, options) end

---Writes the ranks' arrays into one `.npy` file, joined along their first axis. A failure leaves the old file.
---```lua
---lm.dist.save("ranks.npy", lm.array { lm.dist.rank() })
---```
---@param path string In a folder that all ranks see.
---@param A lumat.Array
function lm.dist.save(path, A) end

---What a rank has communicated so far.
---@class lumat.DistStats
---@field sent_bytes integer Of the elements that it gave to others, each counted once.
---@field messages integer To single ranks, in products, `scatter` and `gather`.
---@field collectives integer The times that all ranks compared what they were doing.
---@field nccl_calls integer Transfers that NCCL made.

---Counts this rank's communication.
---```lua
---print(lm.dist.stats().sent_bytes)
---```
---@return lumat.DistStats
function lm.dist.stats() end

---A square sparse matrix that is split by rows. Its vectors are split likewise.
---@class lumat.SplitSparse: lumat.OperatorTable
---@field shape integer[] Of the whole matrix.
---@field dtype string
---@field device string
---@field first integer This rank's first row.
---@field last integer Its last row, or `first - 1` if it has none.
---@field block lumat.Sparse Its square block on the diagonal.

---Makes one matrix of each rank's own rows, for `lm.cg`, `lm.bicgstab`, `lm.gmres` and `lm.precond`.
---```lua
---local whole = lm.sparse.diags({ -1, 3, -1 }, { -1, 0, 1 }, { 100, 100 })
---local A = lm.dist.sparse(whole:slice({ lm.dist.share(100) }, {}))
---print(A:norm((lm.cg(A, lm.ones { A.last - A.first + 1 }))))
---```
---@param S lumat.Sparse Any number of rows, which follow those of the rank before, with all the columns. It is copied.
---@return lumat.SplitSparse A
function lm.dist.sparse(S) end
