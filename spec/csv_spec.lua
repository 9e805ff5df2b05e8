local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

describe("CSV and TSV", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function load(text, options, name)
    return lm.load(folder:write(name or "a.csv", text), options)
  end

  local function reads(rows, names, text, options, name)
    local A, found = load(text, options, name)
    assert.same({ rows, names }, { A:totable(), found }, text)
  end

  local function refuses(line, text, options, ...)
    local place = "load: " .. folder:path "a.csv" .. (line and ":" .. line or "") .. ": "
    checks.raises(function() load(text, options) end, "csv_spec.lua:", place, ...)
  end

  local clean, ab = { { 1.5, -2 }, { 1234.25, 4e-3 } }, { "a", "b" }

  it("reads one table in all the ways that people save it", function()
    for _, text in ipairs {
      "a,b\n1.5,-2\n1234.25,4e-3",
      "\239\187\191a,b\r\n1.5,-2\r\n1234.25,0.004\r\n",
      "a,b\r1.5,-2\r1234.25,.004\r",
      "a;b\n1,5;-2\n1234,25;4,0E-03\n",
      "a;b\n1.5;-2\n1234.25;0.004\n",
      "a;b\n1,5;\226\136\1462\n1.234,25;0,004\n",
      "a;b\n1,5;-2\n1\194\160234,25;0,004\n",
      "a;b\n1.5;-2\n1'234.25;0.004\n",
      "a\tb\n1,5\t-2\n1234,25\t0,004\n",
      "a|b\n1.5|-2\n1234.25|0.004\n",
      "a , b\n 1.5,\t-2 \n+1234.25,\t0.004\n",
      '"a","b"\n"1.5","-2"\n"1,234.25","0.004"\n',
      'a,b\n"1,5",-2\n"1234,25","0,004"\n',
      "\n\na,b\n\n1.5,-2\n,\n  \n1234.25,0.004\n,\n\n",
      "a,b,\n1.5,-2,\n1234.25,0.004,\n",
      "a,b\n1.5,-2,,\n1234.25,0.004\n",
      "a;b;\n1,5;-2\n1234,25;0,004\n",
      'Pipes of 5"\n\na,b\n1.5,-2\n1234.25,0.004\n',
      "Doses, by age;\nSecond title;\n;\na;b\n1,5;-2\n1234,25;0,004\n",
      '"Doses, by\nage",\na,b\n1.5,-2\n1234.25,0.004\n',
      "sep=:\r\na:b\r\n1.5:-2\r\n1234.25:0.004\r\n",
      '\239\187\191"sep=;"\na;b\n1,5;-2\n1234,25;0,004\n',
    } do
      reads(clean, ab, text)
    end
    reads(clean, ab, "a\tb\n1.5\t-2\n1234.25\t0.004\n", nil, "A.TSV")
    reads(clean, nil, "1.5,-2\n1234.25,0.004\n")
    reads(clean, nil, "Title;\n1,5;-2;\n1234,25;0,004;\n")
    reads({ { 1, 2, 3 } }, { "a", "b", "c" }, "Sales, 2024\na,b,c\n1,2,3\n")
    reads({ { 1, 2 } }, nil, '"1","2"')
    reads({ { 1, 2 } }, { "2020", "2021" }, '"2020","2021"\n1,2\n')
    reads({ { 0, 7 } }, { "", "a" }, ",a\n0,7\n")
    reads({ { 1.234 }, { 5 } }, { "a" }, "a\n1.234\n5\n")
    assert.same({ 0, 2 }, load("a,b\n").shape)
  end)

  it("reads an empty cell as NaN", function()
    local function missing(text) return lm.isnan((load(text))):totable() end
    assert.same({ { true, false, true }, { true, true, false } }, missing "a,b,c\n,1,\nNA,#N/A,-inf\n")
    assert.same({ { false, true }, { false, false } }, missing "1,\n2,3\n")
    assert.same({ { false }, { true }, { false } }, missing 'a\n1\n""\n\n2\n')
    assert.same({ { false, true } }, missing "a\tb\n1\t\n")
  end)

  it("takes Na for a name, and points to skip where comments hide the header", function()
    reads({ { 1 }, { 2 } }, { "Na" }, "Na\n1\n2\n")
    reads({ { 1, 2 } }, { "Na", "K" }, "Na,K\n1,2\n")
    refuses(2, "# made by x, v2\n# more\na,b\n1,2\n", nil, "skip = n")
  end)

  it("names the option where a file can be read in two ways", function()
    local grouped = 'a,b\n1,2\n"1,234",3\n'
    refuses(3, grouped, nil, "'1,234'", 'decimal = ","')
    reads({ { 1, 2 }, { 1234, 3 } }, ab, grouped, { thousands = "," })
    reads({ { 1, 2 }, { 1.234, 3 } }, ab, grouped, { decimal = "," })
    refuses(2, "a;b\n1.234;5\n", nil, "'1.234'", "decimal")
    reads({ { 1234, 5 }, { 1, 0.5 } }, ab, "a;b\n1.234;5\n1;0,5\n")
    refuses(1, "a\n1,5\n2,5\n", nil, 'decimal = ","', "skip = 1")
    reads({ { 1.5 }, { 2 } }, { "a" }, "a\n1,5\n2\n", { decimal = "," })
    reads({ { 1, 5 } }, nil, "a\n1,5\n", { skip = 1 })
    refuses(1, "id,2020\n1,2\n", nil, "header = true")
    reads({ { 1, 2 } }, { "id", "2020" }, "id,2020\n1,2\n", { header = true })
    refuses(2, "a,b\nkg,m\n1,2\n", nil, "'kg' in column 1 (a) is not a number", "skip")
    refuses(2, "a;b\n1 234,5;1\n", nil, 'thousands = " "')
    reads({ { 1234.5, 1 } }, ab, "a;b\n1 234,5;1\n", { thousands = " " })
    refuses(2, "a b\n1.5 2.5\n", nil, "separator")
    reads({ { 1.5, 2.5 } }, ab, "a b\n1.5 2.5\n", { separator = " " })
    refuses(3, "a;b\n1,5;2\n1.5;2\n", nil, "'1.5'", "decimal comma")
  end)

  it("reads the columns that are asked for", function()
    local text = 'name,x,y\n"Doe, ""J""",1,2\nRoe,3,4\n'
    refuses(2, text, nil, [['Doe, "J"' in column 1 (name) is not a number]], "columns = {")
    reads({ { 2, 1 }, { 4, 3 } }, { "y", "x" }, text, { columns = { "y", 2 } })
    reads({ { 1 }, { 3 } }, nil, "p,1\nq,3\n", { columns = { 2 }, header = false })
    refuses(1, text, { columns = { "z" } }, "'z'", "no such name")
    refuses(1, text, { columns = { 4 } }, "1 to 3")
    refuses(1, "a,a\n1,2\n", { columns = { "a" } }, "more than once")
    refuses(1, "1,2\n", { columns = { "a" } }, "no header")
  end)

  it("gives the line and the cause for a bad file", function()
    refuses(4, "a,b\n1,2\n\n3\n", nil, "1 cell, but the header on line 1 has 2")
    refuses(2, "1,2\r\n3,4,5\r\n", nil, "3 cells, but the first row on line 1 has 2")
    refuses(2, "1,2,\n3,4\n5,6,7\n", nil, "2 cells")
    refuses(4, '"a\nb",c\n1,2\n3,4x\n', nil, "'4x' in column 2 (c)")
    refuses(3, 'a,b\n1,2\n3,"4\n5,6\n', nil, "never closed")
    refuses(2, "a\n1e999\n", nil, "f64 can hold")
    refuses(3, "a\n1\n0x10\n", nil, "not a number")
    refuses(3, "a,b\n1,2\n\0\0\0", nil, "zero byte")
    refuses(nil, "\255\254a\0,\0b\0", nil, "UTF-16")
    refuses(nil, "a\0,\0b\0", nil, "UTF-16")
    refuses(nil, "PK\3\4\20\0", nil, "workbook")
    refuses(nil, "\n,,\n", nil, "no rows")
    refuses(nil, "1\n", { skip = 5 }, "no rows after skip")
    for message, options in pairs {
      separator = { separator = "1" }, decimal = { decimal = ";" }, ["0 or more"] = { skip = -1 },
      ["a list"] = { columns = {} }, both = { decimal = ",", thousands = "," }, sep = { sep = ";" },
    } do
      checks.raises(function() load("1\n", options) end, "load: ", message)
    end
  end)

  it("keeps integers exact", function()
    local text = "a,\n9007199254740993,\n-9223372036854775808,\n"
    refuses(2, text, nil, 'dtype = "i64"')
    assert.equal(2 ^ 53, load(text, { dtype = "f64" }):get(1, 1))
    lm.save(folder:path "b.csv", (load(text, { dtype = "i64" })))
    assert.equal("9007199254740993\n-9223372036854775808\n", system.read(folder:path "b.csv"))
    refuses(2, "1,2\n3,\n", { dtype = "i32" }, "not an integer")
    refuses(1, "1,\n3,4\n", { dtype = "i32" }, "column 2 is empty")
    for dtype, range in pairs { i8 = { -128, 127 }, u8 = { 0, 255 }, i32 = { -2 ^ 31, 2 ^ 31 - 1 },
      u32 = { 0, 2 ^ 32 - 1 } } do
      local ends, options = ("%d,%d\n"):format(unpack(range)), { dtype = dtype }
      assert.same({ range }, load(ends, options):totable())
      refuses(2, ("%s%d,0\n"):format(ends, range[1] - 1), options, "column 1 is out of the range of " .. dtype)
      refuses(2, ("%s0,%d\n"):format(ends, range[2] + 1), options, "column 2 is out of the range of " .. dtype)
    end
  end)

  it("reads back what it saved", function()
    local A = lm.randn({ 7, 40 }, { seed = 1 }).T * 10 ^ (lm.range(-3, 3) * 90.5)
    local edges = lm.array { { 1.234, -0.0, 1 / 0, -1 / 0, 5e-324, 2 ^ 63, 2 ^ 55 } }
    for _, case in ipairs { { "a.csv" }, { "a.tsv" }, { "a.csv", { decimal = "," } }, { "a.csv", { separator = ";" } },
      { "a.tsv", { decimal = "," } } } do
      for _, B in ipairs { A, edges, lm.array { { 1.234, 2 } }, lm.random({ 3, 2 }, { dtype = "f32" }),
        lm.array { { 1.5 }, { 2.5 } } } do
        lm.save(folder:path(case[1]), B, case[2])
        assert.same(B:totable(), lm.load(folder:path(case[1])):totable())
      end
    end
    lm.save(folder:path "a.csv", lm.array { 0 / 0, 2 })
    assert.same({ { true }, { false } }, lm.isnan((lm.load(folder:path "a.csv"))):totable())
  end)

  it("keeps names as text, and from running as formulas", function()
    local path = folder:path "a.csv"
    lm.save(path, lm.ones { 1, 3 }, { names = { "=1+1", 'a "b"', "@x" } })
    assert.equal([["'=1+1","a ""b""","'@x"]] .. "\n1,1,1\n", system.read(path))
    for _, names in ipairs {
      { "=cmd|' /C calc'!A0", "+1", "-x", " =1", "\t=1", "'=1", "''-1", "'tis", "'" }, { "2020", "2021" },
      { "1,5", "2,5" }, { "a", "" }, { "", "a", "7" }, { "a;b;c", "line\r\nbreak", " x " }, { "NA" }, { "größe" },
      { "sep=;" },
    } do
      for rows = 0, 2 do
        lm.save(path, lm.ones { rows, #names }, { names = names })
        local A, found = lm.load(path)
        assert.same({ { rows, #names }, names }, { A.shape, found })
      end
    end
  end)

  it("refuses what a table cannot hold, and keeps the old file", function()
    local path = folder:write("a.csv", "old")
    for message, case in pairs {
      c128 = { lm.ones({ 1 }, { dtype = "c128" }) }, bool = { lm.ones({ 1 }, { dtype = "bool" }) },
      ["(1, 1, 1)"] = { lm.ones { 1, 1, 1 } }, ["A is empty"] = { lm.ones { 0, 2 } }, sparse = { lm.sparse.eye(2) },
      ["names has 1"] = { lm.eye(2), { names = { "a" } } }, ["a column's name"] = { lm.eye(2), { names = { 1, 2 } } },
      both = { lm.eye(2), { separator = ",", decimal = "," } },
    } do
      checks.raises(function() lm.save(path, case[1], case[2]) end, "save: ", message)
    end
    assert.same({ "old", { "a.csv" } }, { system.read(path), folder:names() })
  end)

  it("reads a real table as a German spreadsheet saves it", function()
    local path = checks.data_path "tables/diabetes.csv"
    if not path then return pending "needs LUMAT_TEST_DATA" end
    local A, names = lm.load(path)
    assert.same({ { 442, 11 }, "bmi", 32.1 }, { A.shape, names[3], A:get(1, 3) })
    local text = system.read(path):gsub("[,.\n]", { [","] = ";", ["."] = ",", ["\n"] = ";\r\n" })
    reads(A:totable(), names, "\239\187\191Diabetes, 2004;;;\r\n;;;\r\n" .. text)
  end)
end)
