local lm = require "lumat"
local lu = require "spec.support.lu"

describe("lu", function()
  lu.each_case(1, function(dtype, n, count, label)
    it("gives factors that rebuild A and solve: " .. label .. (n <= 150 and " #sanitize" or ""), function()
      local A, b = lu.mixed(dtype, count, n), lu.random(dtype, count, n, 1)
      local matrices, vectors = A:array(), b:vectors()
      local F = matrices:lu()
      assert.same({ "i32", { count, n } }, { F.pivots.dtype, F.pivots.shape })
      assert.same(lu.no_codes(count), F.info:totable())
      lu.assert_factors(A, F.lu, F.pivots)
      for _, trans in ipairs { "N", "T", "C" } do
        lu.assert_solves(A:under(trans), b, F:solve(vectors, { trans = trans }))
      end
      lu.assert_holds(A, matrices)
      lu.assert_holds(b, vectors)
    end)
  end)

  lu.each_case(1, function(dtype, n, count, label)
    it("breaks ties by the first row, and by nothing less than a tie: " .. label, function()
      -- Ones on the diagonal and -1 below tie in every column. A second member's last row is a hair larger.
      local A = lu.zeros(dtype, count, n, n)
      for member = 1, count do
        A:update(member, function(i, j)
          return i == j and 1 or i > j and -1 or 0
        end)
      end
      if count > 1 then
        A:set(2, n, 1, -1 - 2 * lu.roundoff(dtype))
      end
      local pivots = lm.lu(A:array(), { check = false }).pivots:totable()
      for member = 1, count do
        for k = 1, member == 2 and 1 or n do
          assert(pivots[member][k] == (member == 2 and n or k), ("member %d, pivot %d"):format(member, k))
        end
      end
    end)

    it("counts ties in the order that earlier swaps left: " .. label, function()
      -- Step 1 sends the first row to the end, where it ties with the second row and loses.
      local A, expected = lu.identity(dtype, count, n), {}
      for k = 1, n do
        expected[k] = k == 1 and n or k
      end
      for member = 1, n >= 3 and count or 0 do
        A:set(member, n, 1, 2)
        A:set(member, 1, 2, 1)
      end
      assert.same(expected, lm.lu(A:array()).pivots:totable()[count])
    end)
  end)

  it("gives LAPACK's answer for a known matrix", function()
    local F = lm.lu(lm.array { { 1, 2, 2 }, { 2, 1, 4 }, { 4, 4, 2 } })
    assert.same({ 3, 2, 3 }, F.pivots:totable())
    assert.same({ { 4, 4, 2 }, { 0.5, -1, 3 }, { 0.25, -1, 4.5 } }, F.lu:totable())
    assert.same({}, F.info.shape)
    assert.equal(0, F.info:item())
  end)

  it("follows a column-major input's order, as inv does", function()
    local A = lu.mixed("f64", 5, 3):array()
    assert.same({ 9, 3, 1 }, A:lu().lu.strides)
    assert.same({ 9, 1, 3 }, A.T:lu().lu.strides)
    assert.same({ 9, 1, 3 }, A.T:inv().strides)
    assert.same({ 9, 3, 1 }, A.T:solve(A.T).strides)
  end)

  it("solves for right-hand sides of a wider type", function()
    local F = lm.lu(lm.array({ { 2, 0 }, { 1, 4 } }, { dtype = "f32" }))
    local x = F:solve(lm.array { 2, 5 })
    assert.same({ "f64", { 1, 1 } }, { x.dtype, x:totable() })
  end)
end)
