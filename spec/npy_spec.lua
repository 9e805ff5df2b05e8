local ffi = require "ffi"
local lfs = require "lfs"
local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

local function packed(c_type, values, big_endian)
  local parts = {}
  for i, value in ipairs(values) do
    local bytes = ffi.string(ffi.new(c_type .. "[1]", value), ffi.sizeof(c_type))
    parts[i] = big_endian and bytes:reverse() or bytes
  end
  return table.concat(parts)
end

local function npy_with(dictionary, data, version)
  local length = packed((version or 1) == 1 and "uint16_t" or "uint32_t", { #dictionary + 1 })
  return "\147NUMPY" .. string.char(version or 1, 0) .. length .. dictionary .. "\n" .. (data or "")
end

local function npy(descr, shape, data, order, version)
  local dictionary = "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }"
  return npy_with(dictionary:format(descr, order == "F" and "True" or "False", shape), data, version)
end

describe(".npy", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function load(bytes, options)
    return lm.load(folder:write("a.npy", bytes), options)
  end

  local function refuses(bytes, ...)
    checks.raises(function() load(bytes) end, "npy_spec.lua:", "load: " .. folder:path "a.npy" .. ": ", ...)
  end

  local function saved(A)
    lm.save(folder:path "a.npy", A)
    return system.read(folder:path "a.npy")
  end

  describe("loading", function()
    for _, case in ipairs {
      { "i1", "int8_t", "i8", { -128, 127 } }, { "u1", "uint8_t", "u8", { 0, 255 } },
      { "i2", "int16_t", "i32", { -32768, 258, -1 } }, { "u2", "uint16_t", "u32", { 65535, 258, 1 } },
      { "i4", "int32_t", "i32", { -2 ^ 31, 258 } }, { "u4", "uint32_t", "u32", { 2 ^ 32 - 1, 258 } },
      { "i8", "int64_t", "i64", { -2 ^ 53, 258 } }, { "u8", "uint64_t", "i64", { 2 ^ 62, 258 } },
      { "f4", "float", "f32", { 1.5, -math.huge } }, { "f8", "double", "f64", { 0.1, -1e300 } },
    } do
      local code, c_type, dtype, values = unpack(case)
      it(("reads %s as %s in both byte orders"):format(code, dtype), function()
        for _, order in ipairs { "<", ">" } do
          local A = load(npy(order .. code, ("(%d,)"):format(#values), packed(c_type, values, order == ">")))
          assert.equal(dtype, A.dtype)
          assert.same(values, A:totable())
        end
      end)
    end

    it("reads booleans, halves and complex numbers", function()
      assert.same({ false, true, true }, load(npy("|b1", "(3,)", "\0\1\7")):totable())
      assert.same({ 0, 1, 1 }, load(npy("|b1", "(3,)", "\0\1\7"), { dtype = "u8" }):totable())
      assert.same({ 1, -2.5 }, load(npy(">f2", "(2,)", "\60\0\193\0")):totable())
      for code, c_type in pairs { c8 = "float", c16 = "double" } do
        local z = load(npy(">" .. code, "(2,)", packed(c_type, { 1, 2, 3, -4 }, true)))[2]
        assert.same({ 3, -4 }, { z.re, z.im })
      end
    end)

    it("reads both orders in every version", function()
      local data = packed("double", { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 })
      for version = 1, 3 do
        assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, load(npy("<f8", "(2, 3)", data, "C", version)):totable())
        assert.same({ { 1, 3, 5 }, { 2, 4, 6 } }, load(npy("<f8", "(2, 3)", data, "F", version)):totable())
      end
      assert.same({ { { 1, 7 }, { 3, 9 }, { 5, 11 } }, { { 2, 8 }, { 4, 10 }, { 6, 12 } } },
        load(npy("<f8", "(2, 3, 2)", data, "F"), { dtype = "f32" }):totable())
    end)

    it("reads 0-d and empty arrays, and other writers' headers", function()
      local one = packed("double", { 2.5 })
      assert.same({}, load(npy("<f8", "()", one)).shape)
      assert.equal(2.5, load(npy("<f8", "()", one)):item())
      assert.same({ 3, 0, 2 }, load(npy("<f8", "(3, 0, 2)", "", "F")).shape)
      local dictionary = [[{ u"shape":(1L,1L),"fortran_order" : False,'descr':u'=f8'}]]
      assert.same({ { 2.5 } }, load(npy_with(dictionary, one)):totable())
    end)

    it("takes a type, a device and an extension in capitals", function()
      local A = lm.load(folder:write("A.NPY", npy("<i4", "(2,)", packed("int32_t", { 3, -4 }))),
        { dtype = "f32", device = "cpu" })
      assert.same({ "f32", "cpu", { 3, -4 } }, { A.dtype, A.device, A:totable() })
      assert.equal(lm.device(), lm.load(folder:path "A.NPY").device)
      checks.raises(function() load(npy("<c8", "(0,)"), { dtype = "f32" }) end, "complex", "not f32")
      checks.raises(function() lm.load(folder:path "A.NPY", { type = "f32" }) end, "load: ", "type")
    end)

    it("refuses by name what no array can hold", function()
      refuses(npy("|O", "(1,)", "pickle"), "Python objects ('|O')")
      refuses(npy("<U3", "(0,)"), "strings")
      refuses(npy("<M8[ns]", "(0,)"), "dates")
      refuses(npy("<f16", "(0,)"), "extended-precision")
      refuses(npy("<u8", "(1,)", ("\255"):rep(8)), "uint64", "18446744073709551615")
      refuses(npy_with "{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (0,)}", "structured")
      refuses(npy("<f8", "(1, 1, 1, 1, 1, 1, 1, 1, 0)"), "more than 8 axes")
    end)

    it("refuses a header that claims more than the file holds, before allocating", function()
      assert.equal(0, checks.peak_bytes(function()
        refuses(npy("<f8", "(1000, 1000)", "short"), "truncated", "8000000 bytes", "has 5")
        refuses(npy("<f8", "(4294967296, 4294967296)"), "truncated")
        refuses("\147NUMPY\2\0\255\255\255\255{", "4294967295 bytes long")
      end))
    end)

    it("refuses damaged headers", function()
      refuses("", "empty")
      refuses("1,2,3\n4,5,6\n", "not a .npy file")
      refuses(npy("<f8", "(0,)", "", "C", 4), "version 4.0")
      refuses(npy("<f8", "(-1,)"), "expected an extent")
      refuses(npy("<f8", "(2.5,)"), "expected an extent")
      refuses(npy("<f8", "(99999999999999999999,)"), "expected an extent")
      refuses(npy_with "{'descr': '<f8', 'shape': (0,)}", "no 'fortran_order'")
      refuses(npy_with "{'descr': '<f8', 'colour': 1}", "unknown key 'colour'")
    end)

    it("refuses every truncation, and survives any changed byte", function()
      local whole, random = npy("<i2", "(2, 3)", ("\1"):rep(12)), checks.generator(1)
      for length = 0, #whole - 1 do
        refuses(whole:sub(1, length))
        local ok, result = pcall(load, whole:sub(1, length) .. string.char(random(0, 255)) .. whole:sub(length + 2))
        assert.is_true(ok and result.size <= 12 or result:find("a.npy: ", 1, true) ~= nil)
      end
    end)

    it("names a file that cannot be read", function()
      lfs.mkdir(folder:path "folder.npy")
      folder:shell "mkfifo pipe.npy"
      checks.raises(function() lm.load(folder:path "none.npy") end, "none.npy: No such file")
      checks.raises(function() lm.load(folder:path "folder.npy") end, "folder.npy: not a regular file")
      checks.raises(function() lm.load(folder:path "pipe.npy") end, "pipe.npy: not a regular file")
      checks.raises(function() lm.load "a.txt" end, "a.txt: the name must end in .npy, .npz, .mtx, .mtx.gz")
      checks.raises(function() lm.load() end, "load: the path must be a string")
    end)
  end)

  describe("saving", function()
    it("writes the format's own layout", function()
      local function padded(descr, order, shape, data)
        local dictionary = ("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }"):format(descr, order, shape)
        return npy_with(dictionary .. (" "):rep(-(#dictionary + 11) % 64), data)
      end
      local A, data = lm.array { { 1, 2, 3 }, { 4, 5, 6 } }, packed("double", { 1, 2, 3, 4, 5, 6 })
      assert.equal(padded("<f8", "False", "(2, 3)", data), saved(A))
      assert.equal(padded("<f8", "True", "(3, 2)", data), saved(A.T))
      assert.equal(padded("|u1", "False", "(2,)", "\7\9"), saved(lm.array({ 7, 9 }, { dtype = "u8" })))
      assert.equal(padded("<f8", "False", "()", data:sub(-8)), saved(A:at(2, 3)))
      assert.equal(padded("<f8", "False", "(0, 3)", ""), saved(lm.zeros { 0, 3 }))
    end)

    it("reads back every type with the same bits", function()
      for _, code in ipairs { "i1", "u1", "i4", "u4", "i8", "f2", "f4", "f8", "c8", "c16" } do
        local data = ("\255\254\1\128\127\3\249\255"):rep(6):sub(1, 3 * code:sub(2))
        local bytes = saved(load(npy("<" .. code, "(3,)", data)))
        assert.matches(code .. "'", bytes, 1, true)
        assert.equal(data, bytes:sub(129))
      end
      assert.same({ true, false }, load(saved(lm.array({ true, false }, { dtype = "bool" }))):totable())
    end)

    it("writes any view #sanitize", function()
      local A = lm.range(1, 24):reshape { 2, 3, 4 }
      for _, view in ipairs { A.T, A:slice({}, { 3, 1, -1 }, { 2, 4, 2 }), A:at(1, 2):expand { 3, 4 } } do
        assert.same(view:totable(), load(saved(view)):totable())
      end
    end)

    it("streams an array of several chunks in both directions", function()
      local count = 2 ^ 20 + 3
      local A = lm.range(1, 2 * count):reshape { 2, count }
      for _, view in ipairs { A, A:reshape { count, 2 }, A:slice({}, { count, 1, -1 }) } do
        lm.save(folder:path "a.npy", view)
        local file = assert(io.open(folder:path "a.npy", "rb"))
        assert.equal(128 + 16 * count, file:seek "end")
        file:close()
        for _, dtype in ipairs { "i64", "i32" } do
          local flat, expected = lm.load(folder:path "a.npy", { dtype = dtype }):reshape { -1 }, view:reshape { -1 }
          for _, i in ipairs { 1, 2 ^ 20, 2 ^ 20 + 1, count, count + 1, 2 ^ 21, 2 ^ 21 + 1, 2 * count } do
            assert.equal(expected[i], flat[i])
          end
        end
      end
    end)

    it("keeps the old file, and leaves no other, when it fails", function()
      local path = folder:write("a.npy", "old")
      checks.raises(function() lm.save(path, lm.empty({ 2 }, { dtype = "bf16" })) end, "save: ", "no type for bf16")
      checks.raises(function() lm.save(path, lm.ones { 1 }:expand { 2 ^ 50 }) end, "the disk has")
      checks.raises(function() lm.save(path, { 1, 2 }) end, "save: A must be an array")
      local code = "local lm = require 'lumat' lm.save('a.npy', lm.ones { 10000 })"
      local result = folder:shell("trap '' XFSZ; ulimit -f 8; " .. system.lumat("--device", "cpu", "-e", code))
      assert.matches("save: a.npy: File too large", result.errors, 1, true)
      assert.equal("old", system.read(path))
      assert.same({ "a.npy" }, folder:names())
    end)

    it("names a place that cannot be written", function()
      local A = lm.ones { 2 }
      lfs.mkdir(folder:path "folder.npy")
      checks.raises(function() lm.save(folder:path "none/a.npy", A) end, "none/a.npy: No such file")
      checks.raises(function() lm.save(folder:path "folder.npy", A) end, "not a regular file")
      checks.raises(function() lm.save(folder:path "a.txt", A) end, "a.txt: the name must end in .npy")
    end)

    it("keeps a link and the permissions of the file that it replaces", function()
      folder:shell "echo old >real && chmod 640 real && ln -s real link.NPY"
      lm.save(folder:path "link.NPY", lm.array { 1, 2 })
      assert.equal("link", lfs.symlinkattributes(folder:path "link.NPY", "mode"))
      assert.equal("rw-r-----", lfs.attributes(folder:path "real", "permissions"))
      assert.same({ 1, 2 }, lm.load(folder:path "link.NPY"):totable())
    end)
  end)
end)
