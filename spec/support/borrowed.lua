-- For spec/unit/host_layouts.c: operations must not care how a host has laid their operands out.
local lm = require "lumat"

local borrowed = {}

local function expect_close(name, got, expected)
  got, expected = lm.is_sparse(got) and got:todense() or got, lm.is_sparse(expected) and expected:todense() or expected
  local eps = lm.dtype(got.dtype).eps
  got, expected = got:to "cpu":astype "c128", expected:to "cpu":astype "c128"
  local distance = lm.abs(got - expected):max()
  assert(distance <= 64 * eps * lm.abs(expected):max(), ("%s is off by %g"):format(name, distance))
end

local any_type = {
  copy = lm.copy,
  map = function(A) return A * A + 1 end,
  rows = function(A) return A:sum { axis = 3 } end,
  members = function(A) return A:sum { axis = 1 } end,
  cumsum = function(A) return A:cumsum { axis = 2 } end,
  take = function(A) return A:take(lm.array({ 3, 1 }, { dtype = "i32" })) end,
  tril = lm.tril,
  matmul = function(A) return A:matmul(A) end,
  matvec = function(A) return A:matvec(A:slice({}, 2)) end,
  sparse = function(A) return lm.sparse(A[2]) end,
}

local full_precision = {
  solve = function(A) return A:solve(A:slice({}, 1)) end,
  inv = lm.inv,
  list = function(A) return lm.stack(lm.inv { A[1], A[3] }) end,
  axpy = function(A) return lm.blas.axpy(2, A[1][2], A[2][1]:copy()) end,
  syrk = function(A) return lm.blas.syrk("L", "N", 1, A[1], 0, lm.zeros({ 8, 8 }, { dtype = A.dtype })) end,
  by_sparse = function(A) return lm.sparse(A[1]):matmul(A[2]) end,
  by_sparse_vector = function(A) return lm.sparse(A[1]):matmul(A[2][3]) end,
}

-- Their kernels are slow to compile, so they meet only the type that has the most ways to be unaligned.
local factorisations = {
  cholesky_solve = function(A) return lm.cholesky_solve(A, A) end,
  solve_triangular = function(A) return lm.solve_triangular(A, A) end,
  qr = function(A) return (select(2, lm.qr(A))) end,
  lstsq = function(A) return lm.lstsq(A, A:slice({}, 1)) end,
  eigvalsh = lm.eigvalsh,
  svdvals = lm.svdvals,
  expm = lm.expm,
}

local families = {
  f16 = { any_type },
  f32 = { any_type, full_precision, factorisations },
  f64 = { any_type, full_precision },
  c128 = { any_type, full_precision },
}

local writes = {
  function(A, B) A:assign(B) end,
  function(A) A[1]:fill(0) end,
  function(A) A:set(1, 1, 1, 0) end,
  function(A) A[1][1][1] = 0 end,
  function(A, B) lm.exp(B, { out = A }) end,
  function(A, B) B:sum { axis = 1, out = A[1] } end,
  function(A, B) B:cumsum { axis = 1, out = A } end,
  function(A, B) B:matmul(B, { out = A }) end,
  function(A, B) B:solve(B, { out = A }) end,
  function(A, B) lm.solve({ B[1] }, { B[2] }, { out = { A[1] } }) end,
  function(A, B) lm.scatter_add(A, lm.array({ 1, 2, 3 }, { dtype = "i32" }), B) end,
  function(A) lm.lapack.getrf(A) end,
  function(A) lm.lapack.getrf { A[1], A[2] } end,
  function(A) lm.lapack.potrf("L", A) end,
  function(A, B) lm.expm(B, { out = A }) end,
  function(A, B) lm.lstsq(B, B, { out = A }) end,
  function(A) lm.blas.scal(2, A[1][1]) end,
  function(A, B) lm.blas.swap(B[1][1], A[1][1]) end,
  function(A, B) lm.blas.gemm("N", "N", 1, B, B, 0, A) end,
  function(A, B) lm.blas.trsm("L", "L", "N", "N", 1, B[1], A[1]) end,
  function(A, B) lm.sparse(B[1]):matmul(B[2], { out = A[1] }) end,
}

--- `odd` is read-only, and `gathered` holds its elements in host memory.
function borrowed.compare(odd, gathered)
  local plain = gathered:to(odd.device):copy()
  for _, operations in ipairs(families[odd.dtype]) do
    for name, operation in pairs(operations) do
      local case = ("%s of %s with strides %s"):format(name, odd.dtype, table.concat(odd.strides, ", "))
      expect_close(case, operation(odd), operation(plain))
    end
  end
  for i, write in ipairs(odd.dtype == "f64" and writes or {}) do
    local ok, message = pcall(write, odd, plain)
    assert(not ok and message:find "is read%-only", ("write %d: %s"):format(i, tostring(message)))
  end
end

local model

local function shifted(vector, dtype)
  local view = lm.zeros({ #vector + 1 }, { dtype = dtype }):slice { 2, -1 }
  view:assign(vector:astype(dtype))
  return view
end

function borrowed.shifted_parts(n)
  model = lm.sparse.random({ n, n }, 0.05, { dtype = "f32", seed = 1 }) + 9 * lm.sparse.eye(n, { dtype = "f32" })
  local rows, cols, values = model:triplets()
  local counts = lm.zeros({ n + 1 }, { dtype = "i32" })
  lm.scatter_add(counts, rows + 1, lm.ones({ #rows }, { dtype = "i32" }))
  return shifted(counts:cumsum(), "i32"), shifted(cols - 1, "i32"), shifted(values, "f32")
end

function borrowed.compare_sparse(S)
  local x = lm.random({ S.shape[1], 3 }, { dtype = "f32", seed = 2 })
  for name, operation in pairs {
    scaled = function(A) return A * x:slice({}, 1) end,
    doubled = function(A) return A + A end,
    merged = function(A) return A + model.T end,
    sums = function(A) return A:sum { axis = 2 } end,
    vector = function(A) return A:matmul(x:slice({}, 1):copy()) end,
    transposed = function(A) return A.T:matmul(x) end,
    squared = function(A) return A:matmul(A) end,
    triangle = function(A) return lm.solve_triangular(A, x, { lower = true }) end,
  } do
    expect_close(name, operation(S), operation(model))
  end
end

return borrowed
