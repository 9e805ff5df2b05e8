local checks = require "spec.support.checks"
local commands = require("spec.support.fusion").commands
local lm = require "lumat"

local function ramp(count, dtype)
  return lm.range(1, count):astype(dtype or "f64")
end

local function tridiagonal(count, dtype)
  return lm.sparse.diags({ -1, 4, -2 }, { -1, 0, 1 }, { count, count }):astype(dtype or "f64")
end

describe("a recording", function()
  it("has three commands for a round of conjugate gradients", function()
    local count = 5000
    local A = lm.sparse.diags({ -1, 4, -1 }, { -1, 0, 1 }, { count, count })
    local b = lm.sin(ramp(count))
    local x, r, p, rho = lm.zeros { count }, b:copy(), b:copy(), lm.array(b:dot(b))
    local function round()
      local q = lm.matmul(A, p)
      local alpha = rho / p:dot(q)
      lm.blas.axpy(alpha, p, x)
      r:assign(r - alpha * q)
      local next_rho = r:dot(r)
      p:assign(r + next_rho / rho * p)
      rho:assign(next_rho)
      return rho:gt(1e-24)
    end
    assert.equal(
      3,
      commands(function()
        lm.loop(round, { max = 100 })
      end)
    )
    assert.is_true(select(2, lm.loop(round, { max = 100 })))
    assert.is_true((lm.matmul(A, x) - b):norm() < 1e-11)
  end)

  it("has one command for each coordinate of a descent, and a few kernels for all", function()
    local X, w, r = lm.random({ 200, 5000 }, { seed = 1 }), lm.zeros { 200 }, ramp(5000)
    local function sweep()
      for j = 1, 200 do
        local change = X[j]:dot(r) / 2000
        lm.blas.axpy(-change, X[j], r)
        w:at(j):assign(w:at(j) + change)
      end
    end
    local compiles = checks.counted("compiles", function()
      assert.equal(201, commands(sweep))
    end)
    assert.is_true(compiles <= 30)
    lm.record(sweep)()
    assert.is_true((lm.matmul(X.T, w) + r):allclose(ramp(5000), { rtol = 0, atol = 1e-9 }))
  end)

  it("has one command for scalar steps, for neighbouring maps and for several reductions", function()
    local s, M = lm.array(2), lm.ones { 100, 2 }
    local first, second = M:slice({}, 1), M:slice({}, 2)
    for _, body in ipairs {
      function()
        s:assign(lm.sqrt(s * s + 1) / s)
      end,
      function()
        first:assign(first * (s + 1) + second)
        second:assign(second - first)
      end,
      function()
        s:assign((first - second):norm() / first:max() + second:sum())
      end,
    } do
      assert.equal(1, commands(body))
    end
  end)

  it("keeps steps apart that need the whole of an earlier one", function()
    local x = ramp(100)
    for _, body in ipairs {
      function()
        x:div(x:norm(), { out = x })
      end,
      function()
        x:add(1, { out = x })
        return x:slice { nil, nil, -1 } * 2
      end,
      function()
        x:at(7):fill(0)
        return x:sum()
      end,
    } do
      assert.equal(2, commands(body))
    end
  end)

  it("lets every place see a scalar before the same command changes it #sanitize #while", function()
    local count = 300001
    local x, s = lm.zeros { count }, lm.array(1)
    local function body()
      x:add(s, { out = x })
      s:assign(s + 1)
      return s:le(20)
    end
    assert.equal(1, commands(body))
    assert.same({ 20, true }, { lm.loop(body) })
    assert.same({ 210, 210 }, { x:min(), x:max() })
  end)

  it("ends a loop on an element of a vector that the last step writes", function()
    local x, going = lm.zeros { 70000 }, lm.zeros({ 70000 }, { dtype = "bool" })
    local rounds = lm.loop(function()
      x:add(1, { out = x })
      x:lt(5, { out = going })
      return going:at(70000)
    end, { max = 9 })
    assert.equal(5, rounds)
  end)

  it("writes the temporaries that Lua can still see, and gives the others no memory", function()
    local count = 10000
    local x, kept = ramp(count), {}
    collectgarbage()
    local before = lm.stats().bytes
    local step = lm.record(function()
      local doubled = x * 2
      kept.view = (doubled + 1):slice { 2, 3 }
      return ((doubled - 1) * 3):sum()
    end)
    collectgarbage()
    assert.is_true(lm.stats().bytes - before < 1.5 * 8 * count)
    assert.equal(3 * count * count, step():item())
    assert.same({ 5, 7 }, kept.view:totable())
  end)

  it("does not collect a large heap to spare a small temporary", function()
    local x, heap, seen = ramp(10000), ("x"):rep(2 ^ 24), setmetatable({}, { __mode = "v" })
    collectgarbage()
    local step = lm.record(function()
      seen.doubled = x * 2
      return seen.doubled:sum()
    end)
    assert.same({ true, 10000 * 10001, 2 ^ 24 }, { seen.doubled ~= nil, step():item(), #heap })
  end)

  it("carries state in an array that only its commands hold", function()
    local step = (function(state)
      return lm.record(function()
        state:add(1, { out = state })
        return state:sum()
      end)
    end)(lm.zeros { 10000 })
    local nested = lm.record(function()
      local total = lm.zeros { 10000 }
      lm.loop(function()
        total:assign(total + 2)
        return total:max():lt(6)
      end, { max = 9 })
      return (total * 2):sum()
    end)
    collectgarbage()
    step()
    assert.equal(20000, step():item())
    assert.equal(120000, nested():item())
  end)

  for _, dtype in ipairs { "f16", "bf16", "f32", "f64", "c64" } do
    it("rounds each step to " .. dtype, function()
      local a = lm.random({ 5003 }, { seed = 1, dtype = dtype })
      local b = lm.random({ 5003 }, { seed = 2, dtype = dtype })
      local function body()
        return (a * b + a) * 3 - b
      end
      assert.equal(1, commands(body))
      assert.is_true(lm.record(body)():eq(body()):all())
    end)
  end

  for _, dtype in ipairs { "f32", "c128" } do
    it("folds a product with short rows into the steps after it, in " .. dtype .. " #sanitize #while", function()
      local count = 4099
      local A, x = tridiagonal(count, dtype), ramp(count, dtype)
      local function body()
        local y = lm.matmul(A, x)
        return y, (y - x):sum()
      end
      assert.equal(1, commands(body))
      local y, total = lm.record(body)()
      assert.is_true(y:slice({ 1, count - 1 }):eq(x:slice { 1, count - 1 } - 1):all())
      assert.is_true(y:at(count):eq(3 * count + 1):item())
      assert.is_true(total:eq(count + 2):item())
    end)
  end

  it("finishes a product before its factor changes", function()
    local count = 5000
    local A, x, expected = tridiagonal(count), ramp(count), ramp(count)
    lm.loop(function()
      x:assign(lm.matmul(A, x) % 7)
      return x:max():gt(0)
    end, { max = 3 })
    for _ = 1, 3 do
      expected = lm.matmul(A, expected) % 7
    end
    assert.is_true(x:eq(expected):all())
  end)

  for _, dtype in ipairs { "f32", "f64", "c64", "c128" } do
    local tag = dtype == "f64" and " #sanitize" or ""
    it(("multiplies rows that are empty, uneven or very long, in %s%s"):format(dtype, tag), function()
      local random, count, width = checks.generator(5), 4203, 9000
      local long = { [1] = 1536, [40] = 9000, [41] = 200, [64] = 4000, [65] = 3100, [count] = 5000 }
      local rows, columns, expected = {}, {}, {}
      for row = 1, count do
        local clustered = row > 2000 and row <= 2070
        expected[row] = 0
        for k = 1, long[row] or clustered and random(100, 400) or row % 1000 < 100 and 0 or random(0, 30) do
          rows[#rows + 1], columns[#rows + 1] = row, (row + k) % width + 1
          expected[row] = expected[row] + 2 * (row % 3 + 1) * (columns[#rows] % 7)
        end
      end
      local values = (lm.array(rows) % 3 + 1):astype(dtype)
      local A, x = lm.sparse.coo(rows, columns, values, { count, width }), (ramp(width) % 7):astype(dtype)
      local function body()
        return lm.matmul(A, x) * 2
      end
      assert.equal(1, commands(body))
      local step = lm.record(body)
      for _ = 1, 3 do
        assert.same(expected, lm.real(step()):totable())
        x:assign(-x)
        assert.same(expected, lm.real(-step()):totable())
        x:assign(-x)
      end
    end)
  end

  it("does not wait to learn a matrix's rows", function()
    local A, x = tridiagonal(5000), lm.ones { 5000 }
    assert.equal(14998, A.nnz)
    local function sum_of_product()
      return lm.matmul(A, x):sum()
    end
    local step
    assert.equal(0, checks.counted("waits", function() step = lm.record(sum_of_product) end))
    assert.equal(5003, step():item())
  end)
end)
