// Multiplies tall matrices in place by small square ones. The host defines T and N, the columns.
// A thread holds one row.
#include "cuda/kernels/prelude.cuh"
#include "cuda/spectral_arguments.h"

extern "C" __global__ void __launch_bounds__(LM_ROW_PRODUCT_THREADS)
    row_product(const __grid_constant__ lm_row_product_arguments arguments) {
  int64_t index = int64_t(blockIdx.x) * LM_ROW_PRODUCT_THREADS + threadIdx.x;
  int64_t member = index / arguments.rows, step = arguments.u.col_stride;
  if (member >= arguments.shape.count) return;
  T *row = static_cast<T *>(lm_batch_member(&arguments.u, &arguments.shape, member, sizeof(T))) +
           index % arguments.rows * arguments.u.row_stride;
  const T *factor = static_cast<const T *>(arguments.factors) + member * (N * N);
  T sums[N] = {};
#pragma unroll 2
  for (int k = 0; k < N; k++) {
    T x = arguments.conjugated ? conj(row[k * step]) : row[k * step];
#pragma unroll
    for (int j = 0; j < N; j++) sums[j] = add_product(sums[j], x, factor[k * N + j]);
  }
#pragma unroll
  for (int j = 0; j < N; j++) row[j * step] = sums[j];
}
