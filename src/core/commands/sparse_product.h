/* Products and triangular solves with a sparse matrix, whose lines count as rows here. */
#pragma once

#include "core/commands/coefficient.h"
#include "core/commands/sparse_cells.h"
#include "core/fault.h"
#include "core/search.h"

typedef enum lm_product_job {
  LM_SPARSE_TIMES_VECTOR, /* y = alpha op(a) x + beta y, with one contiguous column each */
  LM_SPARSE_TIMES_MATRIX, /* y = alpha op(a) x + beta y; op transposes only on a card */
  LM_SPARSE_TIMES_SMALL,  /* an lm_small_product, only on a card */
  LM_SPARSE_LIST_CELLS,   /* adds a's loose cells to their list; never recorded */
  LM_SPARSE_CHECK_DIAGONAL,
  LM_SPARSE_SOLVE, /* y = a \ x for a triangle of a; neither x nor y has gaps */
  /* The steps of c = a b. None is ever recorded. */
  LM_SPARSE_BOUND, /* adds to *least a number of entries that c has at least */
  LM_SPARSE_COUNT, /* sets *count; it may allocate, and wait for the device */
  LM_SPARSE_FILL,  /* completes c, which has room for that many */
} lm_product_job;

/* A settled matrix. */
typedef struct lm_rows {
  int64_t rows, columns, count;
  int32_t *starts, *indices;
  void *values;
} lm_rows;

/* Row-major. */
typedef struct lm_columns {
  void *data;
  int64_t leading;
} lm_columns;

typedef struct lm_strided_columns {
  void *data;
  int64_t row_stride, column_stride;
} lm_strided_columns;

/* y = alpha a x + beta y, where a has few entries and short rows. */
typedef struct lm_small_product {
  lm_coefficients by;
  lm_rows a;
  const int32_t *permutation; /* where each entry's value is, or NULL if they are in order */
  lm_strided_columns x, y;
  int32_t columns, across; /* the backend sets the second */
  bool conjugated;         /* a */
} lm_small_product;

typedef struct lm_sparse_factors {
  lm_rows a, b;
  uint64_t *least;       /* on the device */
  lm_loose_cells *loose; /* a's, if a recorded y = a x may be fused */
  lm_reporter reporter;
} lm_sparse_factors;

/* The first entry of the row at or right of the diagonal, or the row's end. */
LM_INLINE int32_t lm_diagonal_entry(const lm_rows *a, int64_t row) {
  return lm_first_above(a->indices, a->starts[row], a->starts[row + 1], (int32_t)row - 1);
}

LM_INLINE bool lm_is_on_diagonal(const lm_rows *a, int64_t row, int32_t entry) {
  return entry < a->starts[row + 1] && a->indices[entry] == row;
}

/* A row of a b is no shorter than the longest of the rows of b that it sums. One thread has
 * the row, so a long one is only sampled. */
LM_INLINE int64_t lm_least_row_length(const lm_rows *a, const lm_rows *b, int64_t row) {
  int64_t longest = 0, step = (a->starts[row + 1] - a->starts[row]) / 1024 + 1;
  for (int64_t entry = a->starts[row]; entry < a->starts[row + 1]; entry += step)
    longest = lm_max(longest, b->starts[a->indices[entry] + 1] - b->starts[a->indices[entry]]);
  return longest;
}

#ifndef __CUDACC_RTC__
#include "core/command.h"

/* Nothing is empty, but for a in a check. What is written overlaps nothing else, and on a card y is
 * aligned to LM_SPARSE_RESULT_ALIGNMENT. y is not read if beta is 0. */
typedef struct lm_sparse_product_command {
  lm_command base;
  lm_product_job job;
  lm_dtype dtype;              /* f32, f64, c64 or c128 */
  bool transposed, conjugated; /* op; it conjugates only if it transposes */
  bool lower, unit;
  lm_sparse_factors on;
  lm_coefficients by;
  int64_t columns; /* of x and y */
  lm_columns x, y;
  lm_rows c;
  int64_t *count; /* on the host */
  /* For the backend's descriptors, as in lm_pattern_slot: that of a's pattern, or in the steps of
   * c = a b one that they share. */
  lm_storage *slot;
} lm_sparse_product_command;

/* The command for LM_SPARSE_TIMES_SMALL. Its y needs no alignment. */
typedef struct lm_small_product_command {
  lm_sparse_product_command head; /* only the job and the type */
  lm_small_product on;
} lm_small_product_command;

/* Some releases of cuSPARSE write whole 16-byte words of a result. */
enum { LM_SPARSE_RESULT_ALIGNMENT = 16 };
#endif
