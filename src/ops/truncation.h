/* The middle step of a solution by a truncated SVD. */
#pragma once

#include "core/array.h"

/* Divides the rows of c, whose members have `c_axes` axes, by descending singular values. It clears
 * those whose value is at most rcond times the largest. */
lm_status lm_divide_by_singular_values(const lm_array *c, int c_axes, const lm_array *values,
                                       double rcond);
