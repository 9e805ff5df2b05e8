/* What factorisations that take one member at a time share. */
#pragma once

#include "core/batch.h"
#include "core/dtype.h"
#include "core/fault.h"

/* A matrix with any strides, which count elements. */
typedef struct lm_cpu_matrix {
  void *data;
  int64_t row_stride, col_stride;
} lm_cpu_matrix;

LM_INLINE lm_cpu_matrix lm_cpu_member(const lm_batch *batch, const lm_batch_shape *shape,
                                      int64_t member, lm_dtype dtype) {
  return (lm_cpu_matrix){lm_batch_member(batch, shape, member, lm_dtype_size(dtype)),
                         batch->row_stride, batch->col_stride};
}

/* target = source, for f32, f64, c64 or c128. Says whether all of it is finite. */
bool lm_cpu_copy_finite(lm_dtype dtype, int64_t rows, int64_t columns, lm_cpu_matrix target,
                        lm_cpu_matrix source);

void lm_cpu_fill_with_nan(lm_dtype dtype, int64_t rows, int64_t columns, lm_cpu_matrix target);

/* Writes a member's code to `info`, if that is given, and reports it, as `kind` if it is positive.
 */
void lm_cpu_announce(const lm_batch *info, const lm_batch_shape *shape, const lm_reporter *reporter,
                     int64_t member, int32_t code, lm_fault_kind kind);
