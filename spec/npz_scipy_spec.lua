-- NumPy and SciPy write and read the other side of these files.
local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

local NAMES = {
  bool = "bool", i8 = "int8", u8 = "uint8", i32 = "int32", u32 = "uint32", i64 = "int64",
  f16 = "float16", f32 = "float32", f64 = "float64", c64 = "complex64", c128 = "complex128",
}
local DENSE = { { 1, 0, 2, 0, 0, 0 }, { 0, 3, 0, 0, 0, 4 }, { 0, 0, 0, 0, 0, 0 }, { 5, 6, 0, 0, 7, 0 } }
local PRELUDE = [[
import numpy as np, scipy.sparse as sp
names = "bool int8 uint8 int32 uint32 int64 float16 float32 float64 complex64 complex128".split()
dense = np.array([ [1, 0, 2, 0, 0, 0], [0, 3, 0, 0, 0, 4], [0, 0, 0, 0, 0, 0], [5, 6, 0, 0, 7, 0] ], dtype=float)
]]

local function find_python()
  for _, python in ipairs { "python3", "/usr/bin/python3" } do
    local pipe = assert(io.popen(python .. " -c 'import scipy; print(1)' 2>/dev/null"))
    local found = pipe:read "*a" == "1\n"
    pipe:close()
    if found then
      return python
    end
  end
end

describe("with NumPy and SciPy, .npz", function()
  local python, folder = find_python(), nil
  if not python then
    pending "SciPy is not installed"
    return
  end
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function run(code)
    local result = folder:shell(python .. " -c " .. system.quote(PRELUDE .. code))
    assert.equal(0, result.status, result.errors)
  end

  it("reads every type in both orders and byte orders", function()
    run [[
arrays = {name + order + side: np.array(dense, np.dtype(name).newbyteorder(side), order=order)
          for name in names for order in "CF" for side in "<>"}
np.savez("stored.npz", **arrays)
np.savez_compressed("deflated.npz", **arrays)]]
    for _, file in ipairs { "stored.npz", "deflated.npz" } do
      local arrays = lm.load(folder:path(file))
      for dtype, name in pairs(NAMES) do
        for _, form in ipairs { "C<", "C>", "F<", "F>" } do
          local A = arrays[name .. form]
          assert.same({ dtype, true }, { A.dtype, A:eq(lm.array(DENSE):astype(dtype)):all() })
        end
      end
    end
  end)

  it("reads every sparse layout", function()
    run [[
for layout in "csr", "csc", "coo", "dia":
    sp.save_npz(layout, sp.coo_matrix(dense).asformat(layout))
sp.save_npz("bsr", sp.bsr_matrix(dense, blocksize=(2, 3)), compressed=False)
np.savez("unicode", **{**np.load("coo.npz"), "format": "coo"})]]
    for _, layout in ipairs { "csr", "csc", "coo", "dia", "bsr", "unicode" } do
      local S = lm.load(folder:path(layout .. ".npz"))
      assert.same({ layout == "csc" and "csc" or "csr", 7, DENSE }, { S.format, S.nnz, S:todense():totable() })
    end
  end)

  it("writes what they read", function()
    local arrays = {}
    for dtype, name in pairs(NAMES) do
      arrays[name] = lm.array(DENSE, { order = "F" }):astype(dtype)
    end
    lm.save(folder:path "arrays.npz", arrays, { compress = true })
    lm.save(folder:path "csr.npz", lm.sparse(arrays.complex64))
    lm.save(folder:path "csc.npz", lm.sparse(arrays.complex64):tocsc())
    run [[
arrays = np.load("arrays.npz")
assert sorted(arrays) == sorted(names)
for name in names:
    assert arrays[name].dtype == name and np.array_equal(arrays[name], dense.astype(name)), name
for layout in "csr", "csc":
    S = sp.load_npz(layout + ".npz")
    assert S.format == layout and S.dtype == "complex64" and np.array_equal(S.toarray(), dense)]]
  end)

  it("names what is wrong with a file, in either pointer mode", function()
    run [[
np.savez("objects", x=dense, labels=np.array([{}, None]))
good = dict(format=b"csr", shape=[2, 2], data=[1.0, 2.0], indices=[0, 1], indptr=[0, 1, 2])
np.savez("index", **{**good, "indices": [0, 2]})
np.savez("length", **{**good, "data": [1.0]})
np.savez("shape", **{**good, "shape": [2, 2, 2]})
np.savez("lil", **{**good, "format": b"lil"})
np.savez("blocks", **{**good, "format": b"bsr"})
np.savez("lacking", **{**good, "format": b"coo"})]]
    local causes = {
      objects = "member labels.npy: an array of Python objects", index = ": entry 2 of cols is out of range",
      length = "values", shape = "two extents", lil = "'lil'", blocks = "do not agree", lacking = "row.npy",
    }
    for name, cause in pairs(causes) do
      for _, mode in ipairs { "host", "device" } do
        checks.raises(function() lm.pointer_mode(mode, lm.load, folder:path(name .. ".npz")) end, name .. ".npz", cause)
      end
    end
  end)
end)
