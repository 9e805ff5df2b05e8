local checks = require "spec.support.checks"
local lm = require "lumat"

local sparse = lm.sparse

local function indices(list)
  return lm.array(list, { dtype = "i64" })
end

local function refuses(fn, arguments, ...)
  checks.raises(function() fn(unpack(arguments)) end, "sparse_errors_spec.lua:", ...)
end

describe("bad sparse input", function()
  it("names an index of a table that is out of range, in either mode", function()
    for _, mode in ipairs { "host", "device" } do
      lm.pointer_mode(mode, function()
        refuses(sparse.coo, { { 1, 3 }, { 1, 1 }, { 1, 1 }, { 2, 2 } }, "sparse.coo: rows[2] is 3", "from 1 to 2")
        refuses(sparse.pattern, { { 1 }, { 0 }, { 2, 2 } }, "sparse.pattern: cols[1] is 0")
        refuses(sparse.csc, { { 0, 1 }, { 2 }, { 1 }, { 2, 1 }, { base = 0 } }, "rows[1] is 2", "from 0 to 1")
      end)
    end
    refuses(sparse.coo, { { 1.5 }, { 1 }, { 1 }, { 2, 2 } }, "rows[1] is 1.5")
  end)

  it("finds an index of an array that is out of range #sanitize", function()
    for _, format in ipairs { "csr", "csc" } do
      for _, bad in ipairs { 0, -1, 3, 2 ^ 32 + 1, -2 ^ 63 } do
        local good, wrong, options = indices { 1, 2 }, indices { 1, bad }, { format = format }
        refuses(sparse.coo, { wrong, good, good, { 2, 2 }, options }, "sparse.coo: entry 2 of rows is out of range")
        refuses(sparse.pattern, { good, wrong, { 2, 2 }, options }, "entry 2 of cols is out of range")
      end
    end
    refuses(sparse.coo, { indices { 1 }, indices { 1 }, { 1 }, { 0, 0 } }, "out of range")
  end)

  it("raises that at the next wait in device mode, and leaves the triplet out", function()
    local S = lm.pointer_mode("device", sparse.coo, indices { 2, 9, 1 }, indices { 2, 1, 1 }, { 1, 2, 3 }, { 2, 2 })
    checks.raises(lm.sync, "sparse.coo: entry 2 of rows is out of range")
    assert.same({ { 3, 0 }, { 0, 1 } }, S:todense():totable())
  end)

  it("finds pointers that go backwards or miss the ends #sanitize", function()
    local function arguments(pointers)
      return { pointers, { 1, 2 }, { 1, 1 }, { 3, 2 } }
    end
    refuses(sparse.csr, arguments { 1, 3, 2, 3 }, "sparse.csr: ptr goes backwards: ptr[3] is 2, after 3")
    refuses(sparse.csr, arguments { 0, 1, 2, 2 }, "ptr runs from 0 to 2", "from 1 to 3")
    refuses(sparse.csr, arguments { 1, 2, 3 }, "ptr has length 3, but 3 rows need 4")
    for place, pointers in ipairs { { 2, 2, 2, 3 }, { 1, 2 ^ 40, 3, 3 }, { 1, 3, 2, 3 }, { 1, 1, 1, 2 } } do
      refuses(sparse.csr, arguments(indices(pointers)), ("entry %d of ptr is out of order"):format(place))
    end
  end)

  it("refuses lengths that differ, and operands of the wrong kind", function()
    refuses(sparse.coo, { { 1, 2 }, { 1 }, { 1, 1 }, { 2, 2 } }, "cols has length 1, but rows has length 2")
    refuses(sparse.csr, { { 1, 2 }, { 1 }, { 1, 1 }, { 1, 1 } }, "values has length 2, but cols has length 1")
    refuses(sparse.coo, { lm.ones(1), { 1 }, { 1 }, { 2, 2 } }, "rows has type f64, but needs an integer type")
    refuses(sparse.coo, { { { 1 } }, { 1 }, { 1 }, { 2, 2 } }, "rows has shape (1, 1), but must be a vector")
    refuses(sparse.coo, { { 1 }, { 1 }, "1", { 2, 2 } }, "values must be a table or an array")
    refuses(sparse.coo, { { 1 }, { 1 }, { 1 } }, "shape must be a table of extents, not nil")
    refuses(sparse, { lm.ones { 2, 2, 2 } }, "sparse: a sparse matrix has two axes")
    refuses(sparse, { { { 1 } }, { format = "coo" } }, "format must be one of 'csr', 'csc'")
    refuses(sparse.pattern, { {}, {}, { 1, 1 }, { base = 2 } }, "base must be 0 or 1")
    refuses(sparse.random, { { 2, 2 }, 0 / 0 }, "density must be from 0 to 1")
    refuses(sparse.diags, { { 1, 2 }, { 0 }, 3 }, "values has length 2, but offsets has length 1")
    refuses(sparse.diags, { { 1, 2 }, { 1, 1 }, 3 }, "offset 1 is listed twice")
    refuses(sparse.diags, { { 1, 2 }, 0, 3 }, "offset 0 needs 3 values or one, but got 2")
    refuses(sparse.diags, { 1, 4, 3 }, "offset 4 is out of range")
  end)

  it("refuses sizes past the limits before it allocates", function()
    local many, wide = indices({ 1 }):expand(2 ^ 31), sparse.coo({}, {}, {}, { 2 ^ 16, 2 ^ 31 - 2 })
    local row = sparse(lm.ones { 1, 2 ^ 16 })
    assert.is_true(checks.peak_bytes(function()
      refuses(sparse.coo, { many, many, many, { 2, 2 } }, "2147483648 entries are past the limit of 32-bit indices")
      refuses(sparse.eye, { 2 ^ 31 }, "past the limit of 32-bit indices")
      refuses(sparse.random, { { 2 ^ 20, 2 ^ 20 }, 0.5 }, "past the limit")
      refuses(sparse.diags, { { 1, 1, 1 }, { -1, 0, 1 }, 2 ^ 30 }, "past the limit")
      refuses(sparse.kron, { wide, wide }, "past the limit")
      refuses(sparse.kron, { row, row.T }, "4294967296 entries are past the limit")
      refuses(wide.todense, { wide }, "todense: out of memory")
    end) < 2 ^ 21)
  end)

  it("explains what a sparse matrix cannot do", function()
    local S = sparse { { 1, 0, 2 }, { 0, 3, 0 } }
    refuses(lm.reshape, { S, 6 }, "reshape: A must be an array, not a sparse matrix")
    refuses(lm.tocsr, { lm.ones(2) }, "tocsr: S must be a sparse matrix, not an array")
    refuses(S.slice, { S, 3 }, "slice: index 3 is out of range for axis 1 of extent 2")
    refuses(S.slice, { S, { 1, 2, 0 } }, "the step of a range cannot be 0")
    refuses(S.diagonal_blocks, { S, 2 }, "S has shape (2, 3), but must be square")
    refuses(S.diagonal_blocks, { sparse.eye(2), 0 }, "n must be at least 1")
    refuses(S.sum, { S, { axis = 3 } }, "axis 3 is out of range")
    checks.raises(function() return S[1] end, "a sparse matrix cannot be indexed")
    checks.raises(function() return S.nzz end, "no field or method 'nzz'")
    checks.raises(function() return S:toarray() end, "no field or method 'toarray'; use S:todense()")
    refuses(lm.solve, { S, lm.ones(2) }, "solve: A must be dense, not a sparse matrix; use todense")
    checks.raises(function() S.values = 1 end, "write to the array S.values")
    checks.raises(function() return S == S.T end, "use eq for a mask")
    S:free()
    S:free()
    checks.raises(function() return S.nnz end, "nnz: S has been freed")
    refuses(lm.sum, { S }, "has been freed")
  end)
end)
