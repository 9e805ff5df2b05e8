local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

-- `body` has a semicolon for each line's end.
local function mtx(kind, body)
  return "%%MatrixMarket matrix " .. kind .. "\n" .. body:gsub(";", "\n") .. "\n"
end

local function parts(A)
  local rows = A:totable()
  for _, row in ipairs(rows) do
    for j, z in ipairs(row) do
      row[j] = { z.re, z.im }
    end
  end
  return rows
end

describe("Matrix Market", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function load(text, options)
    return lm.load(folder:write("a.mtx", text), options or { dense = true })
  end

  local function reads(expected, kind, body)
    assert.same(expected, load(mtx(kind, body)):totable())
  end

  local function refuses(line, text, ...)
    checks.raises(function() load(text) end, "mtx_spec.lua:", ("load: %s:%d: "):format(folder:path "a.mtx", line), ...)
  end

  it("reads array files by columns, with each symmetry", function()
    assert.same({ { 1, 3, 5 }, { 2, 4, 6 } }, load(mtx("array real general", "2 3;1;2;3;4;5;6"), {}):totable())
    reads({ { 1, 2, 3 }, { 2, 4, 5 }, { 3, 5, 6 } }, "array real symmetric", "3 3;1;2;3;4;5;6")
    reads({ { 0, -1, -2 }, { 1, 0, -3 }, { 2, 3, 0 } }, "array integer skew-symmetric", "3 3;1;2;3")
    assert.same({ { { 1, 0 }, { 2, -3 } }, { { 2, 3 }, { 4, 0 } } },
      parts(load(mtx("array complex hermitian", "2 2;1 0;2 3;4 0"))))
  end)

  it("reads coordinate files with each field and symmetry, and sums duplicates", function()
    reads({ { 0, 0, 1.5 }, { 7, 0, 0 } }, "coordinate real general", "2 3 3;2 1 3;1 3 1.5;2 1 4")
    reads({ { 0, -4, 0 }, { 4, 0, 1 }, { 0, -1, 0 } }, "coordinate real skew-symmetric", "3 3 2;2 1 4;3 2 -1")
    reads({ { 0, 1 }, { 1, 1 } }, "coordinate pattern symmetric", "2 2 2;2 1;2 2")
    reads({ { 0, 5 }, { 5, 0 } }, "coordinate integer symmetric", "2 2 1;1 2 5")
    for symmetry, image in pairs { symmetric = { 2, 3 }, hermitian = { 2, -3 }, ["skew-symmetric"] = { -2, -3 } } do
      assert.same(image, parts(load(mtx("coordinate complex " .. symmetry, "2 2 1;2 1 2 3")))[1][2])
    end
  end)

  it("gives the field's type, or the one asked for, on the device asked for", function()
    for field, dtype in pairs { real = "f64", double = "f64", pattern = "f64", integer = "i64", complex = "c128" } do
      local A = load(mtx(("coordinate %s general"):format(field), "1 1 0"))
      assert.same({ dtype, lm.device() }, { A.dtype, A.device })
    end
    local A = load(mtx("array integer general", "1 1;3"), { dtype = "f32", device = "cpu" })
    assert.same({ "f32", "cpu", 3 }, { A.dtype, A.device, A:item() })
    checks.raises(function() load(mtx("array complex general", "1 1;1 2"), { dtype = "f64" }) end, "complex", "not f64")
  end)

  it("sums integers exactly beyond 2^53", function()
    reads({ { 1 } }, "coordinate integer general", "1 1 2;1 1 9007199254740993;1 1 -9007199254740992")
  end)

  it("reads empty matrices", function()
    assert.same({ 0, 3 }, load(mtx("array real general", "0 3")).shape)
    assert.same({ 0, 0 }, load(mtx("array real skew-symmetric", "0 0")).shape)
    reads({ { 0 } }, "array real skew-symmetric", "1 1")
  end)

  it("reads numbers as C and Fortran write them", function()
    reads({ { 1500, -0.25, 0.5, 12, 3, math.huge, 0 } }, "array real general",
      "1 7;1.5D+03;-2.5d-1;.5;12.;+3;Inf;1e-999")
    local odd = load(mtx("array real general", "1 2;NaN;-0")):totable()[1]
    assert.is_true(odd[1] ~= odd[1] and 1 / odd[2] < 0)
  end)

  it("reads any line ending, a byte-order mark, capitals, blank lines and comments", function()
    local text = "\239\187\191%%MATRIXMARKET  Matrix\tCOORDINATE Real General \n\n%" .. ("long "):rep(1000)
      .. "\n  2 2\t2\n\n1 1 3 % one\n% between\n \t\n 2  2  4"
    for _, ending in ipairs { "\n", "\r\n", "\r" } do
      local path = folder:write("A.MTX", (text:gsub("\n", ending)))
      assert.same({ { 3, 0 }, { 0, 4 } }, lm.load(path, { dense = true }):totable())
      refuses(9, text:gsub("\n", ending) .. "x", "'4x' is not a number")
    end
  end)

  it("counts lines and keeps numbers whole across its buffer's end", function()
    local count = 220000
    for shift = 0, 4 do
      local text = mtx("coordinate pattern general", (" "):rep(shift) .. "1 1 " .. count) .. ("1 1\r\n"):rep(count)
      assert.equal(count, load(text):item())
      refuses(count + 3, text .. "1 1", "more entries")
    end
  end)

  it("reads gzipped files, and refuses cut or damaged ones", function()
    folder:write("a.mtx", mtx("array real general", "1000 1" .. (";2.5"):rep(1000)))
    local bytes = folder:shell("gzip -c a.mtx").output
    assert.equal(2.5, lm.load(folder:write("a.mtx.GZ", bytes)):get(1000, 1))
    checks.raises(function() lm.load(folder:write("a.mtx.gz", bytes:sub(1, -5))) end, "gzip data is truncated")
    checks.raises(function() lm.load(folder:write("a.mtx.gz", bytes:sub(1, -9) .. "12345678")) end, "is damaged")
  end)

  it("refuses a bad header, with its line", function()
    refuses(1, "2 2 1\n1 1 1\n", "not a Matrix Market file")
    refuses(1, "\255\254%\0%\0M\0", "UTF-16")
    refuses(1, mtx("coordinate real", "1 1 0"), "five words")
    refuses(1, "%%MatrixMarket vector array real general\n", "must be matrix, not 'vector'")
    refuses(1, mtx("dense real general", "1 1"), "coordinate or array, not 'dense'")
    refuses(1, mtx("array text general", "1 1"), "not 'text'")
    refuses(1, mtx("array pattern general", "1 1"), "not 'pattern'")
    refuses(1, mtx("array real upper", "1 1"), "not 'upper'")
    refuses(2, mtx("array real general", "% only"), "ends before its sizes")
    refuses(3, mtx("coordinate real general", "%;2 2"), "'rows columns entries'")
    refuses(2, mtx("array real general", "2 -2"), "the column count is negative")
    refuses(2, mtx("array real general", "2.5 2"), "the row count must be an integer")
    refuses(2, mtx("coordinate real symmetric", "2 3 0"), "must be square, not 2 by 3")
    refuses(2, mtx("array real general", "%" .. ("x"):rep(2 ^ 20)), "longer than 1 MiB")
  end)

  it("refuses sizes beyond the file or the memory, before allocating", function()
    assert.equal(0, checks.peak_bytes(function()
      refuses(2, mtx("array real general", "10000 10000;1"), "truncated", "100000000 entries")
      refuses(2, mtx("array real general", "9000000000000000000 9000000000000000000"), "truncated")
      refuses(2, mtx("coordinate real general", "100000000 100000000 1;1 1 1"), "as a dense array", "max_bytes")
    end))
  end)

  it("refuses a bad entry, with its line", function()
    local real = "coordinate real general"
    refuses(4, mtx(real, "2 2 2;1 1 1;3 1 1"), "the row is 3, but must be from 1 to 2")
    refuses(3, mtx(real, "2 2 1;1 0 1"), "the column is 0")
    refuses(3, mtx(real, "2 2 1;1.5 1 1"), "the row must be an integer, not '1.5'")
    refuses(3, mtx(real, "2 2 1;1 1"), "'row column value', but the line has 2 words")
    refuses(3, mtx(real, "2 2 1;1 1 1 2"), "has 4 words")
    refuses(3, mtx(real, "2 2 1;1 1 1,5"), "'1,5' is not a number", "decimal mark")
    refuses(3, mtx(real, "2 2 1;1 1 1D999"), "1D999 is too large")
    refuses(3, mtx(real, "2 2 2;1 1 1"), "truncated", "1 of 2 entries")
    refuses(4, mtx(real, "2 2 1;1 1 1;2 2 1"), "more entries than the 1")
    refuses(3, mtx("array integer general", "1 1;1.5"), "must be an integer")
    refuses(4, mtx("coordinate integer general", "1 1 2;1 1 9223372036854775807;1 1 1"), "too large for i64")
    refuses(3, mtx("coordinate real skew-symmetric", "2 2 1;1 1 1"), "diagonal")
    refuses(4, mtx("coordinate real symmetric", "2 2 2;2 1 1;1 2 1"), "one triangle")
  end)
end)
