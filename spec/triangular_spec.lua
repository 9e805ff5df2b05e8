local cholesky = require "spec.support.cholesky"
local lm = require "lumat"
local lu = require "spec.support.lu"

local COLUMNS = { [3] = 2, [8] = 8, [13] = 21, [64] = 2, [130] = 5, [150] = 1, [257] = 33 }

describe("solve_triangular", function()
  cholesky.each_case(2, function(dtype, n, count, label)
    local tag = (n == 8 or n == 47) and " #sanitize" or ""
    it("reads one triangle, under each trans: " .. label .. tag, function()
      local B = lu.random(dtype, count, n, COLUMNS[n] or 1)
      for _, lower in ipairs { true, false } do
        for _, unit in ipairs { false, true } do
          local T = cholesky.triangles(dtype, count, n, lower, unit)
          local given = cholesky.masked(T, lower, unit and "all" or nil):array()
          for _, trans in ipairs { "N", "T", "C" } do
            local X = lm.solve_triangular(given, B:array(), { lower = lower, unit = unit, trans = trans })
            lu.assert_solves(T:under(trans), B, X)
          end
        end
      end
    end)
  end)

  for _, case in ipairs { { "f32", 32, 70 }, { "f64", 17, 16 }, { "c64", 5, 21 }, { "c128", 16, 9 } } do
    local dtype, n, columns = unpack(case)
    it(("takes many right-hand sides in either order: %s, n = %d"):format(dtype, n), function()
      local T, B = cholesky.triangles(dtype, 9, n, true), lu.random(dtype, 9, n, columns)
      local given = cholesky.masked(T, true):array():copy { order = n == 16 and "F" or "C" }
      for _, trans in ipairs { "N", "C" } do
        local X = B:array()
        lu.assert_solves(T:under(trans), B, lm.solve_triangular(given, X, { lower = true, trans = trans, out = X }))
      end
      lu.assert_solves(T, B, lm.solve_triangular(given, B:array():copy { order = "F" }, { lower = true }))
    end)
  end

  it("takes the upper triangle by default, and is a method", function()
    local A = lm.array { { 2, 1 }, { 9, 4 } }
    assert.same({ 1, 1 }, A:solve_triangular(lm.array { 3, 4 }):totable())
  end)
end)
