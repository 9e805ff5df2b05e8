local lm = require "lumat"
local krylov = require "spec.support.krylov"

for _, name in ipairs(krylov.names) do
  describe(name .. " #sweep", function()
    for _, dtype in ipairs { "f32", "c64", "c128" } do
      it("solves in " .. dtype, function()
        local A = krylov.poisson(6)
        if dtype ~= "f32" then -- Hermitian for cg
          A = A + (A:triu(1) - (name == "cg" and 1 or 0.5) * A:tril(-1)) * lm.complex(0, 0.2)
        end
        local _, x = krylov.solves(name, A:astype(dtype), lm.random({ 36 }, { dtype = dtype, seed = 1 }))
        assert.equal(dtype, x.dtype)
      end)
    end

    it("promotes the operands' types", function()
      local A = krylov.poisson(3)
      for _, case in ipairs { { "i32", "i64", "f64" }, { "f64", "c128", "c128" }, { "f16", "f16", "f32" } } do
        local _, x = krylov.solves(name, A:astype(case[1]), lm.range(1, 9):astype(case[2]))
        assert.equal(case[3], x.dtype)
      end
    end)
  end)
end
