/* An array is a view of storage, passed by value.
 *
 * A function with an `lm_array *result` fills a zeroed struct with a new reference; the caller
 * releases it, also after a failure. A function that returns an lm_array returns a borrowed view,
 * which lasts as long as its source, unless it says otherwise.
 */
#pragma once

#include "core/device.h"
#include "core/dtype.h"

/* Keeps every product of extents, strides and sizes far from overflow. */
#define LM_MAX_ARRAY_BYTES 0x1p56

typedef struct lm_array {
  lm_storage *storage; /* NULL in a zeroed or released array */
  char *data;          /* the first element; never NULL in a live array, even an empty one */
  lm_dtype dtype;
  lm_shape shape;
  int64_t strides[LM_MAX_AXES]; /* in elements; negative and 0 are valid */
} lm_array;

/* How the matrices of a new array lie in memory. All zeros is plain row-major. */
typedef struct lm_layout {
  bool column_major;
  int64_t align; /* pads the leading dimension to a multiple of this many elements */
} lm_layout;

/* A new array with undefined contents. */
lm_status lm_array_new(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_array *result);
lm_status lm_array_new_laid(lm_device *device, lm_dtype dtype, const lm_shape *shape,
                            lm_layout layout, lm_array *result);

/* A new reference to the same elements. */
lm_array lm_array_share(const lm_array *array);
/* Drops the reference and zeroes the struct. Harmless on a zeroed one. */
void lm_array_release(lm_array *array);
/* `LM_SCOPED lm_array temporary = {0};` is released when it leaves scope. */
#define LM_SCOPED __attribute__((cleanup(lm_array_release)))

LM_INLINE lm_device *lm_array_device(const lm_array *array) { return array->storage->device; }
LM_INLINE lm_context *lm_array_context(const lm_array *array) {
  return array->storage->device->context;
}
LM_INLINE int64_t lm_array_size(const lm_array *array) { return lm_shape_size(&array->shape); }
/* Of the elements, if they lay side by side. */
LM_INLINE int64_t lm_array_bytes(const lm_array *array) {
  return lm_array_size(array) * lm_dtype_size(array->dtype);
}
/* Extents and strides counted from the end: 1 is the last axis. */
LM_INLINE int64_t lm_extent_back(const lm_array *array, int back) {
  return array->shape.extents[array->shape.ndim - back];
}
LM_INLINE int64_t lm_stride_back(const lm_array *array, int back) {
  return array->strides[array->shape.ndim - back];
}

/* Row-major with no gaps. */
bool lm_array_is_contiguous(const lm_array *array);
/* The same elements in the same places. */
bool lm_array_same_view(const lm_array *a, const lm_array *b);
/* The addresses from the lowest element to just past the highest; zeros for an empty array. */
typedef struct lm_span {
  uintptr_t start, end;
} lm_span;
lm_span lm_array_span(const lm_array *array);
/* Whether their address ranges meet; interleaved views count as overlapping. */
bool lm_array_overlaps(const lm_array *a, const lm_array *b);

/* Borrowed views. The caller has checked the axes, the index and that the shape broadcasts. */
lm_array lm_array_swapped(const lm_array *array, int axis, int other_axis);
lm_array lm_array_transposed(const lm_array *array);
lm_array lm_array_indexed(const lm_array *array, int axis, int64_t index);
lm_array lm_array_sliced(const lm_array *array, int axis, int64_t first, int64_t count,
                         int64_t step);
lm_array lm_array_unsqueezed(const lm_array *array, int axis);
lm_array lm_array_expanded(const lm_array *array, const lm_shape *shape);

/* Checks that fail with a message about the operand called `name`. */
lm_status lm_require_writable(const lm_array *array, const char *name);
lm_status lm_require_device(const lm_array *array, const char *name, const lm_device *device);
/* An array to be written, such as `out`, must have exactly this device, type and shape. */
lm_status lm_require_target(const lm_array *array, const char *name, const lm_device *device,
                            lm_dtype dtype, const lm_shape *shape);
