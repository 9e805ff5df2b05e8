// Looks at the rows of a sparse matrix before a product or a solve. A thread owns one row.
// Needs T and JOB, which is LM_SPARSE_CHECK_DIAGONAL, LM_SPARSE_BOUND or LM_SPARSE_LIST_CELLS.
#include "core/commands/sparse_product.h"
#include "cuda/kernels/warp_sum.cuh"

extern "C" __global__ void sparse_inspect(const __grid_constant__ lm_sparse_factors on) {
  int64_t row = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if constexpr (JOB == LM_SPARSE_BOUND) {
    uint64_t least = row < on.a.rows ? lm_least_row_length(&on.a, &on.b, row) : 0;
    least = sum_of_lanes(least);
    if (threadIdx.x % WARP == 0) atomicAdd(on.least, least);
  } else if constexpr (JOB == LM_SPARSE_LIST_CELLS) {
    int64_t band = row / LM_BAND_ROWS, top = band * LM_BAND_ROWS;
    if (top >= on.a.rows) return;
    lm_cell_range cells =
        lm_cells_among(on.a.starts[top], on.a.starts[lm_min(top + LM_BAND_ROWS, on.a.rows)]);
    for (int32_t cell = cells.first + (row - top); cell < (int32_t)cells.after;
         cell += LM_BAND_ROWS)
      lm_listed_cells(on.loose)[atomicAdd(&on.loose->count, 1)] = {(int32_t)band, cell};
  } else if (row < on.a.rows) {
    int32_t entry = lm_diagonal_entry(&on.a, row);
    if (!lm_is_on_diagonal(&on.a, row, entry) ||
        is_zero(static_cast<const T *>(on.a.values)[entry]))
      lm_report(&on.reporter, row, LM_FAULT_ZERO_DIAGONAL, 0);
  }
}
