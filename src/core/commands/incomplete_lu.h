/* A = L U with no fill, in place: L, whose diagonal of ones is not stored, and U keep A's pattern.
 */
#pragma once

#include "core/commands/sparse_product.h"

typedef struct lm_incomplete_lu {
  lm_rows a; /* square, with at least one row */
  lm_reporter reporter;
} lm_incomplete_lu;

/* Moves both entries on to the next column that their rows share. It leaps, so that a long row
 * costs little beside a short one. */
LM_INLINE bool lm_next_shared(const int32_t *indices, int32_t *entry, int32_t end, int32_t *other,
                              int32_t other_end) {
  while (*entry < end && *other < other_end) {
    int32_t column = indices[*entry], other_column = indices[*other];
    if (column == other_column) return true;
    if (column < other_column)
      *entry = lm_first_above(indices, *entry + 1, end, other_column - 1);
    else
      *other = lm_first_above(indices, *other + 1, other_end, column - 1);
  }
  return false;
}

#ifndef __CUDACC_RTC__
typedef struct lm_incomplete_lu_command {
  lm_command base;
  lm_dtype dtype; /* f32, f64, c64 or c128 */
  lm_incomplete_lu on;
} lm_incomplete_lu_command;
#endif
