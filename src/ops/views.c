#include "ops/views.h"

#include "ops/copy.h"

#include <inttypes.h>

/* Sizes must stay exact as Lua numbers. */
#define MAX_VIEW_SIZE 0x1p53

double lm_nominal_size(const lm_shape *shape) {
  double size = 1;
  for (int axis = 0; axis < shape->ndim; axis++) size *= (double)lm_max(shape->extents[axis], 1);
  return size;
}

lm_status lm_require_countable(lm_context *context, const lm_shape *shape) {
  if (lm_nominal_size(shape) <= MAX_VIEW_SIZE) return LM_OK;
  return lm_refuse(context, "the shape %s is too large; the limit is 2^53 elements",
                   lm_shape_text(shape).text);
}

/* The place counted from 0, which may lie outside the axis. */
static int64_t place_of(int64_t index, int64_t extent) {
  return index < 0 ? extent + index : index - 1;
}

lm_status lm_view_index(lm_array *view, int axis, int shown_axis, int64_t index) {
  int64_t extent = view->shape.extents[axis], place = place_of(index, extent);
  if (place < 0 || place >= extent)
    return lm_refuse(lm_array_context(view),
                     "index %" PRId64 " is out of range for axis %d of extent %" PRId64 "%s", index,
                     shown_axis + 1, extent, index == 0 ? "; indices count from 1" : "");
  *view = lm_array_indexed(view, axis, place);
  return LM_OK;
}

lm_status lm_range_places(lm_context *context, lm_range range, int64_t extent, int64_t *start,
                          int64_t *count) {
  if (range.step == 0) return lm_refuse(context, "the step of a range cannot be 0");
  if (range.first == 0 && range.step > 0)
    return lm_refuse(context, "a range cannot start at 0; indices count from 1");
  int64_t first = place_of(range.first, extent), last = place_of(range.last, extent);
  bool rising = range.step > 0;
  int64_t low = lm_max(rising ? first : last, 0), high = lm_min(rising ? last : first, extent - 1);
  *count = low > high ? 0 : (high - low) / (rising ? range.step : -range.step) + 1;
  *start = rising ? low : high;
  return LM_OK;
}

lm_status lm_view_range(lm_array *view, int axis, lm_range range) {
  int64_t start = 0, count = 0;
  LM_TRY(lm_range_places(lm_array_context(view), range, view->shape.extents[axis], &start, &count));
  *view = lm_array_sliced(view, axis, start, count, range.step);
  return LM_OK;
}

lm_status lm_view_permuted(const lm_array *array, const int axes[], lm_array *view) {
  bool used[LM_MAX_AXES] = {0};
  *view = *array;
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    if (used[axes[axis]])
      return lm_refuse(lm_array_context(array), "axis %d is given twice", axes[axis] + 1);
    used[axes[axis]] = true;
    view->shape.extents[axis] = array->shape.extents[axes[axis]];
    view->strides[axis] = array->strides[axes[axis]];
  }
  return LM_OK;
}

static lm_status refuse_broadcast(const lm_array *array, const char *name, const lm_shape *shape) {
  return lm_refuse(lm_array_context(array), "%s has shape %s, which does not broadcast to %s", name,
                   lm_shape_text(&array->shape).text, lm_shape_text(shape).text);
}

lm_status lm_view_expanded(const lm_array *array, const lm_shape *shape, lm_array *view) {
  if (!lm_shape_broadcasts_to(&array->shape, shape)) return refuse_broadcast(array, "A", shape);
  LM_TRY(lm_require_countable(lm_array_context(array), shape));
  *view = lm_array_expanded(array, shape);
  return LM_OK;
}

lm_status lm_view_assigned(const lm_array *source, const char *name, const lm_shape *shape,
                           lm_array *view) {
  *view = *source;
  while (view->shape.ndim > shape->ndim && view->shape.extents[0] == 1)
    *view = lm_array_indexed(view, 0, 0);
  return lm_shape_broadcasts_to(&view->shape, shape) ? LM_OK
                                                     : refuse_broadcast(source, name, shape);
}

lm_status lm_require_matrices(const lm_array *array) {
  if (array->shape.ndim >= 2) return LM_OK;
  return lm_refuse(lm_array_context(array), "A has shape %s, but needs at least 2 axes",
                   lm_shape_text(&array->shape).text);
}

lm_status lm_view_diagonal(const lm_array *array, int64_t offset, lm_array *view) {
  LM_TRY(lm_require_matrices(array));
  int rows = array->shape.ndim - 2, columns = rows + 1;
  int64_t row = lm_max(-offset, 0), column = lm_max(offset, 0);
  int64_t count =
      lm_max(lm_min(lm_extent_back(array, 2) - row, lm_extent_back(array, 1) - column), 0);
  *view = lm_array_sliced(array, rows, row, count, 1);
  *view = lm_array_sliced(view, columns, column, count, 1);
  view->strides[rows] += view->strides[columns];
  view->shape.ndim--;
  return LM_OK;
}

/* Replaces an extent of -1 with what is left of the array's size. */
static lm_status complete_shape(const lm_array *array, lm_shape *shape) {
  lm_context *context = lm_array_context(array);
  lm_shape asked = *shape;
  int64_t *unknown = NULL, size = lm_array_size(array);
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (shape->extents[axis] >= 0) continue;
    if (unknown || shape->extents[axis] < -1)
      return lm_refuse(context, "the shape %s may have one extent of -1, and no other below 0",
                       lm_shape_text(&asked).text);
    unknown = &shape->extents[axis];
    *unknown = 1;
  }
  int64_t known = lm_shape_size(shape);
  if (unknown && known > 0) *unknown = size / known;
  if (lm_shape_size(shape) != size || (unknown && known == 0))
    return lm_refuse(context, "A has shape %s, which cannot become %s",
                     lm_shape_text(&array->shape).text, lm_shape_text(&asked).text);
  return lm_require_countable(context, shape);
}

/* A view exists if each new axis lies within one evenly strided run of the old ones. */
static bool restride(const lm_array *array, const lm_shape *shape, lm_array *view) {
  lm_array runs = *array;
  lm_shape_merge(&runs.shape, 1, (int64_t *[]){runs.strides});
  if (lm_array_size(array) <= 1) {
    runs.shape = LM_SHAPE((int64_t)lm_nominal_size(shape));
    runs.strides[0] = 1;
  }
  *view = *array;
  view->shape = *shape;
  int run = runs.shape.ndim - 1;
  int64_t taken = 1;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    if (taken == runs.shape.extents[run] && run > 0) run--, taken = 1;
    view->strides[axis] = runs.strides[run] * taken;
    taken *= lm_max(shape->extents[axis], 1);
    if (runs.shape.extents[run] % taken != 0) return false;
  }
  return true;
}

lm_status lm_reshape(const lm_array *array, const lm_shape *shape, lm_array *result) {
  lm_shape complete = *shape;
  LM_TRY(complete_shape(array, &complete));
  LM_SCOPED lm_array packed = {0};
  lm_array view;
  if (!restride(array, &complete, &view)) {
    LM_TRY(lm_copy(array, array->dtype, (lm_layout){0}, &packed));
    restride(&packed, &complete, &view);
  }
  *result = lm_array_share(&view);
  return LM_OK;
}
