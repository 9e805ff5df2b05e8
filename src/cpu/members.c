#include "cpu/members.h"

#include "core/scalar.h"

/* A band of this many rows stays in the cache, whichever way the two matrices lie. */
enum { BAND_ROWS = 64 };

#define DEFINE_COPY(t)                                                                             \
  static bool copy_##t(int64_t rows, int64_t columns, lm_cpu_matrix target,                        \
                       lm_cpu_matrix source) {                                                     \
    bool finite = true;                                                                            \
    for (int64_t top = 0; top < rows; top += BAND_ROWS)                                            \
      for (int64_t j = 0; j < columns; j++)                                                        \
        for (int64_t i = top; i < lm_min(top + BAND_ROWS, rows); i++) {                            \
          lm_##t value =                                                                           \
              ((const lm_##t *)source.data)[i * source.row_stride + j * source.col_stride];        \
          finite &= lm_is_finite_##t(value);                                                       \
          ((lm_##t *)target.data)[i * target.row_stride + j * target.col_stride] = value;          \
        }                                                                                          \
    return finite;                                                                                 \
  }
DEFINE_COPY(f32)
DEFINE_COPY(f64)
DEFINE_COPY(c64)
DEFINE_COPY(c128)

bool lm_cpu_copy_finite(lm_dtype dtype, int64_t rows, int64_t columns, lm_cpu_matrix target,
                        lm_cpu_matrix source) {
  switch (dtype) {
  case LM_F32: return copy_f32(rows, columns, target, source);
  case LM_F64: return copy_f64(rows, columns, target, source);
  case LM_C64: return copy_c64(rows, columns, target, source);
  default: return copy_c128(rows, columns, target, source);
  }
}

void lm_cpu_fill_with_nan(lm_dtype dtype, int64_t rows, int64_t columns, lm_cpu_matrix target) {
  lm_c128 element = {0};
  lm_value_store((lm_value){lm_dtype_kind(dtype), NAN, NAN}, dtype, &element);
  lm_cpu_copy_finite(dtype, rows, columns, target, (lm_cpu_matrix){&element});
}

void lm_cpu_announce(const lm_batch *info, const lm_batch_shape *shape, const lm_reporter *reporter,
                     int64_t member, int32_t code, lm_fault_kind kind) {
  if (lm_batch_given(info)) *(int32_t *)lm_batch_member(info, shape, member, sizeof code) = code;
  if (code != 0) lm_report(reporter, member, code > 0 ? kind : LM_FAULT_NOT_FINITE, 0);
}
