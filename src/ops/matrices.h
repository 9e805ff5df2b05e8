/* Copies of a batch of matrices that are given a structure. Column-major ones stay column-major. */
#pragma once

#include "core/array.h"

/* Keeps diagonal `offset` and what is below it, or above it if `upper`. The rest is zero. */
lm_status lm_triangle(const lm_array *array, int64_t offset, bool upper, lm_array *result);

/* Replaces the diagonal with positive numbers that exceed the sum of the magnitudes in their row.
 */
lm_status lm_diagonally_dominant(const lm_array *array, lm_array *result);
