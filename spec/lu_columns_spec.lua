local lm = require "lumat"
local lu = require "spec.support.lu"

describe("solve with many right-hand sides", function()
  for turn, columns in ipairs { 2, 5, 40 } do
    lu.each_case(turn, function(dtype, n, count, label)
      local tag = columns == 5 and n <= 100 and " #sanitize" or ""
      it(("takes %d columns: %s%s"):format(columns, label, tag), function()
        local A, B = lu.mixed(dtype, count, n), lu.random(dtype, count, n, columns)
        local X = lm.solve(A:array(), B:array())
        assert.same({ count, n, columns }, X.shape)
        lu.assert_solves(A, B, X)
      end)
    end)
  end

  local wide = {
    { "f64", 3, 5, 5000 },
    { "c64", 3, 311, 300 },
    { "f32", 13, 3, 300 },
    { "c64", 32, 1, 5000 },
    { "c128", 47, 3, 300 },
    { "f32", 100, 2, 5000 },
    { "f64", 150, 2, 300 },
  }
  for _, case in ipairs(wide) do
    local dtype, n, count, columns = unpack(case)
    it(("takes %d columns: %s, %d of %dx%d"):format(columns, dtype, count, n, n), function()
      local A, B = lu.mixed(dtype, count, n), lu.random(dtype, count, n, columns)
      lu.assert_solves(A, B, lm.solve(A:array(), B:array()))
    end)
  end
end)
