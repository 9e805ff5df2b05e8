-- For two ranks or more. The last one is at fault, and the job goes on after each error.
local lm = require "lumat"
local cases = dofile(arg[0]:match "^(.*/)" .. "cases.lua")
local dist, size, odd = lm.dist, cases.size, cases.rank == cases.size - 1

local function all_raise(fn, ...)
  cases.raises(fn, ...)
  cases.equal(size, dist.allreduce(1))
end

local function chain(rows)
  local n = rows * size
  return dist.sparse(cases.share(lm.sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { n, n }), {}))
end

cases.run {
  { "shapes, types, operations and roots", function()
    local A, last = lm.ones { 2, 3 }, ("rank %d"):format(size - 1)
    local single = odd and A:astype "f32" or A
    all_raise(function() dist.allreduce(odd and A.T or A) end, "dist.allreduce: the ranks differ", "(2, 3)", "(3, 2)",
      last, "mismatches.lua:")
    all_raise(function() dist.allreduce(lm.ones { odd and 1e6 or 1 }) end, "(1000000)", "(1)")
    all_raise(function() dist.allreduce(single) end, "f32", "f64")
    all_raise(function() dist.allreduce(A, odd and "max" or "sum") end, "max", "sum")
    all_raise(function() dist.gather(odd and A.T or A) end, "(n, 3)", "(n, 2)")
    all_raise(function() dist.gather(single) end, "f32", "f64")
    for _, name in ipairs { "bcast", "scatter", "gather" } do
      all_raise(function() dist[name](A, odd and 1 or 0) end, "the ranks differ", name)
    end
    for _, name in ipairs { "bcast", "scatter" } do
      all_raise(function() dist[name](odd and A.T or A) end, "A is f64 (3, 2) on " .. last, "f64 (2, 3) on the root")
      all_raise(function() dist[name](single) end, "A is f32 (2, 3)")
    end
    if lm.device() ~= "cpu" then
      all_raise(function() dist.allreduce(odd and A:to "cpu" or A) end, "the cpu", "its card")
    end
  end },
  { "different collectives at once", function()
    local A, x = chain(3), lm.ones { 3 }
    local calls = {
      dist.barrier, function() dist.allreduce(x) end, function() dist.bcast(x) end, function() dist.scatter(x) end,
      function() dist.gather(x) end, function() dist.save("x.npy", x) end, function() chain(1) end,
      function() A:matvec(x) end, function() A:dot(x, x) end,
    }
    for i, usual in ipairs(calls) do
      for j, other in ipairs(calls) do
        if i ~= j then
          all_raise(odd and other or usual, "the ranks differ")
        end
      end
    end
  end },
  { "a bad argument on one rank, or on all", function()
    local A, freed = lm.ones { 2 }, lm.ones { 2 }
    freed:free()
    for _, wrong in ipairs { odd, true } do
      all_raise(function() dist.allreduce(wrong and "A" or A) end, "dist.allreduce: A must be an array, not 'A'")
      all_raise(function() dist.allreduce(A, wrong and "mean" or "sum") end, "op must be")
      all_raise(function() dist.allreduce(wrong and A:astype "c64" or A, "min") end, "need real numbers")
      all_raise(function() dist.bcast(wrong and freed or A) end, "freed")
      all_raise(function() dist.bcast(not wrong and A or nil, size - 1) end, "A must be an array, not nil")
      all_raise(function() dist.scatter(A, wrong and size or 0) end, "root must be a rank from 0 to " .. size - 1)
      all_raise(function() dist.gather(wrong and A:at(1) or A) end, "needs a first axis")
      all_raise(function() dist.barrier(wrong or nil) end, "dist.barrier: takes")
      all_raise(function() dist.sparse(wrong and A or lm.sparse.eye(2)) end, "S must be a sparse matrix")
    end
    all_raise(function() dist.gather(lm.ones { 1 }:expand(2 ^ 45)) end, "memory")
  end },
  { "matrices that do not fit together", function()
    all_raise(function() dist.sparse(lm.sparse.eye(2)) end, "rows in all, but S has 2 columns")
    all_raise(function() dist.sparse(lm.sparse.eye { 1, odd and 9 or size }) end, "the ranks differ", "(n, 9)")
  end },
  { "a product that fails leaves no message behind for the next", function()
    local A, B, x = chain(3), chain(3), lm.ones { 3 }
    all_raise(function() A:matvec(odd and lm.ones { 4 } or 7 * x) end, "of shape (3), not an array of shape (4)")
    all_raise(function() A:matvec(odd and x:astype "f32" or 7 * x) end, "f32", "f64")
    all_raise(function() (odd and B or A):matvec(7 * x) end, "the ranks differ")
    all_raise(function() lm.cg(A, odd and lm.ones { 4 } or x) end, "not an array of shape (4)")
    cases.equal(2, A:dot(x, A:matvec(x)))
    if odd then
      B.block:free()
    end
    all_raise(function() B:matvec(x) end, "A has been freed")
    local wide = dist.sparse(cases.share(lm.sparse.eye(1e5 * size, { k = 1e5 }), {}))
    all_raise(function() wide:matvec(lm.ones { cases.rank == 0 and 1 or 1e5 }) end, "not an array of shape (1)")
    cases.equal(odd and 0 or 2e5, wide:matvec(lm.full({ 1e5 }, 2)):sum())
  end },
  { "in device mode, a product's neighbours may finish, and hear at their next call", function()
    local A, x = chain(3), lm.ones { 3 }
    all_raise(function()
      lm.pointer_mode("device", A.matvec, A, odd and lm.ones { 4 } or x)
      dist.barrier()
    end, "not an array of shape (4)")
  end },
}
