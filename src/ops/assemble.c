#include "ops/assemble.h"

#include "ops/copy.h"
#include "ops/views.h"

#include <inttypes.h>
#include <stdio.h>

static lm_status zeros_with_diagonal(lm_device *device, lm_dtype dtype, const lm_shape *shape,
                                     lm_layout layout, int64_t offset, lm_array *result,
                                     lm_array *diagonal) {
  LM_TRY(lm_array_new_laid(device, dtype, shape, layout, result));
  LM_TRY(lm_fill(result, lm_number(0)));
  return lm_view_diagonal(result, offset, diagonal);
}

lm_status lm_eye(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_layout layout,
                 int64_t offset, lm_array *result) {
  lm_array diagonal;
  LM_TRY(zeros_with_diagonal(device, dtype, shape, layout, offset, result, &diagonal));
  return lm_fill(&diagonal, lm_number(1));
}

lm_status lm_diag(const lm_array *array, int64_t offset, lm_array *result) {
  lm_array diagonal;
  if (array->shape.ndim == 2) {
    LM_TRY(lm_view_diagonal(array, offset, &diagonal));
    return lm_copy(&diagonal, array->dtype, (lm_layout){0}, result);
  }
  if (array->shape.ndim != 1)
    return lm_refuse(lm_array_context(array), "A has shape %s, but must be a vector or a matrix",
                     lm_shape_text(&array->shape).text);
  int64_t n = array->shape.extents[0] + lm_max(offset, -offset);
  LM_TRY(zeros_with_diagonal(lm_array_device(array), array->dtype, &LM_SHAPE(n, n), (lm_layout){0},
                             offset, result, &diagonal));
  return lm_assign(&diagonal, array);
}

/* Member `place` must match the first in its device and its shape, `free_axis` aside. */
static lm_status require_joinable(const lm_operand *list, int64_t place, int free_axis) {
  const lm_array *first = &list->arrays[0], *member = &list->arrays[place];
  lm_shape shape = member->shape;
  if (free_axis >= 0) shape.extents[free_axis] = first->shape.extents[free_axis];
  bool matches = lm_shape_equal(&shape, &first->shape);
  if (matches && lm_array_device(member) == lm_array_device(first)) return LM_OK;
  char name[32];
  snprintf(name, sizeof name, "arrays[%" PRId64 "]", place + 1);
  if (matches) return lm_require_device(member, name, lm_array_device(first));
  return lm_refuse(lm_array_context(first), "%s has shape %s, but arrays[1] has %s", name,
                   lm_shape_text(&member->shape).text, lm_shape_text(&first->shape).text);
}

static lm_array piece_of(const lm_operand *list, int64_t place, int axis, bool stacked) {
  return stacked ? lm_array_unsqueezed(&list->arrays[place], axis) : list->arrays[place];
}

static lm_status new_joined(const lm_operand *list, int axis, bool stacked, lm_array *result) {
  const lm_array *first = &list->arrays[0];
  lm_shape shape = first->shape;
  if (stacked) LM_TRY(lm_shape_append(lm_array_context(first), &shape, 1));
  shape = piece_of(list, 0, axis, stacked).shape;
  lm_dtype dtype = first->dtype;
  for (int64_t i = 1; i < list->count; i++) {
    LM_TRY(require_joinable(list, i, stacked ? -1 : axis));
    dtype = lm_dtype_promote(dtype, list->arrays[i].dtype);
    int64_t extent = stacked ? 1 : list->arrays[i].shape.extents[axis];
    /* Saturates at a size that no array can have. */
    shape.extents[axis] = lm_min(shape.extents[axis] + extent, INT64_MAX / 2);
  }
  return lm_array_new(lm_array_device(first), dtype, &shape, result);
}

lm_status lm_join(const lm_operand *list, int axis, bool stacked, lm_array *result) {
  LM_TRY(new_joined(list, axis, stacked, result));
  int64_t start = 0;
  for (int64_t i = 0; i < list->count; i++) {
    lm_array piece = piece_of(list, i, axis, stacked);
    lm_array place = lm_array_sliced(result, axis, start, piece.shape.extents[axis], 1);
    LM_TRY(lm_assign(&place, &piece));
    start += piece.shape.extents[axis];
  }
  return LM_OK;
}
