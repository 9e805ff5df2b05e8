/* What fused commands take from the sparse products. */
#pragma once

#include "core/commands/sparse_product.h"

/* y = a x, on the caller's thread. The starts of a need not begin at 0. */
void lm_cpu_rows_times_vector(lm_dtype dtype, const lm_rows *a, const void *x, void *y);
