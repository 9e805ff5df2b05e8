-- What `lumat --info` prints.
local lm = require "lumat"

local device_report = {}

local leading = { version = 1, device = 2, name = 3 }

---@param a string
---@param b string
---@return boolean
local function comes_before(a, b)
  local first, second = leading[a] or math.huge, leading[b] or math.huge
  return first < second or (first == second and a < b)
end

-- The reason, if the CPU is the default only because no GPU works.
---@return string?
local function why_no_gpu()
  local chosen = (os.getenv "LUMAT_DEVICE" or "") ~= ""
  if chosen or lm.device() ~= "cpu" then
    return nil
  end
  local _, message = pcall(lm.set_device, "cuda")
  lm.set_device "cpu"
  return message and message:match "set_device: (.*)"
end

---@param device_was_chosen boolean whether the command line named the device
---@return string lines
function device_report.text(device_was_chosen)
  local facts, lines = {}, {}
  for key, value in pairs(lm.info()) do
    facts[key], lines[#lines + 1] = value, key
  end
  table.sort(lines, comes_before)
  facts.gpu = not device_was_chosen and why_no_gpu() or nil
  lines[#lines + 1] = facts.gpu and "gpu"
  for i, key in ipairs(lines) do
    lines[i] = ("%-16s %s\n"):format(key, facts[key])
  end
  return table.concat(lines)
end

return device_report
