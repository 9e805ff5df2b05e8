/* A sparse matrix is a pattern, which is shared and never changes, and an array of values.
 *
 * A line is a row of a CSR matrix or a column of a CSC one. References work as for arrays: a
 * function fills a zeroed `result`, which the caller releases, also after a failure.
 */
#pragma once

#include "core/array.h"

/* The most rows, columns or entries, so that one more than that still fits an index. */
#define LM_SPARSE_LIMIT (INT64_C(0x7fffffff) - 1)
#define LM_COUNT_UNKNOWN (-1)

typedef enum lm_format { LM_CSR, LM_CSC } lm_format;

/* Line i holds the entries from starts[i] up to starts[i + 1], counted from 0, whose indices rise
 * strictly. So starts[lines] is the count, which the host may not know yet. Both arrays are i32 and
 * contiguous, and the indices past the count are undefined. */
typedef struct lm_pattern lm_pattern;
struct lm_pattern {
  _Atomic int64_t references;
  int64_t lines, width; /* an index is less than the width */
  int64_t count;        /* or LM_COUNT_UNKNOWN */
  int64_t basis;        /* if not 0, the largest known count among those that the capacity sums */
  lm_array starts;
  lm_array indices; /* its length is the capacity; settling makes that the count, and may move it */
  /* The same entries by the other axis, once they were needed: entry k of `transpose` is entry
   * permutation[k] of this one (i32, from 0). */
  lm_pattern *transpose;
  lm_array permutation;
  lm_array loose; /* its lm_loose_cells, once a recorded product needed them */
  lm_array slot;  /* see lm_pattern_slot */
};

typedef struct lm_sparse {
  lm_pattern *pattern; /* NULL in a zeroed or released matrix */
  lm_array values;     /* contiguous, with at least the pattern's capacity */
  lm_format format;
} lm_sparse;

/* A pattern with undefined contents and an unknown count, for its maker to fill. Refused past
 * LM_SPARSE_LIMIT and inside a recording. */
lm_status lm_pattern_new(lm_device *device, int64_t lines, int64_t width, int64_t capacity,
                         lm_pattern **result);
lm_pattern *lm_pattern_share(lm_pattern *pattern);
/* Drops the reference and sets the variable to NULL, which it may be already. */
void lm_pattern_release(lm_pattern **pattern);
#define LM_SCOPED_PATTERN __attribute__((cleanup(lm_pattern_release)))

/* Where a backend keeps descriptors and buffers for the matrices of this pattern: it sets `owner`
 * and `on_release` of the slot's storage, whose `on_release` is NULL until then. A command that
 * uses the borrowed slot keeps them alive in a recording. Settle the matrix first. */
lm_status lm_pattern_slot(lm_pattern *pattern, const lm_array **slot);

/* The checks of lm_pattern_new, for those who have work to do before it. */
lm_status lm_require_sparse_shape(lm_context *context, const lm_shape *shape);
lm_status lm_require_sparse_count(lm_context *context, double count);
lm_status lm_require_new_pattern_allowed(lm_context *context);

/* A matrix on a new pattern, all undefined; and one with undefined values on a given pattern. */
lm_status lm_sparse_new(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_format format,
                        int64_t capacity, lm_sparse *result);
lm_status lm_sparse_on(lm_pattern *pattern, lm_format format, lm_dtype dtype, lm_sparse *result);

lm_sparse lm_sparse_share(const lm_sparse *matrix);
void lm_sparse_release(lm_sparse *matrix);
#define LM_SCOPED_SPARSE __attribute__((cleanup(lm_sparse_release)))

LM_INLINE int64_t lm_pattern_capacity(const lm_pattern *pattern) {
  return pattern->indices.shape.extents[0];
}
/* The count if the host knows it, and else the capacity. */
LM_INLINE int64_t lm_pattern_bound(const lm_pattern *pattern) {
  return pattern->count == LM_COUNT_UNKNOWN ? lm_pattern_capacity(pattern) : pattern->count;
}
LM_INLINE lm_device *lm_sparse_device(const lm_sparse *matrix) {
  return lm_array_device(&matrix->values);
}
LM_INLINE lm_context *lm_sparse_context(const lm_sparse *matrix) {
  return lm_array_context(&matrix->values);
}
LM_INLINE lm_shape lm_sparse_shape(const lm_sparse *matrix) {
  const lm_pattern *pattern = matrix->pattern;
  return matrix->format == LM_CSR ? LM_SHAPE(pattern->lines, pattern->width)
                                  : LM_SHAPE(pattern->width, pattern->lines);
}
LM_INLINE lm_format lm_other_format(lm_format format) { return format == LM_CSR ? LM_CSC : LM_CSR; }
/* Borrowed. */
LM_INLINE lm_sparse lm_sparse_transposed(const lm_sparse *matrix) {
  return (lm_sparse){matrix->pattern, matrix->values, lm_other_format(matrix->format)};
}
/* The values up to the pattern's bound. Borrowed. */
LM_INLINE lm_array lm_sparse_values(const lm_sparse *matrix) {
  return lm_array_sliced(&matrix->values, 0, 0, lm_pattern_bound(matrix->pattern), 1);
}
