#include "core/array.h"

#include "core/recording.h"

lm_status lm_array_new(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_array *result) {
  return lm_array_new_laid(device, dtype, shape, (lm_layout){0}, result);
}

/* An axis of extent 0 counts as 1, so that an empty array has ordinary strides. */
static double nominal_bytes(lm_dtype dtype, const lm_shape *shape, int fastest, int64_t align) {
  double bytes = (double)lm_dtype_size(dtype);
  for (int axis = 0; axis < shape->ndim; axis++)
    bytes *= (double)lm_max(shape->extents[axis], 1) + (axis == fastest ? (double)(align - 1) : 0);
  return bytes;
}

lm_status lm_array_new_laid(lm_device *device, lm_dtype dtype, const lm_shape *shape,
                            lm_layout layout, lm_array *result) {
  int last = shape->ndim - 1;
  bool swapped = layout.column_major && last >= 1;
  int64_t align = last >= 1 ? lm_max(layout.align, 1) : 1;
  double bytes = nominal_bytes(dtype, shape, last - swapped, align);
  if (bytes > LM_MAX_ARRAY_BYTES)
    return lm_fail(device->context, LM_ERROR_MEMORY, "out of memory on %s: %s of shape %s is %s",
                   device->name, lm_dtype_name(dtype), lm_shape_text(shape).text,
                   lm_bytes_text(bytes).text);
  lm_array array = {.dtype = dtype, .shape = *shape};
  int64_t stride = 1;
  for (int step = 0; step <= last; step++) {
    int axis = last - (swapped && step < 2 ? 1 - step : step);
    array.strides[axis] = stride;
    stride *= lm_round_up(lm_max(shape->extents[axis], 1), step == 0 ? align : 1);
  }
  int64_t elements = lm_shape_size(shape) == 0 ? 0 : stride;
  int64_t size = elements * lm_dtype_size(dtype);
  lm_recording *recording = device->context->recording;
  LM_TRY(recording ? lm_temporary_new(recording, device, size, &array.storage)
                   : lm_storage_new(device, size, &array.storage));
  array.data = array.storage->data;
  *result = array;
  return LM_OK;
}

lm_array lm_array_share(const lm_array *array) {
  lm_storage_retain(array->storage);
  return *array;
}

void lm_array_release(lm_array *array) {
  if (!array->storage) return;
  lm_storage_release(array->storage);
  *array = (lm_array){0};
}

bool lm_array_is_contiguous(const lm_array *array) {
  if (lm_array_size(array) == 0) return true;
  int64_t stride = 1;
  for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
    if (array->shape.extents[axis] > 1 && array->strides[axis] != stride) return false;
    stride *= array->shape.extents[axis];
  }
  return true;
}

bool lm_array_same_view(const lm_array *a, const lm_array *b) {
  if (a->data != b->data || a->dtype != b->dtype || !lm_shape_equal(&a->shape, &b->shape))
    return false;
  for (int axis = 0; axis < a->shape.ndim; axis++)
    if (a->shape.extents[axis] > 1 && a->strides[axis] != b->strides[axis]) return false;
  return true;
}

lm_span lm_array_span(const lm_array *array) {
  if (lm_array_size(array) == 0) return (lm_span){0};
  int64_t size = lm_dtype_size(array->dtype), below = 0, above = size;
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    int64_t reach = (array->shape.extents[axis] - 1) * array->strides[axis] * size;
    *(reach < 0 ? &below : &above) += reach;
  }
  return (lm_span){(uintptr_t)(array->data + below), (uintptr_t)(array->data + above)};
}

bool lm_array_overlaps(const lm_array *a, const lm_array *b) {
  lm_span first = lm_array_span(a), second = lm_array_span(b);
  return first.start < second.end && second.start < first.end;
}

lm_array lm_array_swapped(const lm_array *array, int axis, int other_axis) {
  lm_array view = *array;
  view.shape.extents[axis] = array->shape.extents[other_axis];
  view.shape.extents[other_axis] = array->shape.extents[axis];
  view.strides[axis] = array->strides[other_axis];
  view.strides[other_axis] = array->strides[axis];
  return view;
}

lm_array lm_array_transposed(const lm_array *array) {
  int ndim = array->shape.ndim;
  return ndim < 2 ? *array : lm_array_swapped(array, ndim - 2, ndim - 1);
}

lm_array lm_array_indexed(const lm_array *array, int axis, int64_t index) {
  lm_array view = lm_array_sliced(array, axis, index, 1, 1);
  view.shape.ndim--;
  for (int later = axis; later < view.shape.ndim; later++) {
    view.shape.extents[later] = array->shape.extents[later + 1];
    view.strides[later] = array->strides[later + 1];
  }
  return view;
}

lm_array lm_array_sliced(const lm_array *array, int axis, int64_t first, int64_t count,
                         int64_t step) {
  lm_array view = *array;
  view.shape.extents[axis] = count;
  if (count > 1) view.strides[axis] *= step;
  if (lm_array_size(&view) > 0)
    view.data += first * array->strides[axis] * lm_dtype_size(array->dtype);
  return view;
}

lm_array lm_array_unsqueezed(const lm_array *array, int axis) {
  lm_array view = *array;
  int ndim = view.shape.ndim++;
  for (int later = axis; later < ndim; later++) {
    view.shape.extents[later + 1] = array->shape.extents[later];
    view.strides[later + 1] = array->strides[later];
  }
  view.shape.extents[axis] = 1;
  view.strides[axis] = axis < ndim ? array->strides[axis] * array->shape.extents[axis] : 1;
  return view;
}

lm_array lm_array_expanded(const lm_array *array, const lm_shape *shape) {
  lm_array view = *array;
  view.shape = *shape;
  for (int back = 1; back <= shape->ndim; back++) {
    int axis = shape->ndim - back;
    bool kept = back <= array->shape.ndim && lm_extent_back(array, back) == shape->extents[axis];
    view.strides[axis] = kept ? lm_stride_back(array, back) : 0;
  }
  return view;
}

lm_status lm_require_writable(const lm_array *array, const char *name) {
  if (array->storage->read_only)
    return lm_refuse(lm_array_context(array), "%s is read-only; copy it first", name);
  for (int axis = 0; axis < array->shape.ndim; axis++)
    if (array->strides[axis] == 0 && array->shape.extents[axis] > 1)
      return lm_refuse(lm_array_context(array),
                       "%s is an expanded view, which cannot be written; copy it first", name);
  return LM_OK;
}

lm_status lm_require_device(const lm_array *array, const char *name, const lm_device *device) {
  if (lm_array_device(array) == device) return LM_OK;
  return lm_refuse(device->context, "%s is on %s, but another operand is on %s; move one with :to",
                   name, lm_array_device(array)->name, device->name);
}

lm_status lm_require_target(const lm_array *array, const char *name, const lm_device *device,
                            lm_dtype dtype, const lm_shape *shape) {
  LM_TRY(lm_require_device(array, name, device));
  if (!lm_shape_equal(&array->shape, shape))
    return lm_refuse(device->context, "%s has shape %s, but needs %s", name,
                     lm_shape_text(&array->shape).text, lm_shape_text(shape).text);
  if (array->dtype != dtype)
    return lm_refuse(device->context, "%s has type %s, but needs %s", name,
                     lm_dtype_name(array->dtype), lm_dtype_name(dtype));
  return lm_require_writable(array, name);
}
