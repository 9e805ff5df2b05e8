#include "ops/reduce_axes.h"

#include "ops/copy.h"

static void insert(lm_axes *axes, int64_t extent, lm_offsets stride, bool reorders) {
  int at = axes->ndim++;
  for (; reorders && at > 0 && lm_step_reach(axes->strides[at - 1]) < lm_step_reach(stride); at--) {
    axes->extents[at] = axes->extents[at - 1];
    axes->strides[at] = axes->strides[at - 1];
  }
  axes->extents[at] = extent;
  axes->strides[at] = stride;
  axes->count *= extent;
}

static void merge_neighbours(lm_axes *axes) {
  int last = 0;
  for (int axis = 1; axis < axes->ndim; axis++) {
    lm_offsets whole = lm_offsets_moved((lm_offsets){0}, axes->strides[axis], axes->extents[axis]);
    if (memcmp(&whole, &axes->strides[last], sizeof whole) == 0)
      axes->extents[last] *= axes->extents[axis];
    else
      axes->extents[++last] = axes->extents[axis];
    axes->strides[last] = axes->strides[axis];
  }
  axes->ndim = last + 1;
}

lm_axes lm_axes_of(const lm_array *x, const lm_array *y, const lm_array *out, unsigned chosen,
                   bool reorders) {
  lm_axes axes = {.count = 1};
  for (int axis = 0; axis < x->shape.ndim; axis++) {
    int64_t extent = x->shape.extents[axis];
    if (!(chosen >> axis & 1) || extent == 1) continue;
    if (extent == 0) return (lm_axes){.ndim = 1};
    lm_offsets stride = {x->strides[axis], y->strides[axis], out->strides[axis]};
    insert(&axes, extent, stride, reorders);
  }
  if (axes.ndim == 0) insert(&axes, 1, (lm_offsets){0}, false);
  merge_neighbours(&axes);
  return axes;
}

lm_status lm_deliver(const lm_array *out, lm_array *result) {
  if (!out || out->storage == result->storage) return LM_OK;
  LM_TRY(lm_assign(out, result));
  lm_array_release(result);
  *result = lm_array_share(out);
  return LM_OK;
}
