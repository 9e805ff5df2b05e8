-- Files that other programs wrote, against the figures in expected.tsv.
local lm = require "lumat"
local checks = require "spec.support.checks"
local system = require "spec.support.system"

local function split(line)
  local fields = {}
  for field in line:gmatch "[^\t\r]+" do
    fields[#fields + 1] = field
  end
  return fields
end

local function expected_rows(path)
  local next_line, rows = io.lines(path), {}
  local names = split(next_line())
  for line in next_line do
    local row = {}
    for i, field in ipairs(split(line)) do
      row[names[i]] = tonumber(field) or field
    end
    rows[#rows + 1] = row
  end
  return rows
end

-- Calls visit(i, j, value) for each element of a dense array, or each entry of a sparse matrix.
local function each_value(A, visit)
  if lm.is_sparse(A) then
    local rows, columns, values = A:triplets()
    rows, columns = rows:totable(), columns:totable()
    for k, value in ipairs(values:totable()) do
      visit(rows[k], columns[k], value)
    end
    return
  end
  for i, row in ipairs(A:totable()) do
    for j, value in ipairs(A.ndim == 1 and { row } or row) do
      visit(i, j, value)
    end
  end
end

local function figures_of(A)
  local sums = { nonzeros = 0, sum_re = 0, sum_im = 0, wsum_re = 0, fro = 0, complex = 0 }
  each_value(A, function(i, j, value)
    local re, im = value, 0
    if type(value) ~= "number" then
      re, im, sums.complex = value.re, value.im, 1
    end
    sums.nonzeros = sums.nonzeros + ((re ~= 0 or im ~= 0) and 1 or 0)
    sums.sum_re, sums.sum_im = sums.sum_re + re, sums.sum_im + im
    sums.wsum_re, sums.fro = sums.wsum_re + re * (i + 2 * j), sums.fro + re * re + im * im
  end)
  sums.fro = math.sqrt(sums.fro)
  return sums
end

local function assert_figures(row, A)
  local figures, tolerance = figures_of(A), 1e-12 * row.fro
  assert.same({ row.rows, row.cols }, { A.shape[1], A.shape[2] or 1 })
  assert.same({ row.nonzeros, row.complex }, { figures.nonzeros, figures.complex })
  for _, name in ipairs { "sum_re", "sum_im", "fro" } do
    assert.near(row[name], figures[name], tolerance)
  end
  assert.near(row.wsum_re, figures.wsum_re, tolerance * (row.rows + 2 * row.cols))
end

local function entries_of(A)
  local entries = {}
  each_value(A, function(i, j, value)
    local z = type(value) == "number" and { re = value, im = 0 } or value
    entries[#entries + 1] = ("%d %d %a %a"):format(i, j, z.re, z.im)
  end)
  return table.concat(entries, "\n")
end

describe("real files:", function()
  if not checks.data_path "expected.tsv" then
    pending "LUMAT_TEST_DATA is not set"
    return
  end

  for _, row in ipairs(expected_rows(checks.data_path "expected.tsv")) do
    if row.path:match "%.np[yz]$" or row.path:match "%.mtx$" or row.path:match "%.csv$" then
      it(row.path, function()
        assert_figures(row, lm.load(checks.data_path(row.path), { dense = row.kind == "sparse" }))
      end)
    end
    if row.path:match "%.mtx$" then
      it(row.path .. " as a sparse matrix, and through a save", function()
        local A, folder = lm.load(checks.data_path(row.path)), system.folder()
        finally(function() folder:remove() end)
        assert.equal(row.kind == "sparse", lm.is_sparse(A))
        assert_figures(row, lm.sparse(A))
        for _, name in ipairs { "a.mtx", "a.mtx.gz" } do
          lm.save(folder:path(name), A)
          local B = lm.load(folder:path(name))
          assert.same({ A.shape, A.dtype, entries_of(A) }, { B.shape, B.dtype, entries_of(B) })
        end
      end)
    end
  end

  it("the batch of scaled blocks of bcsstk01", function()
    local batch = lm.load(checks.data_path "formats/batch_3d_f8.npy")
    local whole = lm.load(checks.data_path "matrices/bcsstk01.mtx", { dense = true }):totable()
    assert.same({ 4, 6, 6 }, batch.shape)
    for k, block in ipairs(batch:totable()) do
      for i, row in ipairs(block) do
        for j, value in ipairs(row) do
          assert.equal(j * whole[6 * (k - 1) + i][6 * (k - 1) + j], value)
        end
      end
    end
  end)
end)
