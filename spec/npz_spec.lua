local lfs = require "lfs"
local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

local TYPES = { "bool", "i8", "u8", "i32", "u32", "i64", "f16", "f32", "f64", "c64", "c128" }

describe(".npz", function()
  local folder, path
  before_each(function()
    folder = system.folder()
    path = folder:path "a.NPZ"
  end)
  after_each(function() folder:remove() end)

  local function same(A, B)
    assert.same({ A.shape, A.dtype, true }, { B.shape, B.dtype, A:eq(B):all() })
  end

  for _, compress in ipairs { false, true } do
    it("gives back views of every type, with compress = " .. tostring(compress), function()
      local saved = { ["naïve name/1"] = lm.array(3), empty = lm.zeros { 0, 2 }, format = lm.ones { 2 } }
      for _, dtype in ipairs(TYPES) do
        saved[dtype] = (lm.range(0, 23) % 7):reshape({ 2, 3, 4 }):astype(dtype).T:slice({}, { 4, 1, -2 })
      end
      saved.long = lm.range(1, 100000)
      lm.save(path, saved, { compress = compress })
      assert.equal(compress, lfs.attributes(path, "size") < 800000)
      local loaded = lm.load(path)
      for name, A in pairs(saved) do
        same(A, loaded[name])
        loaded[name] = nil
      end
      assert.same({}, loaded)
    end)
  end

  it("holds no array at all", function()
    lm.save(path, {})
    assert.same({}, lm.load(path))
  end)

  it("keeps a sparse matrix's format, type and stored zeros", function()
    for _, format in ipairs { "csr", "csc" } do
      local S = lm.sparse.coo({ 1, 3, 3 }, { 4, 1, 2 }, { 5, 0, 7 }, { 3, 4 }, { format = format, dtype = "f32" })
      lm.save(path, S)
      local T = lm.load(path)
      assert.same({ format, 3 }, { T.format, T.nnz })
      same(S:todense(), T:todense())
      assert.equal("csr", lm.load(path, { format = "csr" }).format)
      same(S:todense():astype "c64", lm.load(path, { dense = true, dtype = "c64" }))
      lm.save(path, S - S)
      assert.equal(0, lm.load(path).nnz)
    end
  end)

  it("refuses what it cannot hold, and keeps the old file", function()
    lm.save(path, { x = lm.ones { 2 } })
    local old, A = system.read(path), lm.ones { 2 }
    checks.raises(function() lm.save(path, A) end, "save: ", "{x = array}")
    checks.raises(function() lm.save(path, { A }) end, "each key of the table")
    checks.raises(function() lm.save(path, { x = 1 }) end, "x must be an array")
    checks.raises(function() lm.save(path, { S = lm.sparse.eye(2) }) end, "S must be an array, not a sparse")
    checks.raises(function() lm.save(path, { a = A, b = A:astype "bf16" }) end, "no type for bf16")
    checks.raises(function() lm.save(path, { ["\255"] = A }) end, "UTF-8")
    checks.raises(function() lm.save(path, { x = A:unsqueeze(1):expand { 2 ^ 50, 2 } }) end, "the disk has")
    assert.same({ old, { "a.NPZ" } }, { system.read(path), folder:names() })
  end)

  it("notices a file that is cut short or has a changed byte", function()
    lm.save(path, { x = lm.zeros { 1000 } })
    local bytes = system.read(path)
    local function refuses(damaged, ...)
      checks.raises(function() lm.load(folder:write("b.npz", damaged)) end, "b.npz", ...)
    end
    refuses(bytes:sub(1, 4000), "not a .npz file, or a truncated one")
    refuses(bytes:sub(1, 4000) .. "!" .. bytes:sub(4002), "member x.npy", "damaged")
    refuses((bytes:gsub("%(1000,%), }   ", "(9000000,), }")), "member x.npy")
  end)

  it("refuses a member that claims more than the file can hold", function()
    lm.save(path, { x = lm.zeros { 1000 } }, { compress = true })
    local claims = system.read(path):gsub("\192\31%z%z", "\0\0\0\127") -- its size, 8128, becomes 2 GiB
    checks.raises(function() lm.load(folder:write("b.npz", claims)) end, "claims more bytes")
  end)
end)
