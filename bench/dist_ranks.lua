-- What each rank of suites/dist.lua runs: `dist_ranks.lua CASE ARGUMENT... + CASE...`. For the nth case, rank 0 prints
-- lines of "n.name<TAB>number".
local lm = require "lumat"
local internal = require("lumat.core").internal
local dist = lm.dist

local number = 0 -- of the running case

---@param name string
---@param own number this rank's figure; the largest is printed
local function show(name, own)
  local largest = dist.allreduce(own, "max")
  if dist.rank() == 0 then
    print(("%d.%s\t%.17g"):format(number, name, largest))
  end
end

---The least time of the slowest rank, since other work on the machine only ever adds to it.
---@param runs integer
---@param fn function
---@return number seconds
local function timed(runs, fn)
  local least = math.huge
  for _ = 1, runs do
    dist.barrier()
    least = math.min(least, dist.allreduce(lm.time(fn), "max") --[[@as number]])
  end
  return least
end

---@return number bytes the most that this process has had resident
local function resident_peak()
  local file = assert(io.open "/proc/self/status")
  local kibibytes = tonumber(file:read("*a"):match "VmHWM:%s*(%d+)")
  file:close()
  return 1024 * kibibytes
end

local cases = {}

---@param path string of a batch of matrices
function cases.batch(path)
  dist.barrier()
  local before = resident_peak()
  internal.reset_peak()
  local A = dist.load(path)
  show("arrays", lm.stats().peak_bytes)
  show("resident", resident_peak() - before)
  local b = lm.ones { #A, A.shape[2] }
  show("seconds", timed(5, function() lm.solve(A, b):free() end))
  show("error", lm.abs(A:matvec(lm.solve(A, b)) - b):max())
end

---The five-point Laplacian on a grid that is split into strips.
---@param height string
---@param width string
function cases.cg(height, width)
  local function line(n) return lm.sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { n, n }) end
  local rows, columns = math.floor(tonumber(height) or 0), math.floor(tonumber(width) or 0)
  local strip = { dist.share(rows) }
  local A = dist.sparse(lm.sparse.kron(line(rows):slice(strip, {}), lm.sparse.eye(columns))
    + lm.sparse.kron(lm.sparse.eye(rows):slice(strip, {}), line(columns)))
  local b = lm.ones { A.last - A.first + 1 }
  local function measure(iterations)
    local function solve() return lm.cg(A, b, { maxiter = iterations, rtol = 0, check = false, progress = false }) end
    local before = dist.stats().sent_bytes
    assert(select(2, solve()).iterations == iterations)
    return dist.stats().sent_bytes - before, timed(3, solve)
  end
  local few_bytes, few_seconds = measure(2)
  local many_bytes, many_seconds = measure(22)
  show("bytes", (many_bytes - few_bytes) / 20)
  show("seconds", (many_seconds - few_seconds) / 20)
  show("error", math.abs(A:dot(b, A:matvec(b)) / (2 * (rows + columns)) - 1))
end

function cases.allreduce()
  for _, case in ipairs { { "short", 1, 200 }, { "long", 2 ^ 22, 2 } } do
    local A, calls = lm.ones { case[2] }, case[3]
    show(case[1], timed(3, function()
      for _ = 1, calls do
        dist.allreduce(A):free()
      end
    end) / calls)
  end
  show("error", lm.abs(dist.allreduce(lm.ones { 2 ^ 22 }) - dist.size()):max())
end

local words = {}
for i = 1, #arg + 1 do
  local word = arg[i] or "+"
  if word == "+" then
    number = number + 1
    cases[words[1]](unpack(words, 2))
    words = {}
  else
    words[#words + 1] = word
  end
end
print "finished\t1"
