-- Every row of the operator table in every type, eight rows to a kernel.
local checks = require "spec.support.checks"
local lm = require "lumat"
local model = require "spec.support.model"
local nested = require "spec.support.nested"

local COUNT = 53

local function set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

local keeps_integers = set_of [[add sub mul neg square abs sign conj real imag floor ceil trunc round minimum maximum
  fmin fmax clip where]]
local counts_bools = set_of "mod pow floor_divide fmod square lshift rshift"
local refuses_bools = set_of "sub neg sign bnot"

local function rows_for(dtype)
  if dtype:match "^c" then
    return model.complex, model.names(model.complex)
  elseif not model.ranges[dtype] then
    return model.real, model.names(model.real)
  end
  local names = {}
  for _, name in ipairs(model.names(model.real, model.integer)) do
    names[#names + 1] = not (dtype == "bool" and refuses_bools[name]) and name or nil
  end
  return setmetatable({}, { __index = function(_, name) return model.integer[name] or model.real[name] end }), names
end

local function result_type(name, dtype, expected)
  if type(expected) == "boolean" then
    return "bool"
  elseif not model.ranges[dtype] then
    return type(expected) == "number" and lm.dtype(dtype).real or dtype
  elseif keeps_integers[name] or model.integer[name] then
    return dtype == "bool" and counts_bools[name] and "i8" or dtype
  end
  return (name == "div" or name == "reciprocal" or lm.dtype(dtype).size > 1) and "f64" or "f16"
end

local function sample(random, dtype)
  if dtype == "bool" then
    return random(0, 1) == 1
  elseif model.ranges[dtype] then
    return random(dtype:match "^u" and 0 or -6, 6)
  elseif dtype:match "^c" then
    return lm.complex((random(-12, 11) + 0.5) / 8, (random(-12, 11) + 0.5) / 8)
  end
  return (random(-20, 19) + 0.5) / 2 ^ random(3, 4)
end

local function check_element(name, row, arguments, dtype, got, got_type)
  local operands = {}
  for i = 1, row[1] do
    operands[i] = dtype:match "^c" and { model.parts(arguments[i]) } or model.parts(arguments[i])
  end
  local expected = row[2](unpack(operands))
  local wanted_type = result_type(name, dtype, expected)
  local re, im = model.parts(got)
  local want_re, want_im = model.parts(expected)
  if type(expected) == "table" then
    want_re, want_im = unpack(expected)
  elseif model.ranges[wanted_type] then
    want_re = model.wrap(want_re, wanted_type)
  end
  local info = lm.dtype(wanted_type)
  local tolerance = model.ranges[wanted_type] and 0 or info.eps * (info.size == 2 and 1 or 32)
  if not (model.close(re, want_re, tolerance) and model.close(im, want_im, tolerance)) then
    error(("%s(%s, %s, %s) in %s is %s, not %s, %s"):format(name, arguments[1], arguments[2], arguments[3], dtype, got,
      want_re, want_im))
  end
  if got_type and got_type ~= wanted_type then
    error(("%s of %s gives %s, not %s"):format(name, dtype, got_type, wanted_type))
  end
end

local function samples(dtype)
  local random, columns = checks.generator(11), {}
  for i = 1, 3 do
    columns[i] = nested.build({ COUNT }, function() return sample(random, dtype) end)
  end
  return unpack(columns)
end

describe("the operator table", function()
  for _, dtype in ipairs(nested.types) do
    it("agrees with plain Lua in " .. dtype .. " #sweep", function()
      local rows, names = rows_for(dtype)
      local a, b, c = samples(dtype)
      local options = { dtype = dtype }
      local A, B, C = lm.array(a, options), lm.array(b, options), lm.array(c, options)
      for first = 1, #names, 8 do
        local group = { unpack(names, first, math.min(first + 7, #names)) }
        local results = { lm.broadcast(function(...)
          local values = {}
          for i, name in ipairs(group) do
            values[i] = lm[name](unpack({ ... }, 1, rows[name][1]))
          end
          return unpack(values)
        end, A, B, C) }
        for i, name in ipairs(group) do
          for j, got in ipairs(results[i]:totable()) do
            check_element(name, rows[name], { a[j], b[j], c[j] }, dtype, got, results[i].dtype)
          end
        end
      end
    end)
  end

  it("takes plain numbers and lm.complex, and queues nothing for them", function()
    assert.equal(0, checks.counted("launches", function()
      for _, dtype in ipairs { "f64", "c128" } do
        local rows, names = rows_for(dtype)
        local a, b, c = samples(dtype)
        for _, name in ipairs(names) do
          for j = 1, COUNT do
            local arguments = { a[j], b[j], c[j] }
            check_element(name, rows[name], arguments, dtype, lm[name](unpack(arguments, 1, rows[name][1])))
          end
        end
      end
    end))
    assert.same({ 2, 24, -7, 0.125, true, 5, false }, {
      lm.band(6, 3), lm.lshift(3, 3), lm.bnot(6), lm.pow(2, -3), lm.lt(1, 2), lm.where(false, 4, 5), lm.lnot(0.5),
    })
  end)

  it("refuses the types that a row has no form for", function()
    local Z, X, M = lm.ones(2, { dtype = "c64" }), lm.ones(2), lm.ones(2, { dtype = "bool" })
    for _, name in ipairs(model.names(model.real)) do
      if not model.complex[name] then
        local operands = { unpack({ Z, Z, Z }, 1, model.real[name][1]) }
        checks.raises(function() lm[name](unpack(operands)) end, name .. ": ", "real, not c64")
      end
    end
    checks.raises(function() lm.band(X, 1) end, "band: ", "integers, not f64")
    checks.raises(function() lm.band(1.5, 1) end, "band: ", "integers")
    checks.raises(function() return M - M end, "sub: ", "lxor")
    checks.raises(function() return -M end, "neg: ", "lnot")
  end)
end)
