-- Assertions and counters that the specs share.
local assert = require "luassert"
local lm = require "lumat"

local checks = {}

checks.on_gpu = lm.device() ~= "cpu"

-- Asserts that fn raises an error that holds each of the given plain strings, and returns it.
function checks.raises(fn, ...)
  local ok, message = pcall(fn)
  assert(not ok, "expected an error with: " .. table.concat({ ... }, " | "))
  for _, part in ipairs { ... } do
    assert(tostring(message):find(part, 1, true), ("expected '%s' in: %s"):format(part, tostring(message)))
  end
  return message
end

-- How much a counter of lm.stats grows while fn runs.
function checks.counted(counter, fn)
  local before = lm.stats()[counter]
  fn()
  return lm.stats()[counter] - before
end

-- The most bytes that fn holds at once, beyond those that were live before.
function checks.peak_bytes(fn)
  collectgarbage()
  local before = lm.stats().bytes
  require("lumat.core").internal.reset_peak()
  fn()
  return lm.stats().peak_bytes - before
end

-- A seeded generator: random(low, high) gives an integer, and random() a number in [0, 1).
function checks.generator(seed)
  local state = seed % 2147483646 + 1
  return function(low, high)
    state = state * 48271 % 2147483647
    state = state * 48271 % 2147483647
    local fraction = (state - 1) / 2147483646
    return low and low + math.floor(fraction * (high - low + 1)) or fraction
  end
end

-- The real and imaginary parts of a number or an lm.complex.
function checks.parts(z)
  if type(z) == "number" then
    return z, 0
  end
  return z.re, z.im
end

-- The path of a real file, or nil if LUMAT_TEST_DATA is not set; such specs are then pending.
function checks.data_path(name)
  local folder = os.getenv "LUMAT_TEST_DATA"
  return folder and folder ~= "" and folder .. "/" .. name or nil
end

return checks
