-- Nested Lua tables as a plain model of arrays.
local nested = {}

nested.types = { "bool", "i8", "u8", "i32", "u32", "i64", "f16", "bf16", "f32", "f64", "c64", "c128" }

-- The table of this shape whose entry at each list of indices is element(indices).
function nested.build(shape, element)
  local indices = {}
  local function level(axis)
    if axis > #shape then
      return element { unpack(indices, 1, #shape) }
    end
    local part = {}
    for i = 1, shape[axis] do
      indices[axis] = i
      part[i] = level(axis + 1)
    end
    return part
  end
  return level(1)
end

function nested.get(value, indices)
  for _, index in ipairs(indices) do
    value = value[index]
  end
  return value
end

-- The entries in row-major order. With `parts`, a complex one gives its two parts.
function nested.flatten(value, parts, flat)
  flat = flat or {}
  if type(value) == "table" then
    for _, entry in ipairs(value) do
      nested.flatten(entry, parts, flat)
    end
  elseif parts and type(value) == "userdata" then
    flat[#flat + 1] = value.re
    flat[#flat + 1] = value.im
  else
    flat[#flat + 1] = value
  end
  return flat
end

-- An array's elements as a flat list of numbers or booleans.
function nested.values(array)
  return nested.flatten(array:totable(), true)
end

-- A table of this shape that holds 1, 2, 3, ... in row-major order.
function nested.counting(shape)
  local count = 0
  return nested.build(shape, function()
    count = count + 1
    return count
  end)
end

return nested
