-- Arrays as text: a heading, then the elements in aligned columns. A large array shows the ends of its axes, and
-- only those leave the device.
local core = require "lumat.core"
local map = require "lumat.map"
local lm, internal = core.lm, core.internal

local printing = {}

local MOST_ELEMENTS = 1000
local EDGE = 3
local LINE_WIDTH = 100
local DIGITS = { f16 = 4, bf16 = 3, f32 = 6, f64 = 8 }

-- Choosing what to show -----------------------------------------------------------------------------------------

---@param shape integer[]
---@param edges table<integer, integer> how many places stay at each end of an elided axis
---@return integer[] shape
---@return number size
local function shown_shape(shape, edges)
  local shown, size = {}, 1
  for axis, extent in ipairs(shape) do
    shown[axis] = edges[axis] and 2 * edges[axis] or extent
    size = size * shown[axis]
  end
  return shown, size
end

---Elides every long axis of a large array, and then the leading ones further while too much is left.
---@param shape integer[]
---@return table<integer, integer> edges
local function choose_edges(shape)
  local edges = {}
  local function too_many()
    return select(2, shown_shape(shape, edges)) > MOST_ELEMENTS
  end
  if too_many() then
    for axis, extent in ipairs(shape) do
      edges[axis] = extent > 2 * EDGE and EDGE or nil
    end
  end
  for axis, extent in ipairs(shape) do
    if extent > 2 and too_many() then
      edges[axis] = 1
    end
  end
  return edges
end

---@param array lumat.Array
---@param axis integer
---@param range integer[]
---@return lumat.Array
local function slice_along(array, axis, range)
  local ranges = {}
  for each = 1, axis do
    ranges[each] = each == axis and range or {}
  end
  return array:slice(unpack(ranges))
end

---@param target lumat.Array
---@param source lumat.Array
---@param edges table<integer, integer>
---@param after? integer the last axis that is done
local function copy_corners(target, source, edges, after)
  local axis, edge = next(edges, after)
  if not axis then
    target:assign(source)
    return
  end
  for _, range in ipairs { { 1, edge }, { -edge, -1 } } do
    copy_corners(slice_along(target, axis, range), slice_along(source, axis, range), edges, axis)
  end
end

---@param array lumat.Array
---@param edges table<integer, integer>
---@return any nested
local function download(array, edges)
  if next(edges) then
    local corners = lm.empty(shown_shape(array.shape, edges), { dtype = array.dtype, device = array.device })
    copy_corners(corners, array, edges)
    array = corners
  end
  return internal.exact_table(array)
end

-- Elements ------------------------------------------------------------------------------------------------------

---@param nested any
---@param flat any[]
---@return any[] flat
local function flatten(nested, flat)
  if type(nested) ~= "table" then
    flat[#flat + 1] = nested
    return flat
  end
  for _, part in ipairs(nested) do
    flatten(part, flat)
  end
  return flat
end

---One format for all the numbers, with no decimal place that is zero in each of them.
---@param numbers number[]
---@param digits integer the most significant digits of the largest
---@return string
local function choose_format(numbers, digits)
  local sizes, least, most, whole = {}, math.huge, 0, true
  for _, number in ipairs(numbers) do
    local size = math.abs(number)
    if size > 0 and size < math.huge then
      sizes[#sizes + 1] = size
      least, most, whole = math.min(least, size), math.max(most, size), whole and size % 1 == 0
    end
  end
  if whole and most < 1e12 then
    return "%.0f"
  end
  local places = digits - 1 - math.floor(math.log10(most))
  local is_fixed = places > 0 and most >= 1e-3 and least >= 10 ^ -places
  local style = is_fixed and "f" or "e"
  local longest, needed = "%." .. (is_fixed and places or digits - 1) .. style, 1
  for _, size in ipairs(sizes) do
    needed = math.max(needed, #longest:format(size):match "%.(%d*)":gsub("0+$", ""))
  end
  return "%." .. needed .. style
end

---@param texts string[]
---@return string[] texts
local function align_right(texts)
  local width = 0
  for _, text in ipairs(texts) do
    width = math.max(width, #text)
  end
  for i, text in ipairs(texts) do
    texts[i] = (" "):rep(width - #text) .. text
  end
  return texts
end

---@param numbers lumat.Complex[]
---@param digits integer
---@return string[]
local function format_complex(numbers, digits)
  local format = choose_format(flatten(map(numbers, function(z) return { z.re, z.im } end), {}), digits)
  local texts = align_right(map(numbers, function(z) return format:format(z.re) end))
  local imaginary = align_right(map(numbers, function(z) return format:format(math.abs(z.im)) end))
  for i, z in ipairs(numbers) do
    texts[i] = ("%s%s%si"):format(texts[i], z.im < 0 and "-" or "+", imaginary[i])
  end
  return texts
end

---The elements of an array of this type as texts of one width.
---@param values any[]
---@param dtype string
---@return string[]
function printing.format_values(values, dtype)
  local real = lm.dtype(dtype).real
  if not DIGITS[real] then
    return align_right(map(values, tostring))
  elseif real ~= dtype then
    return format_complex(values, DIGITS[real])
  end
  local format = choose_format(values, DIGITS[real])
  return align_right(map(values, function(number) return format:format(number) end))
end

-- Layout --------------------------------------------------------------------------------------------------------

---@param words string[]
---@param indent integer
---@return string
local function wrap(words, indent)
  local lines, line = {}, words[1]
  for i = 2, #words do
    if indent + #line + #words[i] + 3 > LINE_WIDTH then
      lines[#lines + 1], line = line, words[i]
    else
      line = line .. "  " .. words[i]
    end
  end
  lines[#lines + 1] = line
  return table.concat(lines, "\n" .. (" "):rep(indent))
end

---@param shape integer[] as shown
---@param edges table<integer, integer>
---@param texts string[] in row-major order
---@return string
local function lay_out(shape, edges, texts)
  local taken = 0
  local function block(axis)
    if axis > #shape then
      taken = taken + 1
      return texts[taken]
    end
    local parts = {}
    for place = 1, shape[axis] do
      parts[#parts + 1] = block(axis + 1)
      if place == edges[axis] then
        parts[#parts + 1] = "..."
      end
    end
    local gap = (axis == #shape - 1 and "\n" or "\n\n") .. (" "):rep(axis)
    return "[" .. (axis == #shape and wrap(parts, axis) or table.concat(parts, gap)) .. "]"
  end
  return block(1)
end

---What `tostring` gives.
---@param array lumat.Array
---@return string
function printing.describe(array)
  if internal.is_freed(array) then
    return "freed array"
  end
  local shape = array.shape
  local extents = table.concat(map(shape, function(extent) return ("%.0f"):format(extent) end), ", ")
  local heading = ("%s array (%s) on %s"):format(array.dtype, extents, array.device)
  if array.size == 0 then
    return heading .. ": []"
  end
  local edges = choose_edges(shape)
  local texts = printing.format_values(flatten(download(array, edges), {}), array.dtype)
  return heading .. (#shape == 0 and ": " or "\n") .. lay_out(shown_shape(shape, edges), edges, texts)
end

---Ends a __tostring. After one, string.format writes on in the buffer that all string functions share, and some
---versions of LuaJIT overrun it if the collector has halved it while it was full. A short format empties it.
---@param text string
---@return string
function printing.hand_over(text)
  local _ = ("%d"):format(0)
  return text
end
jit.off(printing.hand_over) -- the compiler would drop that call

return printing
