-- Judges a recorded function by its eager run, which the other specs judge by plain arithmetic.
local assert = require "luassert"
local lm = require "lumat"

local replays = {}

local function flatten(value, into)
  if lm.is_sparse(value) then
    flatten(value:todense(), into)
  elseif lm.is_array(value) then
    into[#into + 1] = value:astype "c128"
  elseif type(value) == "table" then
    for _, part in ipairs(value) do
      flatten(part, into)
    end
  end
  return into
end

local function assert_close(expected, actual, what)
  expected, actual = flatten(expected, {}), flatten(actual, {})
  assert(#expected > 0 and #expected == #actual, what .. ": the results differ in number")
  for i = 1, #expected do
    assert.same(expected[i].shape, actual[i].shape)
    local distance, size = lm.norm(expected[i] - actual[i]), lm.norm(expected[i])
    assert(distance <= 1e-11 * size, ("%s: result %d is off by %g of %g"):format(what, i, distance, size))
  end
end

-- Fills whatever the pool has free with NaN, so that memory which a recording failed to keep is spoilt.
local function spoil_free_memory()
  collectgarbage()
  local fillers = {}
  for i = 1, 48 do
    fillers[i] = lm.full({ i <= 24 and 32 or 32 + 8 * (i - 24) }, 0 / 0)
  end
  return fillers
end

-- `make(input)` gives a function of no arguments. It draws its operands from `input(...extents)`, and all of them get
-- new values before each of two runs. The function is run eagerly, replayed, and run as the body of a loop.
function replays.check(make)
  local function instance()
    local inputs = {}
    local fn = make(function(...)
      inputs[#inputs + 1] = lm.random({ ... }, { seed = #inputs })
      return inputs[#inputs]
    end)
    return fn, function(turn)
      for i, input in ipairs(inputs) do
        input:assign(lm.random(input.shape, { seed = 100 * turn + i }))
      end
    end
  end
  local eager, refill_eager = instance()
  local recorded, refill_recorded = instance()
  local looped, refill_looped = instance()
  local step, from_loop = lm.record(recorded), nil
  local loop = lm.record(function()
    lm.loop(function()
      from_loop = { looped() }
      return lm.full({}, false)
    end)
  end)
  recorded, looped = nil, nil -- luacheck: ignore 311
  local fillers = spoil_free_memory()
  for turn = 1, 2 do
    refill_eager(turn)
    refill_recorded(turn)
    refill_looped(turn)
    local expected = { lm.pointer_mode("device", eager) }
    assert_close(expected, { step() }, "replay " .. turn)
    loop()
    assert_close(expected, from_loop, "loop " .. turn)
  end
  for _, filler in ipairs(fillers) do
    assert(lm.all(lm.isnan(filler)), "a replay wrote to memory that it does not own")
  end
end

-- Declares a spec for each case of a table of `make` functions.
function replays.cases(it, cases)
  local names = {}
  for name in pairs(cases) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    it(name, function() replays.check(cases[name]) end)
  end
end

return replays
