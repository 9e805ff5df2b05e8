-- Each family's headline work at any multiple of its size, for the suite `scale`.
local harness = require "harness"
local lm = require "lumat"
local sparse_cases = require "sparse_cases"

---@alias bench.Check fun(...): number the error of a call's results, of which 1 is the limit

---@class bench.ScaleCase
---@field name string
---@field make fun(times: number): function, bench.Check gives the call on so many times the work, and its check
---@field leaves_garbage? boolean the collector takes much of its time, but runs only in some calls

---@type bench.ScaleCase[]
local cases = {}

---@param name string
---@param make fun(times: number): function, bench.Check
---@param leaves_garbage? boolean
local function add(name, make, leaves_garbage)
  cases[#cases + 1] = { name = name, make = make, leaves_garbage = leaves_garbage }
end

local SHRINK = harness.on_gpu and 1 or 1 / 64
local EPS, UNCHECKED = lm.dtype("f32").eps, { check = false }

---@param seed integer
---@param ... number extents, of which the first is smaller on the CPU
---@return lumat.Array
local function random(seed, ...)
  local shape = { ... }
  shape[1] = math.floor(shape[1] * SHRINK)
  return lm.random(shape, { dtype = "f32", seed = seed })
end

--- The largest difference, in units of the rounding that sums of `terms` f32 numbers of this size may have.
---@param actual lumat.Array
---@param expected lumat.Array
---@param terms number
---@param size? number that of the largest expected element by default
---@return number
local function distance(actual, expected, terms, size)
  return lm.abs(actual - expected):max() / (30 * terms * EPS * (size or lm.abs(expected):max()))
end

-- Batches of dense matrices.

---@param count number
---@param n integer
---@return lumat.Array
local function positive_definite(count, n)
  local A = random(1, count, n, n)
  return A + A.T + 2 * n * lm.eye(n, { dtype = "f32" })
end

--- Judges each member by the size of its own solution.
---@param A lumat.Array
---@param x lumat.Array
---@param b lumat.Array
---@return number
local function residual(A, x, b)
  local sizes = lm.abs(x):max { axis = -1, keepdims = true }
  return distance(A:matvec(x) / sizes, b / sizes, A.shape[A.ndim], 1)
end

for _, batch in ipairs { { 1e6, 8 }, { 1e5, 32 }, { 2e4, 64 }, { 5e3, 128 } } do
  local count, n = unpack(batch)
  add("solve, n = " .. n, function(times)
    local A, b = random(1, count * times, n, n), random(2, count * times, n)
    return function() return lm.solve(A, b, UNCHECKED) end, function(x) return residual(A, x, b) end
  end)
end

add("solve, one large matrix", function(times)
  local n = math.floor(4096 * (times * SHRINK) ^ (1 / 3))
  local A, b = lm.random({ n, n }, { dtype = "f32", seed = 1 }), lm.random({ n }, { dtype = "f32", seed = 2 })
  return function() return lm.solve(A, b) end, function(x) return residual(A, x, b) end
end)

add("solve, sizes 2 to 32", function(times)
  local count = 2e5 * times
  local sizes = lm.floor((random(3, count) + 1) * 15.49 + 2):astype "i32"
  local inside = lm.le(lm.range(1, 32), sizes:unsqueeze(2))
  local A, b = random(1, count, 32, 32) * inside:unsqueeze(3), random(2, count, 32) * inside
  return function() return lm.solve(A, b, { sizes = sizes, check = false }) end,
    function(x) return residual(A, x, b) end
end)

add("solve, a list", function(times)
  local count = (harness.on_gpu and 2e4 or 3e5) * times
  local A, b, matrices, vectors = random(1, count, 8, 8), random(2, count, 8), {}, {}
  for place = 1, #A do
    matrices[place], vectors[place] = A[place], b[place]
  end
  return function() return lm.solve(matrices, vectors, UNCHECKED) end, function(solutions)
    local x, last = lm.empty({ 100, 8 }, { dtype = "f32" }), { -100, -1 }
    for place = 1, #x do
      x[place] = solutions[#A - #x + place]
    end
    return residual(A:slice(last), x, b:slice(last))
  end
end, true)

add("cholesky, n = 32", function(times)
  local A = positive_definite(1e5 * times, 32)
  return function() return lm.cholesky(A) end, function(L) return distance(L:matmul(L.T), A, 1) end
end)

add("qr, n = 32", function(times)
  local A = random(1, 1e5 * times, 32, 32)
  return function() return lm.qr(A, UNCHECKED) end, function(Q, R) return distance(Q:matmul(R), A, 32) end
end)

add("lstsq, 32 x 8", function(times)
  local A, b = random(1, 1e5 * times, 32, 8), random(2, 1e5 * times, 32)
  return function() return lm.lstsq(A, b) end,
    function(x) return distance(A.T:matvec(A:matvec(x)), A.T:matvec(b), 32) end
end)

add("eigh, n = 8", function(times)
  local A = positive_definite(1e5 * times, 8)
  return function() return lm.eigh(A) end,
    function(w, V) return distance((V * w:unsqueeze(2)):matmul(V.T), A, 8) end
end)

add("svd, n = 8", function(times)
  local A = random(1, 1e5 * times, 8, 8)
  return function() return { lm.svd(A) } end, function(parts)
    local U, s, Vh = unpack(parts)
    return distance((U * s:unsqueeze(2)):matmul(Vh), A, 8)
  end
end)

add("matmul, n = 8", function(times)
  local A, B, x = random(1, 1e6 * times, 8, 8), random(2, 1e6 * times, 8, 8), random(3, 1e6 * times, 8)
  return function() return lm.matmul(A, B) end,
    function(C) return distance(C:matvec(x), A:matvec(B:matvec(x)), 8) end
end)

-- Arrays.

add("a*b + exp(-c)*2", function(times)
  local a, b, c = random(1, 2 ^ 26 * times), random(2, 2 ^ 26 * times), random(3, 2 ^ 26 * times)
  local function f(x, y, z) return x * y + lm.exp(-z) * 2 end
  return function() return lm.broadcast(f, a, b, c) end, function(result) return distance(result, f(a, b, c), 1) end
end)

for axis = 1, 2 do
  add("sum along axis " .. axis, function(times)
    local A = random(1, (harness.on_gpu and 8192 or 65536) * times, 8192) -- too large for the caches
    local lines = axis == 1 and A.T or A
    return function() return A:sum { axis = axis } end,
      function(sums) return distance(sums, lines:astype "f64":matvec(lm.ones(A.shape[axis])), 8) end
  end)
end

add("cumsum", function(times)
  local a = lm.floor(random(1, 2 ^ 26 * times) + 0.5) -- whole numbers, whose sums are exact
  return function() return a:cumsum() end,
    function(sums) return distance(sums:slice { 2, -1 } - sums:slice { 1, -2 }, a:slice { 2, -1 }, 1) end
end)

-- Sparse matrices, which are judged by their products with a vector.

---@param times number
---@param skew number
---@return bench.SparseCase
local function sparse_case(times, skew)
  local n = math.floor(2 ^ 20 * SHRINK * times)
  return { name = "", n = n, count = 32 * n, skew = skew }
end

---@param S lumat.Sparse
---@return lumat.Array
local function vector_for(S)
  return lm.random({ S.shape[2] }, { dtype = "f32", seed = 4 })
end

--- The product of triplets with x, summed in f64.
---@param x lumat.Array
---@param rows lumat.Array
---@param cols lumat.Array
---@param values lumat.Array
---@return lumat.Array
local function triplets_times(x, rows, cols, values)
  return lm.zeros(x.shape):scatter_add(rows, values * lm.take(x, cols))
end

for _, skew in ipairs { 1, 4 } do
  add("sparse A + B, " .. (skew == 1 and "even" or "skewed"), function(times)
    local case = sparse_case(times, skew)
    local A, B = sparse_cases.matrix(case, 1), sparse_cases.matrix(case, 2)
    local x = vector_for(A)
    return function() return A + B end, function(C) return distance(C:matvec(x), A:matvec(x) + B:matvec(x), 32) end
  end)
end

add("sparse 2A + B*C", function(times)
  local case = sparse_case(times, 1)
  local A, B, C = sparse_cases.matrix(case, 1), sparse_cases.matrix(case, 2), sparse_cases.matrix(case, 3)
  local x = vector_for(A)
  local function f(a, b, c) return 2 * a + b * c end
  return function() return lm.broadcast(f, A, B, C) end,
    function(D) return distance(D:matvec(x), 2 * A:matvec(x) + (B * C):matvec(x), 32) end
end)

add("triplets to CSR", function(times)
  local case = sparse_case(times, 1)
  local rows, cols, values = sparse_cases.triplets(case, 1)
  return function() return lm.sparse.coo(rows, cols, values, { case.n, case.n }) end, function(S)
    local x = vector_for(S)
    return distance(S:matvec(x), triplets_times(x, rows, cols, values), 32)
  end
end)

add("SpMV", function(times)
  local S = sparse_cases.matrix(sparse_case(times, 1), 1)
  local x = vector_for(S)
  return function() return S:matvec(x) end, function(y) return distance(y, triplets_times(x, S:triplets()), 32) end
end)

-- Ten times the columns make x too large for a card's cache. This case shows the growth without that.
add("SpMV, rows alone", function(times)
  local case, width = sparse_case(times, 1), sparse_case(1, 1).n
  local rows, cols, values = sparse_cases.triplets(case, 1)
  cols = cols % width + 1
  local S = lm.sparse.coo(rows, cols, values, { case.n, width })
  local x = vector_for(S)
  return function() return S:matvec(x) end,
    function(y) return distance(y, lm.zeros(y.shape):scatter_add(rows, values * lm.take(x, cols)), 32) end
end)

-- Ten times the whole benchmark would have more entries than 32-bit indices can count.
add("SpGEMM, from a 16th", function(times)
  local S = sparse_cases.matrix(sparse_case(times / 16, 1), 1)
  local x = vector_for(S)
  return function() return lm.matmul(S, S) end,
    function(C) return distance(C:matvec(x), S:matvec(S:matvec(x)), 32) end
end)

-- Solvers.

add("CG, 50 iterations", function(times)
  local g = math.floor(2048 * math.sqrt(times * SHRINK))
  local A, b = sparse_cases.poisson(g), lm.random({ g * g }, { seed = 1 })
  local options = { rtol = 0, maxiter = 50, check = false, progress = false, history = true }
  return function() return lm.cg(A, b, options) end,
    function(x, report) return math.abs((b - A:matvec(x)):norm() / b:norm() - report.history[50]) / 1e-10 end
end)

add("lasso, 10 sweeps", function(times)
  local X, alpha = random(1, 1e5 * times, 200) + random(2, 1e5 * times, 1), 1e-3
  local y = X:matvec(lm.randn({ 200 }, { dtype = "f32", seed = 3 })) + random(4, 1e5 * times)
  local options = { alpha = alpha, tol = 0, maxiter = 10, check = false, progress = false }
  return function() return lm.lasso(X, y, options) end, function(w, intercept)
    local last_slope = lm.dot(X:slice({}, -1), y - X:matvec(w) - intercept) / #X
    return math.abs(math.abs(last_slope) - alpha) / (alpha / 4)
  end
end)

return cases
