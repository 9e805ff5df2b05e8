// spmv and spr on a packed symmetric matrix. A warp owns one column of the matrix, which is also a
// row, and its lanes take the elements in turn.
//
// Defined before this file: T, ROUTINE, THREADS.
#include "core/commands/blas.h"
#include "core/commands/triangle.h"
#include "cuda/kernels/warp_sum.cuh"

LM_INLINE T &element(const lm_blas_operand &vector, int64_t n, int64_t i) {
  return static_cast<T *>(vector.data)[(vector.step < 0 ? i - (n - 1) : i) * vector.step];
}

// Entry (i, j) or its mirror image, whichever is stored.
LM_INLINE T &entry(const lm_blas_operands &on, int64_t i, int64_t j) {
  int64_t low = lm_min(i, j), high = lm_max(i, j);
  int64_t at = on.flags.lower ? lm_packed_place(on.n, true, high, low)
                              : lm_packed_place(on.n, false, low, high);
  return static_cast<T *>(on.a.data)[at];
}

// As in BLAS, a zero alpha or beta keeps what it multiplies from being read.
LM_INLINE void multiply(const lm_blas_operands &on, T alpha, int64_t column, int lane) {
  T sum = {};
  if (!is_zero(alpha))
    for (int64_t i = lane; i < on.n; i += WARP)
      sum = add_product(sum, entry(on, i, column), element(on.x, on.n, i));
  sum = sum_of_lanes(sum);
  if (lane != 0) return;
  T beta = lm_coefficient_value<T>(on.coefficients.beta), &y = element(on.y, on.n, column);
  y = is_zero(beta) ? alpha * sum : add_product(alpha * sum, beta, y);
}

LM_INLINE void update(const lm_blas_operands &on, T alpha, int64_t column, int lane) {
  if (is_zero(alpha)) return;
  T factor = alpha * element(on.x, on.n, column);
  int64_t first = on.flags.lower ? column : 0, end = on.flags.lower ? on.n : column + 1;
  for (int64_t i = first + lane; i < end; i += WARP) {
    T &updated = entry(on, i, column);
    updated = add_product(updated, element(on.x, on.n, i), factor);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    packed(const __grid_constant__ lm_blas_operands on) {
  int64_t column = (int64_t)blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP;
  if (column >= on.n) return;
  T alpha = lm_coefficient_value<T>(on.coefficients.alpha);
  if constexpr (ROUTINE == LM_BLAS_SPMV)
    multiply(on, alpha, column, threadIdx.x % WARP);
  else
    update(on, alpha, column, threadIdx.x % WARP);
}
