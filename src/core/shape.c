#include "core/shape.h"

#include <inttypes.h>
#include <stdio.h>

int64_t lm_shape_size(const lm_shape *shape) {
  int64_t size = 1;
  for (int axis = 0; axis < shape->ndim; axis++)
    if (__builtin_mul_overflow(size, shape->extents[axis], &size)) size = INT64_MAX;
  return size;
}

bool lm_shape_equal(const lm_shape *a, const lm_shape *b) {
  return a->ndim == b->ndim &&
         memcmp(a->extents, b->extents, (size_t)a->ndim * sizeof *a->extents) == 0;
}

lm_shape lm_shape_leading(const lm_shape *shape, int ndim) {
  lm_shape leading = *shape;
  leading.ndim = ndim;
  return leading;
}

lm_status lm_shape_append(lm_context *context, lm_shape *shape, int64_t extent) {
  if (shape->ndim == LM_MAX_AXES)
    return lm_refuse(context, "the result would have more than %d axes", LM_MAX_AXES);
  shape->extents[shape->ndim++] = extent;
  return LM_OK;
}

bool lm_shape_broadcast(lm_shape *shape, const lm_shape *other) {
  lm_shape both = {.ndim = (int)lm_max(shape->ndim, other->ndim)};
  for (int back = 1; back <= both.ndim; back++) {
    int64_t a = back <= shape->ndim ? shape->extents[shape->ndim - back] : 1;
    int64_t b = back <= other->ndim ? other->extents[other->ndim - back] : 1;
    if (a != b && a != 1 && b != 1) return false;
    both.extents[both.ndim - back] = a == 1 ? b : a;
  }
  *shape = both;
  return true;
}

bool lm_shape_broadcasts_to(const lm_shape *from, const lm_shape *to) {
  lm_shape both = *to;
  return lm_shape_broadcast(&both, from) && lm_shape_equal(&both, to);
}

lm_label lm_shape_text(const lm_shape *shape) {
  lm_label label = {"("};
  size_t length = 1;
  for (int axis = 0; axis < shape->ndim; axis++)
    length += (size_t)snprintf(label.text + length, sizeof label.text - length, "%s%" PRId64,
                               axis ? ", " : "", shape->extents[axis]);
  label.text[length] = ')';
  return label;
}

lm_label lm_bytes_text(double bytes) {
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  int unit = 0;
  for (; bytes >= 1024 && unit + 1 < LM_COUNT(units); unit++) bytes /= 1024;
  lm_label label;
  snprintf(label.text, sizeof label.text, "%.4g %s", bytes, units[unit]);
  return label;
}

void lm_shape_merge(lm_shape *shape, int count, int64_t *const strides[]) {
  int kept = 0;
  for (int axis = 0; axis < shape->ndim; axis++) {
    int64_t extent = shape->extents[axis];
    if (extent == 1) continue;
    bool merges = kept > 0;
    for (int i = 0; merges && i < count; i++)
      merges = strides[i][kept - 1] == strides[i][axis] * extent;
    if (merges)
      shape->extents[kept - 1] *= extent;
    else
      shape->extents[kept++] = extent;
    for (int i = 0; i < count; i++) strides[i][kept - 1] = strides[i][axis];
  }
  if (kept == 0) {
    shape->extents[kept++] = 1;
    for (int i = 0; i < count; i++) strides[i][0] = 0;
  }
  shape->ndim = kept;
}
