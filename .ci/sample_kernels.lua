-- Prints which of the given kernel sources to compile. They are named ENTRY-HASH.sm_ARCH, as LUMAT_KERNEL_LIST does.
--
-- Each pair of a family's settings, the architecture among them, occurs in some variant that is chosen. Beyond that,
-- each source is chosen for one architecture, except in the families that are too slow for it.
local SLOW = { cholesky = true, expm = true, jacobi = true, lu = true, qr = true }

-- A setting with more values than this is a size or an offset, which selects no code.
local MOST_VALUES = 9

---@param path string
---@return table<string, string>
local function read_settings(path)
  local file = assert(io.open(path))
  local source, settings = file:read "*a", { architecture = path:match "%d+$" }
  file:close()
  for name, value in source:gmatch "([%w_]+) = ([^,;]+)" do
    settings[name] = value
  end
  for name, value in source:gmatch "#define ([%w_]+) ([%w_()]+)\n" do
    settings[name] = value
  end
  return settings
end

---@param paths string[]
---@return string[][] choices for each path, its settings that have few values, as sorted "NAME=value"
local function read_choices(paths)
  local all, seen, counts, choices = {}, {}, {}, {}
  for place, path in ipairs(paths) do
    all[place] = read_settings(path)
    for name, value in pairs(all[place]) do
      counts[name] = (counts[name] or 0) + (seen[name .. "=" .. value] and 0 or 1)
      seen[name .. "=" .. value] = true
    end
  end
  for place, settings in ipairs(all) do
    choices[place] = {}
    for name, value in pairs(settings) do
      if counts[name] <= MOST_VALUES then
        table.insert(choices[place], name .. "=" .. value)
      end
    end
    table.sort(choices[place])
  end
  return choices
end

---@param choices string[]
---@param covered table<string, boolean>
---@return string[]
local function new_pairs(choices, covered)
  local found = {}
  for first = 1, #choices do
    for second = first, #choices do
      local pair = choices[first] .. " " .. choices[second]
      found[#found + 1] = not covered[pair] and pair or nil
    end
  end
  return found
end

---@param paths string[]
---@param chosen table<string, boolean> gets more, greedily, until all pairs occur
local function cover_pairs(paths, chosen)
  local choices, covered = read_choices(paths), {}
  local function choose(place)
    chosen[paths[place]] = true
    for _, pair in ipairs(new_pairs(choices[place], covered)) do
      covered[pair] = true
    end
  end
  for place, path in ipairs(paths) do
    if chosen[path] then
      choose(place)
    end
  end
  while true do
    local best, most = nil, 0
    for place in ipairs(paths) do
      local gain = #new_pairs(choices[place], covered)
      if gain > most then
        best, most = place, gain
      end
    end
    if not best then
      return
    end
    choose(best)
  end
end

-- The architectures of one source are neighbours, and take turns.
---@param paths string[]
---@return table<string, boolean>
local function each_once(paths)
  local chosen, first, turn = {}, 1, 0
  for place, path in ipairs(paths) do
    if (paths[place + 1] or ""):gsub("%d+$", "") ~= path:gsub("%d+$", "") then
      chosen[paths[first + turn % (place - first + 1)]] = true
      first, turn = place + 1, turn + 1
    end
  end
  return chosen
end

local families = {}
table.sort(arg)
for _, path in ipairs(arg) do
  local entry = path:match "([%w_]+)%-%x+%.sm_%d+$"
  families[entry] = families[entry] or {}
  table.insert(families[entry], path)
end
for entry, paths in pairs(families) do
  local chosen = SLOW[entry] and {} or each_once(paths)
  cover_pairs(paths, chosen)
  for path in pairs(chosen) do
    print(path)
  end
end
