-- `lumat bench/chart.lua [PAGE [PICTURE]]` draws the first table under "## At a glance" in docs/performance.md as
-- docs/performance.svg. The text above that table names the card, as in "an NVIDIA H200,".
local gnuplot = require "lumat.gnuplot"

local page_path = arg[1] or (arg[0]:match "^(.*)/[^/]*$" or ".") .. "/../docs/performance.md"
local picture_path = arg[2] or page_path:gsub("%.md$", "") .. ".svg"

local WIDTH, ROW_HEIGHT, FRAME_HEIGHT = 900, 24, 90
local FASTER, SLOWER = 0x2f6fb7, 0xd1621b

---@alias bench.Bar {label: string, text: string, ratio: number}

---@param line string `| work | lumat | fastest peer | ratio |`
---@return bench.Bar
local function bar_of(line)
  local work, peer, text = line:gsub("`", ""):match "^| *(.-) *|.-| *(.-) *| *([%d.,]+)× *|$"
  local ratio = text and tonumber((text:gsub(",", "")))
  if not ratio or ratio <= 0 then
    error(("%s: a row needs four cells that end in a ratio such as 3.2×: %s"):format(page_path, line), 0)
  end
  return { label = work, text = ("%s× %s"):format(text, peer), ratio = ratio }
end

---@param page string
---@return bench.Bar[] bars, string card
local function read_table(page)
  local above, rows = page:match "\n## At a glance\n(.-)\n| *work *|[^\n]*\n|[-|: ]*\n(|.-)\n\n"
  local card = above and above:match "NVIDIA %w+"
  if not card then
    error(page_path .. ': "## At a glance" needs the name of an NVIDIA card, and then a table', 0)
  end
  local bars = {}
  for line in rows:gmatch "[^\n]+" do
    bars[#bars + 1] = bar_of(line)
  end
  return bars, card
end

--- A bar runs from 1 to its ratio. Its text stands to the right, where a loss has room too.
---@param place integer
---@param bar bench.Bar
---@return string
local function commands_for(place, bar)
  return table.concat({
    ("set object rectangle from 1,%g to %g,%g fillcolor rgb %d fillstyle solid noborder front"):format(
      place - 0.33, bar.ratio, place + 0.33, bar.ratio >= 1 and FASTER or SLOWER),
    ("set label %s at %g,%d offset 0.7,0 front"):format(gnuplot.string(bar.text), math.max(bar.ratio, 1), place),
    ("set ytics add (%s %d)"):format(gnuplot.string(bar.label), place),
  }, "\n")
end

local file = assert(io.open(page_path))
local bars, card = read_table(file:read "*a" .. "\n")
file:close()

local least, most, commands = 0.5, 1, {
  "set logscale x", "set format x '%g×'", "set xtics nomirror scale 0", "set ytics () nomirror scale 0",
  "set grid xtics linecolor '#d0d0d0' dashtype solid", "unset border", "unset key",
  "set arrow from 1, graph 0 to 1, graph 1 nohead linewidth 1.5 front",
}
for place, bar in ipairs(bars) do
  commands[#commands + 1] = commands_for(place, bar)
  least, most = math.min(least, bar.ratio), math.max(most, bar.ratio)
end
local room_for_text = (most / least) ^ 0.25
commands[#commands + 1] = ("plot [%g:%g] [%g:0.4] NaN"):format(least / 1.2, most * room_for_text, #bars + 0.6)

-- The picture has its own white ground, so it reads the same on a dark page.
gnuplot.draw("chart", {
  file = picture_path, width = WIDTH, height = FRAME_HEIGHT + ROW_HEIGHT * #bars,
  title = "lumat against the fastest peer, on an " .. card,
  xlabel = "the peer's time over lumat's: right of 1× lumat is faster",
}, commands)
