/* What reductions and running sums share: their axes, types and destination. */
#pragma once

#include "core/commands/reduce.h"

/* The chosen axes of three views of one shape, merged where they can be. With `reorders` they are
 * first sorted by their reach in memory. */
lm_axes lm_axes_of(const lm_array *x, const lm_array *y, const lm_array *out, unsigned chosen,
                   bool reorders);

/* The type of a sum of such elements, and the type in which it is formed. */
LM_INLINE lm_dtype lm_total_dtype(lm_dtype dtype) { return dtype < LM_I64 ? LM_I64 : dtype; }
LM_INLINE lm_dtype lm_work_dtype(lm_dtype dtype) {
  return dtype == LM_F16 || dtype == LM_BF16 ? LM_F32 : lm_total_dtype(dtype);
}

/* Copies a finished `result` to `out`, if there is one and it is another view, and makes `result`
 * share it. */
lm_status lm_deliver(const lm_array *out, lm_array *result);
