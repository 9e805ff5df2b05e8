local ffi = require "ffi"
local lm = require "lumat"
local cases = dofile(arg[0]:match "^(.*/)" .. "cases.lua")
local dist, rank, size, same = lm.dist, cases.rank, cases.size, cases.same

ffi.cdef [[
  int getrlimit(int resource, uint64_t limits[2]);
  int setrlimit(int resource, const uint64_t limits[2]);
  void *signal(int number, void *handler);
]]
local RLIMIT_FSIZE, SIGXFSZ, SIG_IGN = 1, 25, ffi.cast("void *", 1)

local function on_first_rank(fn, ...)
  dist.barrier()
  if rank == 0 then
    fn(...)
  end
  dist.barrier()
end

-- Writes past the first KiB of a file fail on one rank, as on a full disk.
local function with_small_files(victim, fn)
  local usual = ffi.new "uint64_t[2]"
  ffi.C.getrlimit(RLIMIT_FSIZE, usual)
  ffi.C.signal(SIGXFSZ, SIG_IGN)
  ffi.C.setrlimit(RLIMIT_FSIZE, rank == victim and ffi.new("uint64_t[2]", 1024, usual[1]) or usual)
  fn()
  ffi.C.setrlimit(RLIMIT_FSIZE, usual)
end

local function assert_no_draft()
  dist.barrier()
  local listing = assert(io.popen "ls -A")
  cases.equal(nil, listing:read("*a"):match "%.lumat%-%x+", "a draft")
  listing:close()
  dist.barrier()
end

cases.run {
  { "loads a share, and saves the shares as the whole", function()
    for _, whole in ipairs {
      lm.random { 7, 2, 3 }, lm.random({ 2, 4 }, { dtype = "c64" }), lm.random { 1 }:gt(0), lm.zeros { 0, 3 },
      lm.random({ 5, 4 }, { order = "F" }), lm.random { 300000 },
    } do
      on_first_rank(lm.save, "whole.npy", whole)
      same(cases.share(whole), dist.load "whole.npy")
      dist.save("again.NPY", cases.share(whole))
      same(whole, lm.load "again.NPY")
    end
    cases.equal("cpu", dist.load("whole.npy", { device = "cpu" }).device)
  end },
  { "saves shares of any length over the file that they came from", function()
    dist.save("ranks.npy", lm.full({ 2 * rank }, rank))
    dist.save("ranks.npy", dist.load "ranks.npy" + 1)
    cases.equal(({ "", "22", "223333" })[size], table.concat(lm.load("ranks.npy"):totable()))
  end },
  { "a rank's memory is its share", function()
    local bytes = 2 ^ 20
    dist.save("even.npy", lm.ones { bytes / 8 })
    collectgarbage()
    require("lumat.core").internal.reset_peak()
    local before = lm.stats().bytes
    dist.save("even.npy", dist.load("even.npy", { device = "cpu" }))
    assert(lm.stats().peak_bytes - before < 1.01 * bytes)
  end },
  { "bad files are errors on every rank", function()
    local last = rank == size - 1
    cases.raises(function() dist.load(last and "none.npy" or "even.npy") end, "dist.load: none.npy")
    cases.raises(function() dist.load "even.csv" end, "must end in .npy")
    cases.raises(function() dist.load("even.npy", { dense = true }) end, "dense")
    on_first_rank(lm.save, "number.npy", lm.array(1))
    cases.raises(function() dist.load "number.npy" end, "no first axis")
    cases.raises(function() dist.save("no/such.npy", lm.ones { 1 }) end, "dist.save: no/such.npy")
    cases.raises(function() dist.save("even.csv", lm.ones { 1 }) end, "must end in .npy")
    if size > 1 then
      cases.raises(function() dist.load(last and "ranks.npy" or "even.npy") end, "the ranks differ")
      cases.raises(function() dist.save(last and "a.npy" or "b.npy", lm.ones { 1 }) end, "a.npy", "b.npy")
    end
  end },
  { "a save that fails on any one rank leaves the old file whole", function()
    dist.save("old.npy", lm.ones { 2 })
    for victim = 0, size - 1 do
      local A = lm.zeros { 1000 }
      with_small_files(victim, function()
        cases.raises(function() dist.save("old.npy", A) end, "old.npy: File too large")
      end)
      cases.raises(function() dist.save("old.npy", rank ~= victim and A or nil) end, "A must be an array")
    end
    cases.raises(function() dist.save("old.npy", lm.ones({ 2 }, { dtype = "bf16" })) end, "no type for bf16")
    assert_no_draft()
    same(lm.ones { 2 * size }, lm.load "old.npy")
  end },
}
