-- Members of mixed sizes, each a batch of one from spec.support.lu, as lists and as padded batches.
local assert = require "luassert"
local checks = require "spec.support.checks"
local lm = require "lumat"
local lu = require "spec.support.lu"

local mixed = {}

-- `count` sizes from 0 to `largest` in a seeded order, with both of those among them.
function mixed.sizes(count, largest, seed)
  local sizes, random = {}, checks.generator(seed or count + largest)
  for place = 1, count do
    sizes[place] = random(0, largest)
  end
  sizes[2], sizes[count] = 0, largest
  return sizes
end

-- Random members with these rows. They are square if `columns` is nil; it may be a list too.
function mixed.random(dtype, sizes, columns, seed)
  local members = {}
  for place, n in ipairs(sizes) do
    local width = type(columns) == "table" and columns[place] or columns or n
    members[place] = lu.random(dtype, 1, n, width, 31 * place + (seed or width))
  end
  return members
end

-- The members in the corners of a batch of NaN. With no `columns`, they are vectors.
function mixed.padded(members, rows, columns)
  local batch = lu.zeros(members[1].dtype, #members, rows, columns or 1)
  for place, member in ipairs(members) do
    batch:update(place, function(i, j)
      if i <= member.rows and j <= member.columns then
        return member:get(1, i, j)
      end
      return 0 / 0, 0 / 0
    end)
  end
  return columns and batch:array() or batch:vectors()
end

-- The members as separate arrays, of which every third is column-major. With `as_vectors`, they have one axis.
function mixed.list(members, as_vectors)
  local list = {}
  for place, member in ipairs(members) do
    if as_vectors then
      list[place] = member:array { member.rows }
    elseif place % 3 == 0 then
      list[place] = member:under("T"):array({ member.columns, member.rows }).T
    else
      list[place] = member:array { member.rows, member.columns }
    end
  end
  return list
end

-- Asserts that the padding of a result is zero, and returns the list of what is inside, on the CPU.
function mixed.cropped(result, sizes, cuts_columns)
  local host, list = result:to "cpu", {}
  local rows, columns = result.shape[2], result.shape[3] or 1
  local batch = lu.read(host, rows, columns)
  assert.equal(#sizes, batch.count)
  for place, n in ipairs(sizes) do
    local height, width = math.min(n, rows), cuts_columns and math.min(n, columns) or columns
    for i = 1, rows do
      for j = i <= height and width + 1 or 1, columns do
        local re, im = batch:get(place, i, j)
        if re ~= 0 or im ~= 0 then
          error(("member %d, of size %d, has %g at (%d, %d)"):format(place, n, re, i, j), 0)
        end
      end
    end
    if n > 0 then
      list[place] = result.ndim == 3 and host:slice(place, { 1, height }, { 1, width })
        or host:slice(place, { 1, height })
    end
  end
  return list
end

-- Calls judge(place) for each member that is not empty, and names it if that fails.
function mixed.each(sizes, judge)
  for place, n in ipairs(sizes) do
    local ok, message = pcall(n > 0 and judge or tostring, place)
    if not ok then
      error(("at place %d, of size %d: %s"):format(place, n, tostring(message)), 0)
    end
  end
end

-- `list` holds the solutions for the members A, taken as `trans` says, and B.
function mixed.assert_solves(sizes, A, B, list, trans, codes)
  mixed.each(sizes, function(place)
    lu.assert_solves(A[place]:under(trans or "N"), B[place], list[place], codes and { codes[place] })
  end)
end

-- `product` is that of the members A and B, to within the rounding of its sums.
function mixed.assert_product(A, B, product)
  local found = lu.read(product, A.rows, B.columns)
  for i = 1, A.rows do
    for j = 1, B.columns do
      local re, im = found:get(1, i, j)
      for k = 1, A.columns do
        local a, b = A:get(1, i, k)
        local c, d = B:get(1, k, j)
        re, im = re - (a * c - b * d), im - (a * d + b * c)
      end
      local off = math.abs(re) + math.abs(im)
      if off ~= off or off > 16 * A.columns * lu.roundoff(A.dtype) then
        error(("element (%d, %d) is off by %g"):format(i, j, off), 0)
      end
    end
  end
end

function mixed.integers(values, dtype)
  return lm.array(values, { dtype = dtype or "i32" })
end

return mixed
