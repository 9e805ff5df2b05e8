-- The ways that a batch of matrices can lie in memory.
local lm = require "lumat"
local lu = require "spec.support.lu"

local GUARD = 7

local function guarded(shape, dtype, options)
  options = options or {}
  options.dtype = dtype
  return lm.full(shape, GUARD, options)
end

-- Each takes (count, rows, columns, dtype), and gives a view of that shape and the array around it.
local makers = {
  ["column-major"] = function(count, rows, columns, dtype)
    local whole = guarded({ count + 1, rows, columns }, dtype, { order = "F" })
    return whole:slice { 1, count }, whole
  end,
  ["padded"] = function(count, rows, columns, dtype)
    local whole = guarded({ count + 1, rows, columns }, dtype, { align = 32 })
    return whole:slice { 1, count }, whole
  end,
  ["column-major blocks"] = function(count, rows, columns, dtype)
    local whole = guarded({ count, rows + 3, columns + 1 }, dtype, { order = "F" })
    return whole:slice({}, { 2, rows + 1 }, { 1, columns }), whole
  end,
  ["every second element"] = function(count, rows, columns, dtype)
    local whole = guarded({ 2 * count, rows + 1, 2 * columns }, dtype)
    return whole:slice({ 1, -1, 2 }, { 2, -1 }, { 2, -1, 2 }), whole
  end,
  ["reversed"] = function(count, rows, columns, dtype)
    local whole = guarded({ count + 2, rows, columns }, dtype)
    return whole:slice({ -2, 2, -1 }, { -1, 1, -1 }, { -1, 1, -1 }), whole
  end,
  ["misaligned"] = function(count, rows, columns, dtype)
    local whole = guarded({ count * rows * columns + 2 }, dtype)
    return whole:slice({ 2, -2 }):reshape { count, rows, columns }, whole
  end,
  ["interleaved"] = function(count, rows, columns, dtype)
    local whole = guarded({ rows, columns, count + 1 }, dtype)
    return whole:permute(3, 1, 2):slice { 1, count }, whole
  end,
}

local layouts = { GUARD = GUARD, names = {} }

for name in pairs(makers) do
  table.insert(layouts.names, name)
end
table.sort(layouts.names)

-- A view that holds the batch's values, and the array around it, whose other elements are GUARD.
function layouts.place(name, batch)
  local view, whole = makers[name](batch.count, batch.rows, batch.columns, batch.dtype)
  view:assign(batch:array())
  return view, whole
end

-- Nothing was written outside the view.
function layouts.assert_guarded(view, whole)
  view:fill(GUARD)
  local found = lu.read(whole, 1, 1)
  for element = 1, found.count do
    assert(found:get(element, 1, 1) == GUARD, "a write outside the view")
  end
end

-- Calls visit(name, dtype, n, count, label) for each layout at a small, a medium and a large size.
function layouts.each_case(visit)
  local function case(name, dtype, n, count)
    local tag = n <= 13 and " #sanitize" or ""
    visit(name, dtype, n, count, ("%s, %s, %d of order %d%s"):format(name, dtype, count, n, tag))
  end
  for place, name in ipairs(layouts.names) do
    local small, medium = ({ 3, 8, 13, 32 })[place % 4 + 1], ({ 47, 64, 100 })[place % 3 + 1]
    case(name, lu.type_at(small, 1), small, 37)
    case(name, lu.type_at(medium, 1), medium, 6)
    case(name, lu.types[(place + 2) % 4 + 1], 150, place % 2 == 0 and 2 or 35)
  end
end

return layouts
