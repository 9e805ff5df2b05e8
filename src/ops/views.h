/* Views that need checking. Each `view` is borrowed from its array. Axes count from 0 here, and
 * indices from 1 or back from -1, as a script gives them. */
#pragma once

#include "core/array.h"

/* An inclusive range of indices. Ends beyond the axis are clamped to it. */
typedef struct lm_range {
  int64_t first, last, step;
} lm_range;

/* Drops `axis` of `view` at `index`. Messages call the axis `shown_axis`, counted from 0. */
lm_status lm_view_index(lm_array *view, int axis, int shown_axis, int64_t index);
/* The first place of a range, from 0, and how many it has. */
lm_status lm_range_places(lm_context *context, lm_range range, int64_t extent, int64_t *start,
                          int64_t *count);
/* Narrows `axis` of `view`. */
lm_status lm_view_range(lm_array *view, int axis, lm_range range);

/* Axis i of the view is axes[i] of the array. */
lm_status lm_view_permuted(const lm_array *array, const int axes[], lm_array *view);
lm_status lm_view_expanded(const lm_array *array, const lm_shape *shape, lm_array *view);
/* Refuses an operand A with fewer than two axes. */
lm_status lm_require_matrices(const lm_array *array);
/* A diagonal of the last two axes, above the main one if `offset` is positive. */
lm_status lm_view_diagonal(const lm_array *array, int64_t offset, lm_array *view);

/* A new reference: a view if the strides allow it, else a copy. One extent may be -1. */
lm_status lm_reshape(const lm_array *array, const lm_shape *shape, lm_array *result);

/* `source`, called `name`, broadcast to `shape` as in an assignment: leading axes of 1 may go. */
lm_status lm_view_assigned(const lm_array *source, const char *name, const lm_shape *shape,
                           lm_array *view);

/* The product of the extents with 0 counted as 1, which bounds any walk over the axes. */
double lm_nominal_size(const lm_shape *shape);
/* Refuses a shape whose size a Lua number cannot hold exactly. */
lm_status lm_require_countable(lm_context *context, const lm_shape *shape);
