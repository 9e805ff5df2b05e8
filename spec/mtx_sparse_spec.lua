local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"
local system = require "spec.support.system"

local raises = checks.raises

-- `body` has a semicolon for each line's end.
local function mtx(kind, body)
  return "%%MatrixMarket matrix " .. kind .. "\n" .. body:gsub(";", "\n") .. "\n"
end

local function triplets(S)
  local rows, columns, values = S:triplets()
  return { rows:totable(), columns:totable(), nested.values(values) }
end

describe("Matrix Market", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function load(kind, body, options)
    return lm.load(folder:write("a.mtx", mtx(kind, body)), options)
  end

  local function saved(name, A)
    lm.save(folder:path(name), A)
    return lm.load(folder:path(name))
  end

  it("sorts a coordinate file, sums its duplicates and keeps its zeros", function()
    local body = "2 3 4;2 1 3;1 3 1.5;2 1 4;1 2 0"
    local S = load("coordinate real general", body)
    assert.same({ { 2, 3 }, "csr", "f64", lm.device() }, { S.shape, S.format, S.dtype, S.device })
    assert.same({ { 1, 1, 2 }, { 2, 3, 1 }, { 0, 1.5, 7 } }, triplets(S))
    S = load("coordinate real general", body, { format = "csc", dtype = "f32", device = "cpu" })
    assert.same({ "csc", "f32", "cpu" }, { S.format, S.dtype, S.device })
    assert.same({ { 2, 1, 1 }, { 1, 2, 3 }, { 7, 0, 1.5 } }, triplets(S))
  end)

  it("fills in each symmetry, for each field", function()
    for kind, case in pairs {
      ["pattern symmetric"] = { "2 1", "f64", { 1, 1 } },
      ["integer skew-symmetric"] = { "2 1 5", "i64", { -5, 5 } },
      ["real symmetric"] = { "1 2 0.5", "f64", { 0.5, 0.5 } },
      ["complex hermitian"] = { "2 1 2 3", "c128", { 2, -3, 2, 3 } },
    } do
      local S = load("coordinate " .. kind, "2 2 1;" .. case[1])
      assert.same({ case[2], { { 1, 2 }, { 2, 1 }, case[3] } }, { S.dtype, triplets(S) })
    end
  end)

  it("takes memory for the entries, not for the shape or for a header's claim", function()
    assert.same({ { 1 }, { 2e9 }, { 1 } }, triplets(load("coordinate pattern general", "1 2000000000 1;1 2000000000")))
    assert.equal(0, checks.peak_bytes(function()
      raises(function() load("coordinate real general", "9 9 2000000000;1 1 1") end, "a.mtx:2: ", "truncated")
      raises(function() load("coordinate real general", "3000000000 1 0") end, "a.mtx:2: ", "32-bit")
    end))
  end)

  it("names the line of a missing, a surplus or a bad entry, far into a file", function()
    local kind, lines = "coordinate real general", ("1 2 0.25;"):rep(150000)
    assert.same({ 75000 }, load(kind, "2 2 300000;" .. lines .. "% half;;" .. lines).values:totable())
    raises(function() load(kind, "2 2 150001;" .. lines:sub(1, -2)) end, "a.mtx:150002: ", "150000 of 150001")
    raises(function() load(kind, "2 2 149000;" .. lines) end, "a.mtx:149003: ", "more entries")
    raises(function() load(kind, "2 2 300001;" .. lines .. "1 3 1;" .. lines) end, "a.mtx:150003: ", "column is 3")
  end)

  it("rounds every way of writing a number as Lua does", function()
    local random = checks.generator(4)
    local words = { "9007199254740993", "9007199254740993.001", "1e23", "4.9e-324", "0.00000000000000000000123456789",
      "00000000000000000000012.5", "18446744073709551616.05", "1.7976931348623157e308", "0e400", "-.5E+1" }
    for i = #words + 1, 30000 do
      local format = "%." .. random(0, 20) .. ({ "e", "f", "g" })[random(1, 3)]
      words[i] = format:format((random() + random() / 2 ^ 31 - 0.5) * 10 ^ random(-30, 30))
    end
    for i, value in ipairs(load("array real general", "1 30000;" .. table.concat(words, ";"))[1]:totable()) do
      assert(value == tonumber(words[i]), words[i])
    end
  end)

  it("writes text that other programs read", function()
    lm.save(folder:path "a.mtx", lm.sparse(lm.array { { 0, 0.1 }, { 1 / 3, 0 } }))
    local text = mtx("coordinate real general", "2 2 2;1 2 0.1;2 1 0.33333333333333331")
    assert.equal(text, system.read(folder:path "a.mtx"))
    lm.save(folder:path "a.MTX.gz", lm.array({ { 1, 2 }, { 3, -4 } }, { dtype = "i8" }))
    assert.equal(mtx("array integer general", "2 2;1;3;2;-4"), folder:shell("gzip -dc a.MTX.gz").output)
  end)

  it("reads back the same values, in each type", function()
    for _, dtype in ipairs { "i32", "i64", "bf16", "f32", "f64", "c64", "c128" } do
      local A = lm.triu((1000 * lm.random({ 5, 4 }, { dtype = dtype:match "^c" and "c128" or "f64", seed = 1 })))
      A = A:astype(dtype)
      assert.same(nested.values(A.T), nested.values(saved("a.mtx", A.T)))
      assert.same(triplets(lm.sparse(A)), triplets(saved("a.mtx.gz", lm.sparse(A, { format = "csc" }))))
    end
  end)

  it("reads back odd values, empty matrices and many entries", function()
    local S = lm.sparse.coo({ 1, 2, 3, 4 }, { 1, 1, 1, 1 }, { 0 / 0, -math.huge, 5e-324, 0 }, { 4, 1 })
    local values = saved("a.mtx", S).values:totable()
    assert.same({ true, -math.huge, 5e-324, 0 }, { values[1] ~= values[1], unpack(values, 2) })
    assert.same({ 0, 3 }, saved("a.mtx", lm.zeros { 0, 3 }).shape)
    S = saved("a.mtx", lm.sparse(lm.zeros { 2, 3 }))
    assert.same({ { 2, 3 }, 0 }, { S.shape, S.nnz })
    local A = lm.randn({ 300, 250 }, { seed = 2 })
    assert.is_true(lm.eq(A, saved("a.mtx", A)):all())
  end)

  it("refuses what the format lacks, and leaves the old file", function()
    local path, mask = folder:write("a.mtx", "old"), lm.ones({ 2, 2 }, { dtype = "bool" })
    raises(function() lm.save(path, mask) end, "save: ", "a.mtx: ", "no type for bool")
    raises(function() lm.save(path, lm.sparse(mask)) end, "no type for bool")
    raises(function() lm.save(path, lm.ones { 2, 2, 2 }) end, "(2, 2, 2)", "two axes")
    raises(function() lm.save(folder:path "a.npy", lm.sparse(mask)) end, "must end in .npz, .mtx or .mtx.gz")
    raises(function() lm.load(path, { format = "coo" }) end, "format")
    assert.same({ { "a.mtx" }, "old" }, { folder:names(), system.read(path) })
  end)
end)
