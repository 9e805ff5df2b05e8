local checks = require "spec.support.checks"
local model = require "spec.support.reductions"

describe("on random views and axes,", function()
  for seed, case in ipairs { { "sum", "f32" }, { "argmin", "f64" }, { "mean", "i32" }, { "max", "c64" } } do
    it(("%s of %s agrees with plain Lua"):format(case[1], case[2]), function()
      local random = checks.generator(seed)
      for _ = 1, 150 do
        local A = model.view(random, case[2])
        model.check(case[1], A, model.options(random, A.ndim))
      end
    end)
  end

  it("dot of two types agrees with plain Lua", function()
    local random = checks.generator(5)
    for _ = 1, 100 do
      local A = model.view(random, "c64")
      local options = model.options(random, A.ndim)
      options.axis = options.axis or 1
      model.check("dot", A, options, model.operand(random, A.shape, "i8"))
    end
  end)
end)
