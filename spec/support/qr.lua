-- Test matrices and judges for qr and lstsq, in plain Lua arithmetic on the batches of spec/support/lu.lua.
local assert = require "luassert"
local lm = require "lumat"
local lu = require "spec.support.lu"

local norm, multiply, accumulate, assert_small = lu.norm, lu.multiply, lu.accumulate, lu.assert_small

local qr = {}

local function huge_for(dtype)
  return lu.is_single(dtype) and 1e30 or 1e200
end

local function scale(batch, member, factor_at)
  batch:update(member, function(i, j, re, im)
    return re * factor_at(i, j), im * factor_at(i, j)
  end)
end

-- Each turns a random member into one of its kind.
local KINDS = {
  function() end,
  function(A, member) -- huge
    scale(A, member, function() return huge_for(A.dtype) end)
  end,
  function(A, member) -- of rank one, with remainders that shrink until their squares underflow
    A:update(member, function() return 1, 1 end)
  end,
  function(A, member) -- tiny
    scale(A, member, function() return 1 / huge_for(A.dtype) end)
  end,
  function(A, member) -- columns graded from huge to tiny
    scale(A, member, function(_, j) return huge_for(A.dtype) ^ (1 - 2 * j / A.columns) end)
  end,
  function(A, member) -- graded rows
    scale(A, member, function(i) return huge_for(A.dtype) ^ (-i / A.rows) end)
  end,
  function(A, member) -- zero
    scale(A, member, function() return 0 end)
  end,
  function(A, member) -- triangular already
    scale(A, member, function(i, j) return i <= j and 1 or 0 end)
  end,
  function(A, member) -- with a repeated column and a zero one
    A:update(member, function(i, j, re, im)
      if j == A.columns then
        return A:get(member, i, 1)
      end
      return j == 2 and 0 or re, j == 2 and 0 or im
    end)
  end,
}

-- Matrices of all those kinds in turn, from the kind `first` on.
function qr.mixed(dtype, count, m, n, first)
  local A = lu.random(dtype, count, m, n)
  for member = 1, count do
    KINDS[(member + (first or 1) - 2) % #KINDS + 1](A, member)
  end
  return A
end

-- Well-conditioned A and a B for them. Of every five, one is huge and one tiny. Every other column of a tall member's B
-- is in the range of A.
function qr.systems(dtype, count, m, n, columns)
  local A, B = lu.random(dtype, count, m, n), lu.random(dtype, count, m, columns, 77)
  local X = lu.random(dtype, count, n, columns, 78)
  for member = 1, count do
    for k = 1, math.min(m, n) do
      A:set(member, m + 1 - k, k, 3 * math.max(m, n) ^ 0.5, 1)
    end
    local product = m >= n and multiply(A, member, X, member)
    B:update(member, function(i, j, re, im)
      if product and (j + member) % 2 == 0 then
        return product:get(1, i, j)
      end
      return re, im
    end)
    local factor = ({ [2] = huge_for(dtype), [4] = 1 / huge_for(dtype) })[member % 5]
    for _, batch in ipairs(factor and { A, B } or {}) do
      scale(batch, member, function() return factor end)
    end
  end
  return A, B
end

-- One member in double precision, times a factor.
local function scaled(batch, member, factor)
  return accumulate(lu.zeros("c128", 1, batch.rows, batch.columns), batch, member, factor)
end

local function judge_factors(A, Q, R, member)
  local unit = A.rows * lu.roundoff(A.dtype)
  local residual = accumulate(multiply(Q, member, R, member), A, member, -1)
  for j = 1, A.columns do
    local off = norm(residual, 1, j)
    assert_small(off == 0 and 0 or off / norm(A, member, j) / unit, "|a - Q r| of column " .. j, member)
    for i = j, R.rows do
      local re, im = R:get(member, i, j)
      if im ~= 0 or (i > j and re ~= 0) then
        error(("member %d: R(%d, %d) is %g%+gi"):format(member, i, j, re, im), 0)
      end
    end
  end
  local gram = multiply(scaled(Q, member, 1):under "C", 1, Q, member)
  assert_small(norm(accumulate(gram, lu.identity("f64", 1, Q.columns), 1, -1), 1) / unit, "|I - Q'Q|", member)
end

-- LAPACK's tests, with that of the reconstruction on each column. The results are arrays or lists.
function qr.assert_factors(A, q, r, codes)
  local steps = math.min(A.rows, A.columns)
  local Q, R = lu.read(q, A.rows, steps), lu.read(r, steps, A.columns)
  assert.same({ A.dtype, A.dtype, A.count, A.count }, { Q.dtype, R.dtype, Q.count, R.count })
  lu.each_member(Q, codes, function() end)
  lu.each_member(R, codes, function(member)
    judge_factors(A, Q, R, member)
  end)
end

-- What is left of x beside the rows of a well-conditioned A, by Gram-Schmidt.
local function beside_rows(A, X)
  local basis = {}
  local function reject(v)
    for _, q in ipairs(basis) do
      accumulate(v, multiply(q, 1, multiply(q:under "C", 1, v, 1), 1), 1, -1)
    end
    return v
  end
  for i = 1, A.rows do
    local v = lu.zeros("c128", 1, A.columns, 1)
    v:update(1, function(j)
      local re, im = A:get(1, i, j)
      return re, -im
    end)
    reject(reject(v))
    basis[i] = scaled(v, 1, multiply(v:under "C", 1, v, 1):get(1, 1, 1) ^ -0.5)
  end
  return reject(scaled(X, 1, 1))
end

-- A has norm 1. The residual is small, or else orthogonal to A's columns.
local function judge_solution(A, B, X, member, roundoff)
  local unit, residual = math.max(A.rows, A.columns) * roundoff, accumulate(multiply(A, 1, X, 1), B, 1, -1)
  local tall = A.rows > A.columns
  local other = tall and multiply(A:under "C", 1, residual, 1) or beside_rows(A, X)
  for j = 1, X.columns do
    local ratio = norm(residual, 1, j) / (norm(X, 1, j) * unit)
    if tall then
      ratio = math.min(ratio, norm(other, 1, j) / ((norm(X, 1, j) + norm(B, 1, j)) * unit))
    else
      assert_small(norm(other, 1, j) / (norm(X, 1, j) * unit), "the part beside A's rows of column " .. j, member)
    end
    assert_small(ratio, "the scaled residual of column " .. j, member)
  end
end

-- X is the least-squares solution, and the shortest. One member of A may stand for all.
function qr.assert_solves(A, B, result, codes)
  local X = lu.read(result, A.columns, B.columns)
  assert.same({ A.dtype, B.count }, { X.dtype, X.count })
  lu.each_member(X, codes, function(member)
    local of_a = math.min(member, A.count)
    local factor = 1 / norm(A, of_a)
    judge_solution(scaled(A, of_a, factor), scaled(B, member, factor), scaled(X, member, 1), member,
      lu.roundoff(A.dtype))
  end)
end

-- Specs of both functions on shapes { dtype, count, m, n, columns }; with no columns, of qr alone.
function qr.each_shape(it, tag, shapes)
  for _, shape in ipairs(shapes) do
    local dtype, count, m, n, columns = unpack(shape)
    local label = ("%d of %dx%d in %s"):format(count, m, n, dtype)
    it(("factors %s %s"):format(label, tag), function()
      local A = qr.mixed(dtype, count, m, n, count < #KINDS and m + n or 1)
      qr.assert_factors(A, lm.qr(A:array()))
    end)
    if columns then
      it(("solves %s for %d columns %s"):format(label, columns, tag), function()
        local A, B = qr.systems(dtype, count, m, n, columns)
        qr.assert_solves(A, B, lm.lstsq(A:array(), B:array()))
      end)
    end
  end
end

-- Every size up to 32 is in one of four parts. Sizes take turns at being square, tall and wide, and at the types.
function qr.sweep(it, part)
  local shapes = {}
  for n = part, 32, 4 do
    local turn = math.floor((n - 1) / 4)
    local longer = ({ n, n + 1 + 37 * n % 90, n + 1 + n % 5 })[n % 3 + 1]
    local m, columns = longer, n
    if n % 3 == 2 then
      m, columns = n, longer
    end
    local sides = ({ 1, 2, 1, 5, 19 })[n % 5 + 1]
    shapes[#shapes + 1] = { lu.types[(turn + part) % 4 + 1], n <= 8 and 67 or 19, m, columns, sides }
  end
  qr.each_shape(it, "#sweep", shapes)
end

return qr
