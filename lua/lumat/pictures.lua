-- lm.plot, lm.heatmap and lm.spy. A large matrix is reduced to a grid of cells on its device.
local core = require "lumat.core"
local arguments = require "lumat.arguments"
local gnuplot = require "lumat.gnuplot"
local lm, refuse, rules = core.lm, arguments.refuse, arguments.rules

local pictures = {}

local MOST_POINTS, MOST_SERIES, MOST_CELLS, MOST_PIXELS = 1e6, 100, 400, 10000
local MARGIN_PIXELS = 180 -- for the axes, their labels and the title
local TEXT_ROWS, TEXT_COLUMNS = 20, 40 -- of characters in a terminal's picture, which is then about square
local SHADES = { "·", "░", "▒", "▓", "█" }

-- Arguments -----------------------------------------------------------------------------------------------------

local PIXELS = {
  ("a whole number from 100 to %d"):format(MOST_PIXELS),
  function(value) return rules.size[2](value) and value >= 100 and value <= MOST_PIXELS end,
}
local OPTIONS = {
  file = rules.text, title = rules.text, xlabel = rules.text, ylabel = rules.text, width = PIXELS, height = PIXELS,
}
local PLOT_OPTIONS = { legend = rules.list, logx = rules.flag, logy = rules.flag, points = rules.flag }
for name, rule in pairs(OPTIONS) do
  PLOT_OPTIONS[name] = rule
end

---@param name string
---@param label string
---@param A any
---@param expected string
---@param fits fun(ndim: integer): boolean
---@return any
local function check_operand(name, label, A, expected, fits)
  A = type(A) == "table" and A[1] ~= nil and lm.array(A) or A
  if not arguments.is_dense_or_sparse(A) then
    refuse(name, "%s must be %s, not %s", label, expected, arguments.describe(A))
  elseif not fits(#A.shape) or A.shape[1] == 0 or A.shape[2] == 0 then
    refuse(name, "%s has shape (%s), but must be %s, and not empty", label, table.concat(A.shape, ", "), expected)
  elseif name ~= "spy" and A.dtype:find "^c" then
    refuse(name, "%s is complex; draw lm.abs, lm.real or lm.imag of it", label)
  end
  return A
end

---@param name string
---@param A any
---@return lumat.Array|lumat.Sparse
local function check_matrix(name, A)
  return check_operand(name, "A", A, "a matrix", function(ndim) return ndim == 2 end)
end

-- Lines ---------------------------------------------------------------------------------------------------------

---@param value number
---@return string
local function number_text(value)
  return math.abs(value) < math.huge and ("%.17g"):format(value) or "NaN"
end

---@param A lumat.Array
---@return number low
---@return number high less than `low` if no element is finite
local function finite_range(A)
  local finite = lm.abs(A):lt(math.huge)
  return lm.where(finite, A, math.huge):min() --[[@as number]], lm.where(finite, A, -math.huge):max() --[[@as number]]
end

---@param rows number[][]
---@return string
local function data_block(rows)
  local lines = {}
  for i, row in ipairs(rows) do
    for j, value in ipairs(row) do
      row[j] = number_text(value) --[[@as any]]
    end
    lines[i] = table.concat(row, " ")
  end
  return "$data << END\n" .. table.concat(lines, "\n") .. "\nEND"
end

---x beside the series, as columns on the CPU.
---@param x any
---@param y any
---@return lumat.Array
local function points_of(x, y)
  local function dense(label, A, expected, most_axes)
    A = check_operand("plot", label, A, expected, function(ndim) return ndim >= 1 and ndim <= most_axes end)
    if lm.is_sparse(A) or A.size > MOST_POINTS or (A.shape[2] or 1) > MOST_SERIES then
      refuse("plot", "%s must be dense, with at most %d points in %d series; draw a slice", label, MOST_POINTS,
        MOST_SERIES)
    end
    return A:to("cpu"):astype("f64"):reshape { #A, -1 }
  end
  y = dense("y", y, "a vector or a matrix", 2)
  x = x == nil and lm.range(1, #y, { dtype = "f64", device = "cpu" }):unsqueeze(2) or dense("x", x, "a vector", 1)
  if #x ~= #y then
    refuse("plot", "x has %d points, but y has %d", #x, #y)
  end
  return lm.concat({ x, y }, { axis = 2 })
end

---@param points lumat.Array
---@param options lumat.PlotOptions
---@return boolean whether some point cannot be drawn
local function require_visible(points, options)
  local function visible(values, logarithmic)
    return lm.land(lm.abs(values):lt(math.huge), values:gt(logarithmic and 0 or -math.huge))
  end
  local x, y = points:slice({}, { 1, 1 }), points:slice({}, { 2, -1 })
  local shown = lm.land(visible(x, options.logx), visible(y, options.logy))
  if not shown:any() then
    refuse("plot", "no point is finite%s", (options.logx or options.logy) and " and positive" or "")
  end
  return not shown:all()
end

---gnuplot sets about ten ticks however long their numbers are, so long ones get five at most.
---@param x lumat.Array
---@return string command
local function space_ticks(x)
  local low, high = finite_range(x)
  local span, size = high - low, math.max(-low, high)
  if span == 0 or span == math.huge or size < 1e6 and size < 1e3 * span then
    return ""
  end
  local power = 10 ^ math.ceil(math.log10(span / 4))
  return "set xtics " .. number_text(power / (power / 5 >= span / 4 and 5 or power / 2 >= span / 4 and 2 or 1))
end

function pictures.plot(x, y, ...)
  local has_x = y ~= nil and (type(y) ~= "table" or y[1] ~= nil)
  local options = arguments.options("plot", PLOT_OPTIONS, select(has_x and 2 or 1, y, ...))
  local points = has_x and points_of(x, y) or points_of(nil, x)
  local count, series, legend = points.shape[2] - 1, {}, options.legend
  local has_gaps = require_visible(points, options) -- a line would not show a point between two gaps
  local style = (options.points or #points == 1) and "points" or has_gaps and "linespoints" or "lines"
  for i = 1, count do
    if legend and (#legend ~= count or type(legend[i]) ~= "string") then
      refuse("plot", "legend must be a list of %d strings, one for each series", count)
    end
    series[i] = ("$data using 1:%d with %s linewidth 2 title %s"):format(
      i + 1, style, gnuplot.string(legend and legend[i] or ""))
  end
  gnuplot.draw("plot", options, {
    data_block(points:totable()),
    options.file and "set grid; set key below" or "",
    "set format '%.14g'",
    options.logx and "set logscale x; set format x '%g'" or space_ticks(points:slice({}, 1)),
    options.logy and "set logscale y; set format y '%g'" or "",
    "plot " .. table.concat(series, ", "),
  })
end

-- Matrices ------------------------------------------------------------------------------------------------------

---Sums over blocks, of the elements or of how many are entries.
---@param A any
---@param block integer[] its rows and columns
---@param counts boolean
---@return lumat.Array
local function block_sums(A, block, counts)
  local height, width = math.ceil(A.shape[1] / block[1]), math.ceil(A.shape[2] / block[2])
  local function zeros(shape) return lm.zeros(shape, { device = A.device }) end
  local function block_of(index, axis) return lm.floor_divide(index - 1, block[axis]) + 1 end
  if lm.is_sparse(A) then
    local rows, columns, values = A:triplets()
    local sums, places = zeros { height * width }, (block_of(rows, 1) - 1) * width + block_of(columns, 2)
    lm.scatter_add(sums, places, counts and zeros {} + 1 or values:astype "f64")
    return sums:reshape { height, width }
  end
  local strips, sums = zeros { height, A.shape[2] }, zeros { height, width }
  for i = 1, height do
    local strip = A:slice { (i - 1) * block[1] + 1, math.min(i * block[1], A.shape[1]) }
    strips[i] = (counts and strip:ne(0) or strip):astype("f64"):sum { axis = 1 }
  end
  lm.scatter_add(sums, block_of(lm.range(1, A.shape[2], { device = A.device }), 2), strips, { axis = 2 })
  return sums
end

---How many rows, or columns, each block has.
---@param extent integer
---@param step integer
---@return lumat.Array
local function block_extents(extent, step)
  return lm.minimum(lm.range(extent, 1, -step, { device = "cpu" }), step)
end

---Whether a picture can keep the matrix's proportions.
---@param shape integer[]
---@return boolean
local function is_squarish(shape)
  return shape[1] <= 4 * shape[2] and shape[2] <= 4 * shape[1]
end

---The least block for which the grid has at most this many rows and columns.
---@param A lumat.Array|lumat.Sparse
---@param rows integer
---@param columns integer
---@return integer[]
local function block_for(A, rows, columns)
  local height, width = math.ceil(A.shape[1] / rows), math.ceil(A.shape[2] / columns)
  local side = math.max(height, width)
  return is_squarish(A.shape) and { side, side } or { height, width }
end

---gnuplot would drop cells that are smaller than a pixel.
---@param A lumat.Array|lumat.Sparse
---@param options lumat.PictureOptions
---@return integer[]
local function file_block(A, options)
  local function cells(pixels) return math.min(MOST_CELLS, math.max(10, (pixels or math.huge) - MARGIN_PIXELS)) end
  return block_for(A, cells(options.height), cells(options.width))
end

---@param name string
---@param shape integer[]
---@param cells number[][]
---@param block integer[]
---@param options lumat.PictureOptions
---@param colours string
local function draw_grid(name, shape, cells, block, options, colours)
  for _, row in ipairs(cells) do -- gnuplot needs two cells each way, and the ranges hide the extra ones
    row[#row + 1] = row[#row]
  end
  cells[#cells + 1] = { unpack(cells[#cells]) }
  gnuplot.draw(name, options, {
    data_block(cells), colours, is_squarish(shape) and "set size ratio -1" or "", "set tics out nomirror",
    ("set xrange [0.5:%d.5]; set yrange [%d.5:0.5]"):format(shape[2], shape[1]),
    "set format '%.0f'; set format cb '%.14g'",
    shape[2] <= 10 and "set xtics 1" or "", shape[1] <= 10 and "set ytics 1" or "",
    ("plot $data matrix using (($1 + 0.5) * %d + 0.5):(($2 + 0.5) * %d + 0.5):3 with image notitle")
      :format(block[2], block[1]),
  })
end

---@param lines string[] of `width` characters each
---@param width integer
---@param title? string
---@param footer string
local function print_framed(lines, width, title, footer)
  local edge = ("─"):rep(width)
  io.stdout:write(title and gnuplot.printable(title) .. "\n" or "", "┌", edge, "┐\n│", table.concat(lines, "│\n│"),
    "│\n└", edge, "┘\n", footer, "\n")
end

---A Braille character has four rows of two dots.
---@param cells number[][]
---@return string[]
local function in_dots(cells)
  local dots, lines = { { 1, 8 }, { 2, 16 }, { 4, 32 }, { 64, 128 } }, {}
  for top = 0, #cells - 1, 4 do
    local line = {}
    for left = 0, #cells[1] - 1, 2 do
      local code = 0
      for i = 1, math.min(4, #cells - top) do
        for j = 1, 2 do
          code = code + ((cells[top + i][left + j] or 0) > 0 and dots[i][j] or 0)
        end
      end
      line[#line + 1] = string.char(0xe2, 0xa0 + math.floor(code / 64), 0x80 + code % 64)
    end
    lines[#lines + 1] = table.concat(line)
  end
  return lines
end

function pictures.spy(A, options, ...)
  A, options = check_matrix("spy", A), arguments.options("spy", OPTIONS, options, ...)
  local block = options.file and file_block(A, options) or block_for(A, 4 * TEXT_ROWS, 2 * TEXT_COLUMNS)
  local counts = block_sums(A, block, true)
  local cells = lm.minimum(counts, 1):totable()
  if options.file then
    return draw_grid("spy", A.shape, cells, block, options,
      "set palette defined (0 'white', 1 '#1f3a6e'); set cbrange [0:1]; unset colorbox")
  end
  print_framed(in_dots(cells), math.ceil(#cells[1] / 2), options.title, ("%d x %d, %d entries%s"):format(
    A.shape[1], A.shape[2], counts:sum(),
    block[1] * block[2] > 1 and ("; a dot is %d x %d"):format(unpack(block)) or ""))
end

function pictures.heatmap(A, options, ...)
  A, options = check_matrix("heatmap", A), arguments.options("heatmap", OPTIONS, options, ...)
  local block = options.file and file_block(A, options) or block_for(A, TEXT_ROWS, TEXT_COLUMNS)
  local sizes = block_extents(A.shape[1], block[1]):unsqueeze(2) * block_extents(A.shape[2], block[2])
  local means = block_sums(A, block, false):to "cpu" / sizes
  local low, high = finite_range(means)
  if low > high then
    refuse("heatmap", "no cell of A is finite")
  end
  local cells, lines = means:totable(), {}
  if options.file then
    local margin = low < high and 0 or math.max(math.abs(low), 1)
    return draw_grid("heatmap", A.shape, cells, block, options,
      ("set palette defined (0 '#440154', 1 '#3b528b', 2 '#21918c', 3 '#5ec962', 4 '#fde725'); set cbrange [%s:%s]")
        :format(number_text(low - margin), number_text(high + margin)))
  end
  for i, row in ipairs(cells) do
    for j, mean in ipairs(row) do
      local share = (mean / 2 - low / 2) / (low < high and high / 2 - low / 2 or 1) -- halves cannot overflow
      row[j] = (SHADES[math.floor(share * (#SHADES - 1) + 1.5)] or "?"):rep(2)
    end
    lines[i] = table.concat(row)
  end
  print_framed(lines, 2 * #cells[1], options.title,
    ("%d x %d, from %s %g to %s %g"):format(A.shape[1], A.shape[2], SHADES[1], low, SHADES[#SHADES], high))
end

local in_host_mode = {}
for name, draw in pairs(pictures) do
  in_host_mode[name] = function(...)
    if lm.is_recording() then
      refuse(name, "it must wait for the device, which cannot be done inside a recording")
    end
    lm.pointer_mode("host", draw, ...)
  end
end
return in_host_mode
