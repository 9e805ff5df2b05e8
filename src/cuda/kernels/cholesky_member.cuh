// One member of a Cholesky command, as a whole block sees it. The includer defines T.
#pragma once

#include "cuda/kernels/cholesky_verdict.cuh"

struct Matrix {
  T *first;
  int64_t row_stride, col_stride;

  LM_INLINE Matrix of(const lm_batch &batch, const lm_batch_shape &shape, int64_t member) {
    return {address_of<T>(batch, shape, member), batch.row_stride, batch.col_stride};
  }
  __device__ __forceinline__ bool by_rows() const { return abs(col_stride) < abs(row_stride); }
  template <class Row, class Column>
  __device__ __forceinline__ T &at(Row row, Column column) const {
    return first[row * row_stride + column * col_stride];
  }
  // The transpose with its rows and columns in reverse, which is a lower triangle again.
  __device__ __forceinline__ Matrix flipped(int n) const {
    return {&at(n - 1, n - 1), -col_stride, -row_stride};
  }
};

// Comes after the member's result is stored, and replaces it if the member has failed. The threads'
// verdicts meet in `greatest`, in shared memory.
LM_INLINE void conclude_member(const lm_cholesky_operands &on, lm_cholesky_job job, int64_t member,
                               int verdict, int &greatest) {
  if (verdict != LM_CHOLESKY_FINE) atomicMax(&greatest, verdict);
  __syncthreads();
  int code = code_of(on, member, greatest);
  __syncthreads();
  if (threadIdx.x == 0) lm_cholesky_announce(&on, job, member, code);
  if (code != 0)
    spoil(on, member, on.n, job == LM_CHOLESKY_FACTOR ? on.n : on.columns, threadIdx.x, blockDim.x);
}
