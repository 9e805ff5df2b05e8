-- lm.dist.sparse: a square matrix split by rows, as an operator for the solvers. A rank keeps its block on the diagonal
-- as it is. Its other entries refer to ghosts: elements of x that other ranks send for each product.
local core = require "lumat.core"
local collective = require "lumat.collective"
local arguments = require "lumat.arguments"
local iteration = require "lumat.iteration"
local lm, steps = core.lm, core.internal.dist
local describe, refuse, check_end = arguments.describe, arguments.refuse, collective.check_end

local NAME = "dist.sparse"
---A norm is squared at three scales, of which one neither overflows nor underflows.
local SCALE, LEAST_EXACT_SQUARE = 2 ^ 600, 2 ^ -900

---@class lumat.Boundary
---@field rows lumat.Array those that have entries outside the block
---@field entries lumat.Sparse those rows, with a column for each ghost
---@field receives lumat.Consignment[] of the ghosts
---@field wanted lumat.Array the places in this rank's x that others need, in the order of the ranks
---@field sends lumat.Consignment[] of those

---@class lumat.SplitSparse
---@field package boundary? lumat.Boundary none without a launcher
---@field package pledge string
---@field package scales lumat.Array
local Split = {}
Split.__index = Split

local made = 0

---The distinct values in order, and the place of each given one among them.
---@param indices lumat.Array
---@param most integer
---@return lumat.Array distinct, lumat.Array places
local function distinct(indices, most)
  local ones = lm.ones({ #indices }, { dtype = "i32", device = indices.device })
  local row, places = lm.sparse.pattern(ones, indices, { 1, most })
  return (select(2, row:triplets())), places
end

---@param S lumat.Sparse
---@param first integer
---@param last integer
---@return lumat.Array rows, lumat.Array columns, lumat.Array values
local function entries_outside(S, first, last)
  local rows, columns, values = S:slice({}, { 1, first - 1 }):triplets()
  local right_rows, right_columns, right_values = S:slice({}, { last + 1 }):triplets()
  return lm.concat { rows, right_rows }, lm.concat { columns, right_columns + last }, lm.concat { values, right_values }
end

---Cuts a list into the stretches of ranks that have any.
---@param counts integer[] for each rank
---@return lumat.Consignment[], integer total
local function stretches(counts)
  local list, total = {}, 0
  for i, count in ipairs(counts) do
    list[#list + 1], total = count > 0 and { i - 1, total, count } or nil, total + count
  end
  return list, total
end

---@param ghosts lumat.Array on the CPU, in order
---@param shares lumat.Consignment[]
---@return integer[] counts how many each rank owns
local function count_by_owner(ghosts, shares)
  local columns, counts, taken = ghosts:totable(), {}, 0
  for i, share in ipairs(shares) do
    local before = taken
    while taken < #columns and columns[taken + 1] <= share[2] + share[3] do
      taken = taken + 1
    end
    counts[i] = taken - before
  end
  return counts
end

---Gives each rank its element of `counts`, and returns what each had for this one.
---@param counts integer[]
---@return integer[]
local function swap_counts(counts)
  local asked, each = lm.array(counts, { dtype = "i64", device = "cpu" }), {}
  for i = 1, #counts do
    each[i] = { i - 1, i - 1, 1 }
  end
  local answers = asked:copy()
  steps.exchange(NAME, "the counting of a boundary", asked, each, answers, each)
  return answers:totable()
end

---@param S lumat.Sparse
---@param shares lumat.Consignment[]
---@param first integer
---@param last integer
---@return lumat.Boundary
local function find_boundary(S, shares, first, last)
  local rows, columns, values = entries_outside(S, first, last)
  local touched, row_places = distinct(rows, S.shape[1])
  local ghosts, ghost_places = distinct(columns, S.shape[2])
  ghosts = ghosts:to "cpu"
  local counts = count_by_owner(ghosts, shares)
  local receives, sends, total = stretches(counts), stretches(swap_counts(counts))
  local wanted = lm.empty({ total }, { dtype = ghosts.dtype, device = "cpu" })
  steps.exchange(NAME, "the listing of a boundary", ghosts, receives, wanted, sends)
  return {
    rows = touched, entries = lm.sparse.coo(row_places, ghost_places, values, { #touched, #ghosts }),
    receives = receives, wanted = (wanted - (first - 1)):to(S.device), sends = sends,
  }
end

---@param S lumat.Sparse
---@return lumat.SplitSparse
local function new(S, ...)
  if not lm.is_sparse(S) or core.internal.is_freed(S) then
    refuse(NAME, "S must be a sparse matrix of this rank's rows, not %s", describe(S))
  end
  check_end(NAME, 1, ...)
  local n, dtype = S.shape[2], iteration.working_dtype(S.device, { S.dtype })
  local what = ("sparse of %s (n, %d) on %s"):format(S.dtype, n, S.device == "cpu" and "the cpu" or "a card")
  local shares, total = collective.census(NAME, what, S.shape[1])
  if total ~= n then
    refuse(NAME, "the ranks have %d rows in all, but S has %d columns; the whole must be square", total, n)
  end
  made = made + 1
  S = S.dtype == dtype and S or S:astype(dtype)
  S = S.format == "csr" and S or S:tocsr()
  local first = shares[lm.dist.rank() + 1][2] + 1
  local last = first + S.shape[1] - 1
  local self = {
    shape = { n, n }, dtype = dtype, device = S.device, first = first, last = last,
    block = S:slice({}, { first, last }),
    boundary = not steps.is_alone() and find_boundary(S, shares, first, last) or nil,
    pledge = "a product with sparse matrix " .. made,
    scales = lm.array({ 1 / SCALE, 1, SCALE }, { device = S.device }),
  }
  steps.agree(NAME, "the end of sparse")
  return setmetatable(self, Split)
end

---@param self lumat.SplitSparse
---@param name string
---@param operand string
---@param x any
---@param most_axes integer
local function check_part(self, name, operand, x, most_axes)
  if getmetatable(self) ~= Split then
    refuse(name, "A must be a split matrix, not %s; call it as A:%s(...)", describe(self), name)
  end
  local rows = self.last - self.first + 1
  if not arguments.is_array(x) or x.ndim < 1 or x.ndim > most_axes or x.shape[x.ndim] ~= rows then
    refuse(name, "%s must be this rank's part of a vector, of shape (%d), not %s", operand, rows, describe(x))
  elseif x.device ~= self.device then
    refuse(name, "%s is on %s, but A is on %s", operand, x.device, self.device)
  end
end

---The block's product comes first: a card works on it while the hosts agree, and its failure is this call's on all.
---@param x lumat.Array
---@return lumat.Array
function Split:matvec(x, ...)
  check_part(self, "matvec", "x", x, 1)
  check_end("matvec", 1, ...)
  local boundary, y = self.boundary, self.block:matvec(x)
  if not boundary then
    return y
  end
  local ghosts = lm.empty({ boundary.entries.shape[2] }, { dtype = x.dtype, device = self.device })
  local outgoing = lm.pointer_mode("device", lm.take, x, boundary.wanted)
  steps.trade("matvec", self.pledge, outgoing, boundary.sends, ghosts, boundary.receives)
  if #ghosts > 0 then
    lm.pointer_mode("device", lm.scatter_add, y, boundary.rows, boundary.entries:matvec(ghosts))
  end
  return y
end

---@param result lumat.Array
---@return any
local function in_pointer_mode(result)
  return (result.ndim > 0 or lm.pointer_mode() == "device") and result or result:item()
end

---@param x lumat.Array
---@param y lumat.Array
---@return any
function Split:dot(x, y, ...)
  check_part(self, "dot", "x", x, 2)
  check_part(self, "dot", "y", y, 1)
  check_end("dot", 2, ...)
  local own = lm.pointer_mode("device", iteration.plain_dot, x, y)
  return in_pointer_mode(self.boundary and steps.allreduce("dot", "an inner product", own, "sum") or own)
end

---@param large lumat.Array
---@param plain lumat.Array
---@param small lumat.Array
---@return lumat.Array
local function root_of_best(large, plain, small)
  local unless_large = lm.where(plain:lt(LEAST_EXACT_SQUARE), lm.sqrt(small) / SCALE, lm.sqrt(plain))
  return lm.where(lm.isinf(plain), lm.sqrt(large) * SCALE, unless_large)
end

---@param x lumat.Array
---@return any
function Split:norm(x, ...)
  check_part(self, "norm", "x", x, 1)
  check_end("norm", 1, ...)
  local own = lm.pointer_mode("device", lm.norm, x)
  if not self.boundary then
    return in_pointer_mode(own)
  end
  local squares = steps.allreduce("norm", "a norm", lm.square(own * self.scales), "sum")
  return in_pointer_mode(lm.broadcast(root_of_best, squares:at(1), squares:at(2), squares:at(3)):astype(own.dtype))
end

for _, name in ipairs { "matvec", "dot", "norm" } do
  Split[name] = collective.guarded(Split[name])
end

---@return lumat.Array
function Split:diagonal()
  return self.block:diagonal()
end

---@param n integer
---@return lumat.Array
function Split:diagonal_blocks(n)
  return self.block:diagonal_blocks(n)
end

---@return string
function Split:__tostring()
  local text = ("rows %d to %d of a split %s matrix (%d, %d) on %s"):format(self.first, self.last, self.dtype,
    self.shape[1], self.shape[2], self.device)
  return require("lumat.printing").hand_over(text)
end

return { new = collective.guarded(function(...) return lm.pointer_mode("host", new, ...) end) }
