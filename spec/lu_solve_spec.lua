local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

describe("solve", function()
  lu.each_case(0, function(dtype, n, count, label)
    it("solves, and leaves its inputs: " .. label .. (count <= 70 and n <= 150 and " #sanitize" or ""), function()
      local A, b = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1)
      local matrices, vectors = A:array(), b:vectors()
      local x = matrices:solve(vectors)
      assert.same({ count, n }, x.shape)
      lu.assert_solves(A, b, x)
      lu.assert_holds(A, matrices)
      lu.assert_holds(b, vectors)
    end)
  end)

  for _, trans in ipairs { "T", "C" } do
    lu.each_case(1, function(dtype, n, count, label)
      it(("takes trans = %s: %s"):format(trans, label), function()
        local A, b = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1)
        lu.assert_solves(A:under(trans), b, lm.solve(A:array(), b:vectors(), { trans = trans }))
      end)
    end)
  end

  it("is one launch and one wait, and holds little beside its result", function()
    local A, b = lu.mixed("f32", 20000, 8):array(), lu.random("f32", 20000, 8, 1):vectors()
    local function solve()
      A:solve(b)
    end
    assert.equal(1, checks.counted("launches", solve))
    assert.equal(1, checks.counted("waits", solve))
    local scratch = checks.on_gpu and 0 or 4096 * tonumber(lm.info().threads)
    assert.is_true(checks.peak_bytes(solve) <= 1.25 * 4 * b.size + scratch)
  end)

  it("does not wait with check = false, with info, or in device mode", function()
    local A, b, info = lu.mixed("f32", 5, 8):array(), lu.random("f32", 5, 8, 1):vectors(), lu.new_info { 5 }
    local waits = checks.counted("waits", function()
      A:solve(b, { check = false })
      A:solve(b, { info = info })
      lm.pointer_mode("device", lm.solve, A, b)
    end)
    assert.equal(0, waits)
  end)

  it("promotes mixed types", function()
    for _, types in ipairs { { "f32", "f64", "f64" }, { "f64", "c64", "c128" }, { "c64", "f32", "c64" } } do
      local A, b = lu.random(types[1], 5, 3, 3), lu.random(types[2], 5, 3, 1)
      local x = lm.solve(A:array(), b:vectors())
      A.dtype, b.dtype = types[3], types[3]
      lu.assert_solves(A, b, x)
    end
  end)
end)
