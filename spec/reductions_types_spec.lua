local lm = require "lumat"
local checks = require "spec.support.checks"
local model = require "spec.support.reductions"
local nested = require "spec.support.nested"

describe("every reduction #sweep", function()
  for seed, dtype in ipairs(nested.types) do
    it("has NumPy's result type and plain Lua's values for " .. dtype, function()
      local random, whole = checks.generator(seed), lm.dtype(dtype).eps == 0
      local A, B = model.operand(random, { 40, 4 }, dtype), model.operand(random, { 40, 4 }, dtype)
      local total, size = whole and "i64" or dtype, whole and "f64" or lm.dtype(dtype).real
      local results = {
        sum = total, prod = total, mean = whole and "f64" or dtype, min = dtype, max = dtype,
        argmin = "i64", argmax = "i64", any = "bool", all = "bool",
      }
      for name, result in pairs(results) do
        assert.equal(result, model.check(name, A, { axis = 2 }).dtype, name)
      end
      for _, ord in ipairs { 1, 2, math.huge } do
        assert.equal(size, model.check("norm", A, { axis = 2, ord = ord }).dtype)
      end
      B:slice { 1, 20 }:assign(A:slice { 1, 20 })
      assert.equal("bool", model.check("allclose", A, { axis = 2 }, B).dtype)
      local ones = lm.ones({ 4 }, { dtype = dtype })
      if dtype == "bool" then
        assert.same(A:any { axis = 2 }:totable(), A:dot(ones, { axis = 2 }):totable())
      else
        assert.equal(dtype, model.check("dot", A, { axis = 2 }, whole and ones or B).dtype)
      end
    end)
  end
end)
