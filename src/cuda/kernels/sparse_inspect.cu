// Looks at the rows of a sparse matrix before cuSPARSE works on them. A thread owns one row.
// Needs T and JOB, which is LM_SPARSE_CHECK_DIAGONAL or LM_SPARSE_BOUND.
#include "core/commands/sparse_product.h"

extern "C" __global__ void sparse_inspect(const __grid_constant__ lm_sparse_factors on) {
  int64_t row = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if constexpr (JOB == LM_SPARSE_BOUND) {
    uint64_t least = row < on.a.rows ? lm_least_row_length(&on.a, &on.b, row) : 0;
    for (int bits = WARP / 2; bits > 0; bits /= 2) least += from_partner(least, bits);
    if (threadIdx.x % WARP == 0) atomicAdd(on.least, least);
  } else if (row < on.a.rows) {
    int32_t entry = lm_diagonal_entry(&on.a, row);
    if (!lm_is_on_diagonal(&on.a, row, entry) ||
        is_zero(static_cast<const T *>(on.a.values)[entry]))
      lm_report(&on.reporter, row, LM_FAULT_ZERO_DIAGONAL, 0);
  }
}
