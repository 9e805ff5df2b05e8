/* Reductions and running sums. None waits: a result that is one number is a 0-d array. */
#pragma once

#include "core/commands/reduce.h"

#define LM_ALL_AXES (~0u)

typedef struct lm_reduce_options {
  unsigned axes; /* bit k stands for axis k, from 0, of the broadcast operands */
  bool keepdims;
  const lm_array *out;    /* optional; it may overlap an operand, and `result` then shares it */
  lm_tolerance tolerance; /* for ALLCLOSE */
} lm_reduce_options;

/* Any row of LM_REDUCTIONS, on any types and views. `y` is NULL unless the row takes two operands,
 * which then broadcast. With no options, all axes are reduced. So BLAS's nrm2, asum, iamax, dotc
 * and dot are `lm_reduce(LM_REDUCE_NORM_2, x, NULL, NULL, result)`, and likewise ASUM, IAMAX (i64,
 * from 1, and 0 for no elements), DOT and DOT_UNCONJUGATED, which refuse unequal lengths. */
lm_status lm_reduce(lm_reduction reduction, const lm_array *x, const lm_array *y,
                    const lm_reduce_options *options, lm_array *result);

/* Its rules, which sparse matrices share. Extremes and their places need elements. */
lm_reduce_types lm_reduce_types_of(lm_reduction reduction, lm_dtype x, lm_dtype y);
lm_shape lm_reduced_shape(const lm_shape *shape, const lm_reduce_options *options);
lm_status lm_require_elements(lm_context *context, lm_reduction reduction, const lm_shape *shape,
                              unsigned axes);

/* Running sums along an axis, from 0, or with LM_FLATTENED over all elements in row-major order,
 * as a vector unless `keepdims`. `out` is optional. */
#define LM_FLATTENED (-1)
lm_status lm_cumsum(const lm_array *a, int axis, bool keepdims, const lm_array *out,
                    lm_array *result);

/* The sum of the diagonal of each matrix. `out` is optional. */
lm_status lm_trace(const lm_array *a, const lm_array *out, lm_array *result);
