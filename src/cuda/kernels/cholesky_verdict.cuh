// From the verdict on a member to its code, its report and its NaNs. The includer defines T.
#pragma once

#include "cuda/cholesky_arguments.h"
#include "cuda/kernels/outcome.cuh"

using Real = Element<T>::Real;

LM_INLINE int pivot_verdict(int row) { return LM_CHOLESKY_NOT_FINITE - 1 - row; }

LM_INLINE int code_of(const lm_cholesky_operands &on, int64_t member, int verdict) {
  int earlier = lm_batch_given(&on.earlier) ? *address_of<int>(on.earlier, on.shape, member) : 0;
  if (earlier != 0 || verdict == LM_CHOLESKY_FINE) return earlier;
  bool at_pivot = verdict != LM_CHOLESKY_NOT_FINITE && verdict != LM_CHOLESKY_SOLUTION_NOT_FINITE;
  return at_pivot ? LM_CHOLESKY_NOT_FINITE - verdict : LM_INFO_NOT_FINITE;
}

// An element of the lower triangle as the job sees it.
LM_INLINE T as_read(T value, bool on_diagonal, lm_cholesky_job job, bool unit) {
  if (!on_diagonal) return value;
  return unit                       ? Element<T>::make(1)
         : lm_cholesky_factors(job) ? Element<T>::make(real(value))
                                    : value;
}

// Fills a member's result with NaN. Thread `thread` of `threads` does its part.
LM_OUTLINE void spoil(const lm_cholesky_operands &on, int64_t member, int64_t rows, int64_t columns,
                      int64_t thread, int64_t threads) {
  T *x = address_of<T>(on.x, on.shape, member);
#pragma unroll 1
  for (int64_t index = thread; index < rows * columns; index += threads) {
    int64_t row = index / columns, column = index - row * columns;
    if (column <= row || !on.keeps_upper)
      x[row * on.x.row_stride + column * on.x.col_stride] = Element<T>::make(NAN, NAN);
  }
}
