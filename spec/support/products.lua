-- Products in plain Lua. Entries are small whole numbers, so every sum is exact on every device.
-- Arrays are converted on the CPU, so that a card compiles only the kernels under test.
local assert = require "luassert"
local checks = require "spec.support.checks"
local ffi = require "ffi"
local lm = require "lumat"
local nested = require "spec.support.nested"

ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

local products = {}

local ON_CPU = { device = "cpu" }

products.types = { "f32", "f64", "c64", "c128", "f16", "bf16", "i8" }

function products.is_complex(dtype)
  return dtype == "c64" or dtype == "c128"
end

function products.result_type(dtype)
  return dtype == "i8" and "i32" or dtype
end

local random = checks.generator(7)

function products.random(shape, dtype, order)
  local values = nested.build(shape, function()
    return products.is_complex(dtype) and lm.complex(random(-3, 3), random(-3, 3)) or random(-3, 3)
  end)
  return lm.empty(shape, { dtype = dtype, order = order }):assign(lm.array(values, { dtype = dtype }))
end

-- The real and imaginary parts of a matrix or a batch, as nested tables with one batch axis.
local function parts(array, count)
  local shape = array.shape
  local wide = array:to("cpu"):astype("c128"):reshape { -1, shape[#shape - 1], shape[#shape] }
  wide = wide:expand { count, shape[#shape - 1], shape[#shape] }
  return lm.real(wide):totable(), lm.imag(wide):totable()
end

local function entry(re, im, trans, row, column)
  if trans == "N" then
    return re[row][column], im[row][column]
  end
  return re[column][row], trans == "C" and -im[column][row] or im[column][row]
end

-- What gemm leaves in C, a matrix or a batch, as a c128 array. A and B have one member or C's.
function products.gemm(transa, transb, alpha, A, B, beta, C)
  local m, n = C.shape[C.ndim - 1], C.shape[C.ndim]
  local count, k = C.size / (m * n), A.shape[transa == "N" and A.ndim or A.ndim - 1]
  local a_re, a_im = parts(A, count)
  local b_re, b_im = parts(B, count)
  local c_re, c_im = parts(C, count)
  local alpha_re, alpha_im = checks.parts(alpha)
  local beta_re, beta_im = checks.parts(beta)
  for member = 1, count do
    for i = 1, m do
      for j = 1, n do
        local re, im = 0, 0
        for p = 1, k do
          local x, y = entry(a_re[member], a_im[member], transa, i, p)
          local u, v = entry(b_re[member], b_im[member], transb, p, j)
          re, im = re + x * u - y * v, im + x * v + y * u
        end
        local old_re, old_im = c_re[member][i][j], c_im[member][i][j]
        c_re[member][i][j] = alpha_re * re - alpha_im * im + beta_re * old_re - beta_im * old_im
        c_im[member][i][j] = alpha_re * im + alpha_im * re + beta_re * old_im + beta_im * old_re
      end
    end
  end
  return (lm.array(c_re, ON_CPU) + lm.array(c_im, ON_CPU) * lm.complex(0, 1)):reshape(C.shape):to(C.device)
end

-- A B for matrices or batches with one batch axis.
function products.matmul(A, B)
  local shape = A.ndim >= B.ndim and A.shape or B.shape
  shape = { unpack(shape) }
  shape[#shape - 1], shape[#shape] = A.shape[A.ndim - 1], B.shape[B.ndim]
  return products.gemm("N", "N", 1, A, B, 0, lm.zeros(shape))
end

-- Asserts that `actual` is the exact result, rounded once to its type.
function products.assert_equal(expected, actual, label)
  assert.same(expected.shape, actual.shape, label)
  local exact = products.is_complex(actual.dtype) and expected:to "cpu" or lm.real(expected:to "cpu")
  local wanted, got = nested.values(exact:astype(actual.dtype)), nested.values(actual)
  for i = 1, #wanted do
    if wanted[i] ~= got[i] then
      error(("%s: number %d is %s, not %s"):format(label or "product", i, got[i], wanted[i]), 2)
    end
  end
end

-- Runs gemm and checks it.
function products.check_gemm(transa, transb, alpha, A, B, beta, C, label)
  local expected = products.gemm(transa, transb, alpha, A, B, beta, C)
  assert(rawequal(C, lm.blas.gemm(transa, transb, alpha, A, B, beta, C)))
  products.assert_equal(expected, C, label)
end

-- Calls fn with one of a card's methods preferred. The CPU has no such choice.
function products.with_method(method, fn)
  ffi.C.setenv("LUMAT_MATMUL_METHOD", method, 1)
  local ok, problem = pcall(fn)
  ffi.C.setenv("LUMAT_MATMUL_METHOD", "", 1)
  if not ok then
    error(("with method '%s': %s"):format(method, type(problem) == "table" and problem.message or problem), 0)
  end
end

function products.each_method(fn)
  local chooses = checks.on_gpu or os.getenv "LUMAT_COMPILE_FOR"
  for _, method in ipairs(chooses and { "exact", "tiles", "tensor", "cublas" } or { "" }) do
    products.with_method(method, fn)
  end
end

return products
