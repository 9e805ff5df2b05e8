/* Runs a formula over sparse matrices and over dense arrays that broadcast to their shape. */
#pragma once

#include "core/sparse.h"
#include "ops/map.h"

/* A merge settles its operands first if the bound on its count is more than LM_LEAST_LOOSE_BOUND,
 * and more than LM_MOST_LOOSENESS times the largest known count that it comes from. */
#define LM_LEAST_LOOSE_BOUND 65536
#define LM_MOST_LOOSENESS 8

/* An input or an `out` is either here or in `dense`, and NULL in the other. At least one is here.
 * Where there is no `out`, both results are given, and one of them is filled. */
typedef struct lm_mixed_operands {
  lm_map_arrays dense;
  lm_sparse *inputs[LM_MAX_INPUTS];
  const lm_sparse *outs[LM_MAX_OUTPUTS];
  lm_sparse *results[LM_MAX_OUTPUTS];
  bool several_given; /* sparse operands, which may all be one input */
  bool keeps_zeros;
} lm_mixed_operands;

/* Checks the operands, makes the results and runs the formula. */
lm_status lm_sparse_broadcast(const lm_formula *formula, const lm_mixed_operands *operands);
