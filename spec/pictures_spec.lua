local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

describe("pictures", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  local function printed(code)
    local stdout, parts = io.stdout, {}
    local function write(_, ...) parts[#parts + 1] = table.concat { ... } end
    rawset(io, "stdout", { write = write })
    local ok, problem = pcall(setfenv(assert(loadstring(code)), { lm = lm, path = folder:path "a.svg" }))
    rawset(io, "stdout", stdout)
    assert(ok, problem)
    return table.concat(parts)
  end

  it("spy puts a dot at each stored entry, and at each dense element that is not zero", function()
    local picture = "┌──┐\n│⠡⡈│\n│⠂⠀│\n└──┘\n"
    local make = "S = lm.sparse.coo({1, 3, 1, 4, 6}, {1, 2, 4, 3, 1}, {1, 1, 1, 1, lm.complex(0, 1)}, {6, 4}) "
    assert.equal(("T\n" .. picture .. "6 x 4, 5 entries\n"):rep(2) .. picture .. "6 x 4, 5 entries\n", printed(make
      .. "S:tocsc():spy{title = 'T'} lm.spy(S:todense(), {title = 'T'}) lm.pointer_mode('device', lm.spy, S * 0)"))
  end)

  it("spy and heatmap reduce a large matrix to blocks", function()
    local spy = printed "lm.spy(lm.sparse.eye(1e6))"
    assert.matches("│⠑⢄⠀.*⠀⠑⢄│\n└.*1000000 entries; a dot is 12500 x 12500\n$", spy)
    local make = "A = lm.zeros{41, 3} A[41] = 4 A:set(1, 1, 6) "
    for _, matrix in ipairs { "A", "lm.sparse(A)" } do
      -- A tall matrix keeps its columns apart. The last block has two rows, and the rest three.
      local rows = "│██····│\n" .. ("│······│\n"):rep(12) .. "│██████│\n"
      assert.equal("┌──────┐\n" .. rows .. "└──────┘\n41 x 3, from · 0 to █ 2\n",
        printed(make .. matrix .. ":heatmap()"))
    end
    assert.matches("│⠁⠀.*⠀⠈│\n└.*; a dot is 1 x 100\n$",
      printed "lm.sparse.coo({1, 1}, {1, 8000}, {1, 1}, {3, 8000}):spy()")
  end)

  it("heatmap shades the largest numbers", function()
    assert.matches("│██··▒▒│", printed "lm.heatmap{{1e308, -1e308, 0}}")
  end)

  it("have no more cells than a small file has pixels", function()
    local gnuplot, rows = require "lumat.gnuplot", nil
    local draw = gnuplot.draw
    finally(function() gnuplot.draw = draw end)
    function gnuplot.draw(_, _, commands) rows = select(2, commands[1]:gsub("\n%d", "")) - 1 end -- one is padding
    lm.spy(lm.sparse.eye(1200), { file = "a.png" })
    assert.equal(400, rows)
    lm.spy(lm.sparse.eye(1200), { file = "a.png", height = 300 })
    assert.equal(120, rows)
  end)

  it("refuse bad arguments by name", function()
    local y, raises = lm.ones { 3 }, checks.raises
    raises(function() lm.plot(lm.ones { 2 }, y) end, "pictures_spec.lua:", "plot: x has 2 points, but y has 3")
    raises(function() lm.plot(y, { colour = "red" }) end, "unknown option 'colour'")
    raises(function() lm.plot(y, y, { title = 3 }) end, "title must be a string")
    raises(function() lm.plot(y, { legend = { "a", "b" } }) end, "legend must be a list of 1 strings")
    raises(function() lm.plot(y, { file = "a.jpg" }) end, "must end in .png or .svg")
    raises(function() lm.plot(y, { width = 1e9 }) end, "width must be a whole number")
    raises(function() lm.plot(-y, { logy = true }) end, "no point is finite and positive")
    raises(function() lm.plot(y:astype "c64") end, "y is complex")
    local freed = lm.eye(2)
    freed:free()
    raises(function() lm.spy(freed) end, "spy: A must be a matrix, not an array that has been freed")
    raises(function() lm.plot(y:unsqueeze(1):expand { 2 ^ 40, 3 }) end, "at most 1000000 points")
    raises(function() lm.heatmap(y) end, "heatmap: A has shape (3), but must be a matrix")
    raises(function() lm.heatmap(lm.zeros { 2, 2 } / 0) end, "no cell of A is finite")
    raises(function() lm.spy(lm.zeros { 0, 2 }) end, "not empty")
    raises(function() lm.spy() end, "spy: A must be a matrix, not nil")
  end)

  it("say so if gnuplot is missing", function()
    local result = folder:shell("PATH=. " .. system.lumat("--device=cpu", "-e", "require('lumat').plot{1, 2}"))
    assert.matches("plot: this needs the program gnuplot", result.errors)
  end)

  if os.execute "command -v gnuplot >/dev/null" ~= 0 then
    pending "gnuplot is not installed"
    return
  end

  it("are PNG files of the size asked for", function()
    for name, A in pairs { plot = lm.ones { 1 }, heatmap = lm.ones { 1, 3 }, spy = lm.sparse.eye(900) } do
      local path = folder:path(name .. " $(a).PNG")
      lm[name](A, { file = path, width = 300, height = 200 })
      assert.matches("^\137PNG.*IHDR%z%z\1\44%z%z%z\200", system.read(path))
    end
    assert.equal(3, #folder:names())
  end)

  it("show labels as they are written", function()
    local labels = { "`echo ran` @x", "'; print 'ran", 'a_b^2 \\n "100%" naïve 07' }
    printed(("lm.plot({1, 2}, {{1, 3}, {2, 0/0}}, {file = path, title = %q, xlabel = %q, legend = {%q, 'b'}})")
      :format(unpack(labels)))
    local text = system.read(folder:path "a.svg"):gsub("&quot;", '"'):gsub("&apos;", "'")
    for _, label in ipairs(labels) do
      assert.matches(">" .. label .. "<", text, 1, true)
    end
    assert.same({ "a.svg" }, folder:names())
  end)

  it("leave control characters and other encodings out of labels", function()
    printed "lm.plot({1, 2}, {file = path, title = 'a\\27b caf\\233 \\128 é日😀'})"
    assert.matches(">a b caf? ? é日😀<", system.read(folder:path "a.svg"), 1, true)
  end)

  it("show a point between two gaps, and tell close numbers apart", function()
    assert.matches("2 |%-%+ +A ", printed "lm.plot{1, 0/0, 2, 0/0, 3}")
    assert.matches("1700000001 .*1700000003", printed "lm.plot({1700000000, 1700000004}, {1, 2})")
  end)

  it("draw a plot in the terminal, and name a file that cannot be written", function()
    assert.matches("rising\n +9 %+%-.*%*.*\n +1 .* 3\n$", printed "lm.plot({1, 4, 9}, {title = 'rising'})")
    checks.raises(function() lm.plot({ 1, 2 }, { file = folder:path "no/a.png" }) end, "no/a.png: No such file")
  end)
end)
