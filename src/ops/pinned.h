/* Host arrays that a card reads and writes by itself. */
#pragma once

#include "core/array.h"

/* Row-major zeros on the CPU, pinned for all cards as long as their storage lasts. If `device` is
 * the CPU they are a plain array. */
lm_status lm_pinned_new(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_array *result);

/* Whether the view is part of such an array, and has no gaps. */
bool lm_is_pinned(const lm_array *array);
