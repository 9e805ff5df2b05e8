/* The steps from `first` up to `end` of a sparse reduction, for each type of partial results. */
#pragma once

#include "core/commands/sparse_reduce.h"

typedef void lm_sparse_reduce_loop(lm_reduction reduction, lm_sparse_reduce_operands on,
                                   int64_t first, int64_t end);
lm_sparse_reduce_loop lm_sparse_reduce_i64, lm_sparse_reduce_f32, lm_sparse_reduce_f64;

#ifdef LM_PART_TYPE
#include "core/sparse_reduce_steps.h"

_Static_assert(sizeof(lm_partial) <= LM_NODE_BYTES, "a node holds a partial result");

/* Real sums are the common case, so they have a loop of their own, with the rule folded. */
void LM_PASTE(lm_sparse_reduce_, LM_PART_TYPE)(lm_reduction reduction, lm_sparse_reduce_operands on,
                                               int64_t first, int64_t end) {
  lm_rule rule = {reduction, lm_dtype_is_complex(on.dtype)};
  int32_t line = 0;
  if (reduction == LM_REDUCE_SUM && !rule.is_complex)
    for (int64_t step = first; step < end; step++)
      lm_sparse_reduce_step((lm_rule){LM_REDUCE_SUM, false}, &on, step, &line);
  else
    for (int64_t step = first; step < end; step++) lm_sparse_reduce_step(rule, &on, step, &line);
}
#endif
