#pragma once

#include "core/array.h"

/* A fault with this message unless the 0-d condition is true. The text must outlast the context's
 * last wait. */
lm_status lm_assert(const lm_array *condition, const char *message);
