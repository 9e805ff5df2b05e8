-- The text of a packed triangle. The binding of lm.format_packed has checked the arguments.
local core = require "lumat.core"
local lm, internal = core.lm, core.internal

local packed = {}

local MOST_ROWS, EDGE = 32, 3

---@param n integer
---@return integer[] the rows and columns that are shown
local function shown_numbers(n)
  local numbers = {}
  for i = 1, n > MOST_ROWS and 2 * EDGE or n do
    numbers[i] = n > MOST_ROWS and i > EDGE and n - 2 * EDGE + i or i
  end
  return numbers
end

---@param AP lumat.Array
---@param numbers integer[]
---@param n integer
---@param lower boolean
---@return string[] the shown entries of the symmetric matrix, row after row, in one width
local function shown_texts(AP, numbers, n, lower)
  local places = {}
  for _, i in ipairs(numbers) do
    for _, j in ipairs(numbers) do
      local low, high = math.min(i, j), math.max(i, j)
      places[#places + 1] = lower and high + (low - 1) * (2 * n - low) / 2 or low + (high - 1) * high / 2
    end
  end
  local values = internal.exact_table(lm.take(AP, places))
  return require("lumat.printing").format_values(values, AP.dtype)
end

---@param AP lumat.Array
---@param n integer
---@param lower boolean
---@return string
function packed.format(AP, n, lower)
  if n == 0 then
    return ""
  end
  local numbers = shown_numbers(n)
  local texts, lines = shown_texts(AP, numbers, n, lower), {}
  for i = 1, #numbers do
    local cells = {}
    for j = 1, lower and i or #numbers do
      local stored = lower or j >= i
      if n > MOST_ROWS and j == EDGE + 1 then
        cells[#cells + 1] = (lower or i < j) and "..." or "   "
      end
      cells[#cells + 1] = stored and texts[(i - 1) * #numbers + j] or (" "):rep(#texts[1])
    end
    lines[i] = table.concat(cells, "  ")
  end
  if n > MOST_ROWS then
    table.insert(lines, EDGE + 1, "...")
  end
  return table.concat(lines, "\n")
end

return packed
