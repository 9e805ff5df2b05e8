/* Shapes, and the loops that walk several strided operands at once. Axes count from 0 here. */
#pragma once

#include "core/status.h"

typedef struct lm_shape {
  int ndim;
  int64_t extents[LM_MAX_AXES];
} lm_shape;

#define LM_SHAPE(...)                                                                              \
  ((lm_shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})

/* The product of the extents, or INT64_MAX if that overflows. */
int64_t lm_shape_size(const lm_shape *shape);
bool lm_shape_equal(const lm_shape *a, const lm_shape *b);

/* The first `ndim` axes. */
lm_shape lm_shape_leading(const lm_shape *shape, int ndim);

/* Adds a last axis, unless there are too many. */
lm_status lm_shape_append(lm_context *context, lm_shape *shape, int64_t extent);

/* Widens `shape` to hold `other` by NumPy's rules. False, with no change, if they conflict. */
bool lm_shape_broadcast(lm_shape *shape, const lm_shape *other);
/* Whether that would leave `to` as it is. */
bool lm_shape_broadcasts_to(const lm_shape *from, const lm_shape *to);

/* "(3, 5, 5)", for messages: `lm_shape_text(&shape).text` lasts to the end of the statement. */
typedef struct lm_label {
  char text[192];
} lm_label;
lm_label lm_shape_text(const lm_shape *shape);

/* "12 bytes", "1.5 GiB". */
lm_label lm_bytes_text(double bytes);

/* Drops axes of extent 1 and merges neighbours that all `count` operands step through evenly.
 * The row-major order of the elements is unchanged, and at least one axis is left. */
void lm_shape_merge(lm_shape *shape, int count, int64_t *const strides[]);
