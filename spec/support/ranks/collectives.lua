local lm = require "lumat"
local early = lm.device()
local cases = dofile(arg[0]:match "^(.*/)" .. "cases.lua")
local rank, size, equal, same = cases.rank, cases.size, cases.equal, cases.same

local COMBINE = { sum = lm.add, prod = lm.mul, min = lm.minimum, max = lm.maximum }

local function numbered(shape, dtype)
  return (lm.range(1, lm.empty(shape).size) % 100):reshape(shape):astype(dtype or "f64")
end

local function check_allreduce(dtype, length, ops)
  local function terms(of) return lm.array({ of + 1, 3 - of, of % 2 }):expand(length, 3):astype(dtype) end
  for _, op in ipairs(ops) do
    local expected, own = terms(0), terms(rank)
    for other = 1, size - 1 do
      expected = COMBINE[op](expected, terms(other))
    end
    same(expected.T, lm.dist.allreduce(own.T, op))
    same(terms(rank), own)
  end
end

cases.run {
  { "knows its place", function()
    equal(tonumber(os.getenv "OMPI_COMM_WORLD_RANK" or 0), rank)
    equal(tonumber(os.getenv "OMPI_COMM_WORLD_SIZE" or 1), size)
    equal(early, lm.device())
  end },
  { "shares cover the axis in order, evenly", function()
    for n = 0, 7 do
      local taken = 0
      for other = 0, size - 1 do
        local first, last = lm.dist.share(n, other)
        equal(taken + 1, first)
        equal(math.ceil((n - other) / size), last - taken)
        taken = last
      end
    end
  end },
  { "allreduce of each kind of type, short and long", function()
    local all = { "sum", "prod", "min", "max" }
    for _, length in ipairs { 0, 2, 5000 } do
      for _, dtype in ipairs { "bool", "u8", "i32", "u32", "i64", "f16", "f32", "f64" } do
        check_allreduce(dtype, length, all)
      end
      check_allreduce("c64", length, { "sum", "prod" })
    end
  end },
  { "allreduce of numbers, complex numbers, NaN and bytes that wrap", function()
    equal(size * (size - 1) / 2, lm.dist.allreduce(rank))
    equal(size - 1, lm.dist.allreduce(lm.array(rank), "max"):item())
    local z = lm.array { lm.complex(0, 1) }
    same(z * size, lm.dist.allreduce(z))
    same(({ z, z * z, z * z * z })[size], lm.dist.allreduce(z, "prod"))
    equal(lm.complex(0, size), lm.dist.allreduce(z:sum()))
    equal(true, lm.dist.allreduce(rank == 0))
    equal(size == 1, lm.dist.allreduce(rank == 0, "min"))
    equal(200 * size % 256, lm.dist.allreduce(lm.full({}, 200, { dtype = "u8" })):item())
    for holder = 0, size - 1 do
      local values = lm.full({ 100 }, rank == holder and 0 / 0 or 1)
      assert(lm.dist.allreduce(values, "min"):isnan():all() and lm.dist.allreduce(values, "max"):isnan():all())
    end
  end },
  { "allreduce gives every rank the same bits", function()
    for _, length in ipairs { 30, 100000 } do
      local sum = lm.dist.allreduce(lm.randn({ length }, { seed = rank }))
      same(lm.dist.bcast(sum), sum)
    end
  end },
  { "bcast, scatter and gather from each root, with uneven and empty shares", function()
    for root = 0, size - 1 do
      for _, whole in ipairs {
        numbered { 7, 2, 3 }, numbered({ 2, 4 }, "c128"), numbered({ 1 }, "i8"), lm.zeros { 0, 3 }, lm.zeros { 4, 0 },
        numbered { 3, 5 }.T, numbered { 50000 }:slice { nil, nil, -2 }, numbered { 2 }:expand(4, 2),
        numbered { 5 }:to "cpu",
      } do
        local given = rank == root and whole or nil
        same(whole, lm.dist.bcast(given, root))
        same(whole, lm.dist.bcast(given or lm.zeros(whole.shape, { dtype = whole.dtype, device = whole.device }), root))
        same(cases.share(whole), lm.dist.scatter(given, root))
        local gathered = lm.dist.gather(cases.share(whole), root)
        equal(rank == root, gathered ~= nil)
        same(whole, gathered or whole)
      end
    end
    equal(0, lm.dist.bcast(lm.array(rank)):item())
  end },
  { "gather of shares of any length", function()
    local gathered = lm.dist.gather(lm.full({ 2 * rank }, rank))
    equal(rank == 0 and ({ "", "11", "112222" })[size] or nil, gathered and table.concat(gathered:totable()))
  end },
  { "results are new arrays", function()
    local A = lm.ones { 4 }
    for _, name in ipairs { "allreduce", "bcast", "scatter", "gather" } do
      (lm.dist[name](A) or A:copy()):fill(7)
    end
    equal(4, A:sum())
  end },
  { "a split batch gives one rank's solutions", function()
    for _, count in ipairs { 2, 101 } do
      local A = lm.make_diagonally_dominant(lm.random({ count, 6, 6 }, { seed = 1 }))
      local b = lm.random({ count, 6 }, { seed = 2 })
      local x = lm.dist.gather(lm.solve(lm.dist.scatter(A), lm.dist.scatter(b)))
      assert(not x or lm.norm(A:matvec(x) - b) < 1e-13 and lm.allclose(x, lm.solve(A, b), { rtol = 1e-12 }))
    end
  end },
  { "a recording refuses collectives, and a loop falls back", function()
    local x = lm.zeros {}
    cases.raises(function() lm.record(function() lm.dist.allreduce(x) end) end, "dist.allreduce", "inside a recording")
    local rounds = lm.loop(function() return lm.dist.allreduce(x:add(1, { out = x })):lt(3 * size) end,
      { fallback = true })
    equal(3, rounds)
  end },
  { "NCCL moves arrays that are on a rank's own card, with no wait", function()
    local A, waits = lm.ones { 1000 }, lm.stats().waits
    local calls = cases.counted("nccl_calls", function() lm.dist.allreduce(A) end)
    equal(arg[1] == "nccl" and 1 or arg[1] == "host" and 0 or calls, calls, "the calls of NCCL")
    equal(cases.launched and 1 - calls or 0, lm.stats().waits - waits, "the waits")
    for _, name in ipairs { "bcast", "scatter", "gather" } do
      equal(calls, cases.counted("nccl_calls", function() lm.dist[name](A) end), name)
    end
  end },
}
