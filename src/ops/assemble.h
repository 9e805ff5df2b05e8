/* New arrays that are put together from others by copying. */
#pragma once

#include "ops/batch.h"

/* Ones on the diagonal `offset` of a matrix of this shape, and zeros elsewhere. */
lm_status lm_eye(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_layout layout,
                 int64_t offset, lm_array *result);

/* The square matrix with a vector on its diagonal `offset`, or a copy of that one of a matrix. */
lm_status lm_diag(const lm_array *array, int64_t offset, lm_array *result);

/* Joins at least one array along an `axis` that they have, or that is new if `stacked`. The result
 * has their promoted type. */
lm_status lm_join(const lm_operand *list, int axis, bool stacked, lm_array *result);
