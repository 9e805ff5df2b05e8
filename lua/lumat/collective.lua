-- What the functions of lm.dist share.
local core = require "lumat.core"
local arguments = require "lumat.arguments"
local lm, steps = core.lm, core.internal.dist

local collective = {}

---@alias lumat.Consignment integer[] a rank, a first row counted from 0, and a count of rows

---@param ok boolean
---@return any ...
local function conclude(ok, ...)
  if ok then
    return ...
  end
  steps.dissent(tostring((...)))
  error((...), 0)
end

---Makes an error in `fn` one of all ranks, so that none waits for a rank that has given up.
---@generic F: function
---@param fn F
---@return F
function collective.guarded(fn)
  return function(...) return conclude(pcall(fn, ...)) end
end

---Refuses an argument after the last.
---@param name string
---@param most integer how many the function takes
function collective.check_end(name, most, ...)
  if (...) ~= nil then
    local count = most == 0 and "no arguments" or most == 1 and "one argument" or ("at most %d arguments"):format(most)
    arguments.refuse(name, "takes %s", count)
  end
end

---Tells every rank how many rows each has.
---@param name string the public function
---@param what string all that must be the same on each
---@param rows integer this rank's
---@return lumat.Consignment[] shares in the order of the ranks
---@return integer total
function collective.census(name, what, rows)
  local counts = lm.zeros({ lm.dist.size() }, { dtype = "i64", device = "cpu" })
  counts[lm.dist.rank() + 1] = rows
  steps.agree(name, what)
  local shares, total = {}, 0
  for i, count in ipairs(steps.allreduce(name, "a count of rows", counts, "sum"):totable()) do
    shares[i], total = { i - 1, total, count }, total + count
  end
  return shares, total
end

return collective
