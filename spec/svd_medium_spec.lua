local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"
local spectral = require "spec.support.spectral"

local function check_all(A)
  spectral.assert_values(A, spectral.check_svd(A), lm.svdvals(A:array()))
  spectral.check_pinv(A)
end

-- A GPU cuts a short batch into narrower panels than a long one, and holds short columns in registers. A long one
-- that is nearly square starts from the eigenvectors of A^H A.
describe("members with over 32 columns", function()
  for _, shape in ipairs { { "f32", 64, 64 }, { "f64", 40, 50 }, { "c64", 37, 37 }, { "f32", 131, 97 } } do
    local dtype, m, n = unpack(shape)
    it(("are decomposed and inverted: %s, %dx%d"):format(dtype, m, n), function()
      check_all(spectral.hard(dtype, spectral.KIND_COUNT, m, n))
    end)
  end

  for _, shape in ipairs {
    { "f32", 33, 33 }, { "f32", 48, 61 }, { "f32", 64, 57 }, { "c128", 41, 38 }, { "f64", 70, 67 }, { "c64", 35, 70 },
    { "f32", 57, 57, copies = 9 }, { "c128", 90, 38, copies = 9 },
  } do
    local dtype, m, n = unpack(shape)
    it(("are decomposed in a long batch: %s, %dx%d"):format(dtype, m, n), function()
      local kinds, copies = spectral.KIND_COUNT, checks.on_gpu and (shape.copies or 201) or 2
      local A = spectral.hard(dtype, kinds, m, n)
      local long = A:array():expand { copies, kinds, m, n }
      local U, s, Vh = long:svd()
      spectral.assert_svd(A, U[1], s[1], Vh[1])
      spectral.assert_svd(A, U[copies], s[copies], Vh[copies])
      spectral.assert_values(A, s[copies], long:svdvals()[copies])
    end)
  end

  for _, dtype in ipairs { "f32", "c128" } do
    it("are inverted in a long batch, where one fails: " .. dtype, function()
      local A, copies = lu.random(dtype, 3, 41, 38), checks.on_gpu and 201 or 2
      local long, info = A:array():expand({ copies, 3, 41, 38 }):copy(), lu.new_info { copies, 3 }
      long:set(copies, 2, 41, 1, math.huge)
      local X = long:pinv { info = info }
      assert.same({ { 0, 0, 0 }, { 0, lu.NOT_FINITE, 0 } }, { info[1]:totable(), info[copies]:totable() })
      spectral.assert_pinv(A, X[1])
      spectral.assert_pinv(A, X[copies], info[copies]:totable())
    end)
  end

  -- Nearly diagonal, since a sanitizer is slow and these need few sweeps.
  for _, shape in ipairs { { "c64", 34, 41, check_all }, { "c128", 260, 33, spectral.check_svd } } do
    local dtype, m, n, check = unpack(shape)
    it(("may lack rank: %s, %dx%d #sanitize"):format(dtype, m, n), function()
      local A = lu.random(dtype, 1, m, n)
      A:update(1, function(i, j, re, im)
        if i == 5 or j == 5 then
          return 0, 0
        end
        return i == j and i or re * 1e-5, im * 1e-5
      end)
      check(A)
    end)
  end

  for _, shape in ipairs { { "f32", 2001, 70 }, { "c128", 35, 900 }, { "c128", 3700, 33 }, { "f32", 34, 15000 } } do
    local dtype, m, n = unpack(shape)
    it(("may be long: %s, %dx%d"):format(dtype, m, n), function()
      local A = lu.random(dtype, 2, m, n)
      local s = spectral.check_svd(A)
      spectral.assert_values(A, s, lm.svdvals(A:array()))
      local X = lm.pinv(A:array())
      local product = m > n and X:matmul(A:array()) or A:array():matmul(X)
      local off = (product - lm.eye(math.min(m, n), { dtype = dtype })):abs():max()
      assert.is_true(off < 30 * math.min(m, n) * lu.roundoff(dtype))
      local array, info = A:array(), lu.new_info { 2 }
      array:set(1, m, n, 0 / 0)
      spectral.assert_values(A, s, array:svdvals { info = info }, { lu.NOT_FINITE, 0 })
      assert.same({ lu.NOT_FINITE, 0 }, info:totable())
    end)
  end
end)
