local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

local HOST, raises = { device = "cpu" }, checks.raises

-- Member k has A = [2 1; 1 3] and b = [4k, 7k], so x = [k, 2k].
local function systems(count)
  local k = lm.range(1, count, { dtype = "f64", device = "cpu" }):unsqueeze(2)
  local A = lm.array({ { 2, 1 }, { 1, 3 } }, HOST):unsqueeze(1):expand { count, 2, 2 }
  return A, k * lm.array({ 4, 7 }, HOST), k * lm.array({ 1, 2 }, HOST)
end

describe("lm.chunked", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  it("solves every member, however the batch divides #sanitize", function()
    for _, case in ipairs { { 0, 4 }, { 1, 4 }, { 8, 4 }, { 9, 1 }, { 1001, 100 }, { 1500000 } } do
      local A, b, expected = systems(case[1])
      local x = lm.chunked(lm.solve, A, b, { size = case[2] })
      assert.same({ "cpu", expected.shape, true }, { x.device, x.shape, lm.allclose(x, expected, { rtol = 1e-14 }) })
    end
  end)

  it("gives fn copies on the device, in device mode, and takes several results or none", function()
    local v, seen, total = lm.range(1, 10, HOST), {}, lm.zeros({}, { dtype = "i64" })
    local squares, odd = lm.chunked(function(chunk)
      seen[#seen + 1] = ("%s %s %d"):format(chunk.device, lm.pointer_mode(), #chunk)
      local mask = (chunk % 2):eq(1)
      return lm.mul(chunk, chunk, { out = chunk }), mask
    end, v, { size = 6 })
    assert.same({ lm.device() .. " device 6", lm.device() .. " device 4" }, seen)
    assert.same({ 55, 385, 5, "bool" }, { v:sum(), squares:sum(), odd:sum(), odd.dtype })
    assert.equal(0, select("#", lm.chunked(function(chunk) total:assign(total + chunk:sum()) end, v, { size = 3 })))
    assert.equal(55, total:item())
  end)

  it("copies pinned arrays directly, and views of them with gaps through the host #sanitize", function()
    local A, b, expected = systems(1001)
    local pinned_A, pinned_b, x = lm.pinned(A.shape):assign(A), lm.pinned(b.shape):assign(b), lm.pinned(b.shape)
    assert.same({ "cpu", "f64", false, "bool" }, { x.device, x.dtype, x:any(), lm.pinned(0, { dtype = "bool" }).dtype })
    for _, members in ipairs { { 1, 1001 }, { 8, 900 }, { 1001, 1, -3 } } do
      local options = { size = 100, out = x:fill(0):slice(members) }
      lm.chunked(lm.solve, pinned_A:slice(members), pinned_b:slice(members), options)
      assert.is_true(lm.allclose(x:slice(members), expected:slice(members), { rtol = 1e-14 }))
      assert.equal(2 * #x:slice(members), x:ne(0):sum())
    end
    lm.chunked(lm.solve, A, pinned_b, { size = 7, out = pinned_b })
    assert.is_true(lm.allclose(pinned_b, expected, { rtol = 1e-14 }))
  end)

  it("has read a pinned array by the time that a copy to the device returns", function()
    local count = 2 ^ 23
    local source = lm.pinned { count }
    local copy = checks.on_gpu and source:to(lm.device()) or source:copy()
    source[count] = 1
    assert.equal(0, copy:get(count))
  end)

  it("keeps a result that the next chunk overwrites", function()
    local v, reused = lm.range(1, 4000, HOST), lm.empty({ 100 }, { dtype = "i64" })
    assert.is_true(lm.chunked(function(chunk) return reused:assign(chunk) end, v, { size = 100 }):eq(v):all())
  end)

  it("reads files of either order, and writes files and arrays", function()
    local A, b, expected = systems(1000)
    lm.save(folder:path "A.npy", A)
    lm.save(folder:path "b.NPY", b.T:copy().T)
    local x_path, twice = lm.chunked(function(a, c) return a:solve(c), 2 * c end, folder:path "A.npy",
      folder:path "b.NPY", { size = 64, out = { folder:path "b.NPY", b } })
    assert.is_true(lm.allclose(lm.load(x_path, HOST), expected, { rtol = 1e-14 }))
    assert.same({ true, 14000 }, { rawequal(twice, b), b:get(1000, 2) })
    assert.is_true(lm.chunked(lm.copy, b, { size = 7, out = b }):eq(2 * select(2, systems(1000))):all())
  end)

  it("holds a few chunks at a time, whatever the batch", function()
    local batch = lm.ones({ 1, 2 ^ 17 }, HOST):expand { 2000, 2 ^ 17 } -- 2 GiB
    require("lumat.core").internal.reset_peak()
    assert.equal(2000 * 2 ^ 17, lm.chunked(function(chunk) return chunk:sum { axis = 2 } end, batch):sum())
    assert.is_true(lm.stats().peak_bytes < 2 ^ 29)
  end)

  it("names the chunk of a failed member, and leaves the old file whole", function()
    local old = folder:write("x.npy", "old")
    for _, member in ipairs { 1, 37, 81, 95 } do
      local A, b = systems(95)
      A = A:copy()
      A[member] = 1
      local first = member - (member - 1) % 10
      raises(function() lm.chunked(lm.solve, A, b, { size = 10, out = old }) end, "chunked_spec.lua:",
        ("solve: member %d is singular"):format(member - first + 1),
        ("chunk of members %d to %d"):format(first, math.min(first + 9, 95)))
    end
    raises(function() lm.chunked(function() error "mine" end, systems(3), { out = old }) end, "mine")
    assert.same({ "old", { "x.npy" }, "host" }, { system.read(old), folder:names(), lm.pointer_mode() })
  end)

  it("fills two columns of one array, and refuses two of out that share a place", function()
    local v, X = lm.range(1, 3, { dtype = "f64", device = "cpu" }), lm.zeros({ 3, 2 }, HOST)
    local function both(out) return lm.chunked(function(x) return x, -x end, v, { size = 2, out = out }) end
    both { X:slice({}, 2), X:slice({}, 1) }
    local line, path = X:reshape(-1), folder:path "twice.npy"
    for _, out in ipairs { { v, v }, { line:slice { 1, 3 }, line:slice { 3, 5 } }, { path, path },
      { path, folder:path "./twice.npy" }, { line:slice { 1, 3 }, X:slice({}, 2) } } do
      raises(function() both(out) end, "chunked: members 1 and 2 of out overlap")
    end
    assert.same({ { -1, 1 }, { -2, 2 }, { -3, 3 } }, X:totable())
    local deep = lm.zeros({ 1, 2, 2 }, HOST)
    v = v:slice({ 1, 2 }):reshape { 1, 2 }
    both { deep:slice({}, {}, 1), deep:slice({}, {}, 2) }
    assert.same({ { { 1, -1 }, { 2, -2 } } }, deep:totable())
  end)

  it("refuses what it cannot split or join", function()
    local v, calls = lm.ones({ 6 }, HOST), 0
    raises(function() lm.chunked(v) end, "chunked: fn must be a function")
    raises(function() lm.chunked(lm.neg) end, "there must be 1 to 16 of the batches")
    raises(function() lm.chunked(lm.add, v, 2) end, "an array on the cpu or the path of a .npy file, not 2")
    raises(function() lm.chunked(lm.add, v, v:slice { 1, 5 }) end, "batch 2 has 5 members, but batch 1 has 6")
    raises(function() lm.chunked(lm.neg, v:at(1)) end, "batch 1 has no first axis")
    raises(function() lm.chunked(lm.neg, "a.csv") end, "a.csv: the name must end in .npy")
    raises(function() lm.chunked(lm.neg, v, { size = 0 }) end, "size must be 1 or more")
    raises(function() lm.chunked(lm.neg, v, { chunk = 1 }) end, "chunk")
    raises(function() lm.chunked(lm.neg, v, { out = v:slice { 6, 1, -1 } }) end, "out overlaps batch 1")
    raises(function() lm.chunked(lm.neg, v, { out = lm.ones({ 5 }, HOST) }) end, "out", "(6)")
    raises(function() lm.chunked(lm.neg, v, { out = { v, v:copy() } }) end, "fn returned 1 results, but out has 2")
    raises(function() lm.chunked(lm.sum, v) end, "result 1 of fn has shape ()")
    raises(function() lm.record(function() lm.chunked(lm.neg, v) end) end, "chunked: ", "inside a recording")
    raises(function()
      lm.chunked(function(chunk)
        calls = calls + 1
        return chunk:astype(calls == 1 and "f32" or "f64")
      end, v, { size = 3 })
    end, "changed its type or shape")
  end)
end)
