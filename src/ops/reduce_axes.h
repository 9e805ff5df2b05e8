/* What reductions and running sums share: their axes and destination. */
#pragma once

#include "core/commands/reduce.h"

/* The chosen axes of three views of one shape, merged where they can be. With `reorders` they are
 * first sorted by their reach in memory. */
lm_axes lm_axes_of(const lm_array *x, const lm_array *y, const lm_array *out, unsigned chosen,
                   bool reorders);

/* Copies a finished `result` to `out`, if there is one and it is another view, and makes `result`
 * share it. */
lm_status lm_deliver(const lm_array *out, lm_array *result);
