#include "core/commands/scan.h"
#include "ops/copy.h"
#include "ops/reduce.h"
#include "ops/reduce_axes.h"

/* `out` has the shape of x, and the `scanned` axes of both merge into one. */
static lm_status submit(const lm_array *x, const lm_array *out, unsigned scanned) {
  lm_axes line = lm_axes_of(x, x, out, scanned, false);
  lm_scan_command command = {
      .base = LM_COMMAND(SCAN, lm_scan_command, lm_array_device(x)),
      .dtype = x->dtype,
      .on = {x->data, out->data, lm_axes_of(x, x, out, ~scanned, true), line.count,
             line.strides[0]},
  };
  lm_command_use(&command.base, x);
  lm_command_use(&command.base, out);
  return lm_submit(&command.base);
}

/* `result` is a vector, or has the shape of `a` and no gaps. */
static lm_status scan_flattened(const lm_array *a, const lm_array *result) {
  lm_array folded = *result;
  folded.shape = a->shape;
  int64_t stride = result->shape.ndim == 1 ? result->strides[0] : 1;
  for (int axis = a->shape.ndim - 1; axis >= 0; axis--) {
    folded.strides[axis] = stride;
    stride *= a->shape.extents[axis];
  }
  if (lm_axes_of(a, a, &folded, LM_ALL_AXES, false).ndim == 1)
    return submit(a, &folded, LM_ALL_AXES);
  LM_TRY(lm_assign(&folded, a));
  return submit(&folded, &folded, LM_ALL_AXES);
}

lm_status lm_cumsum(const lm_array *a, int axis, bool keepdims, const lm_array *out,
                    lm_array *result) {
  bool flattened = axis == LM_FLATTENED;
  lm_shape shape = flattened && !keepdims ? LM_SHAPE(lm_array_size(a)) : a->shape;
  lm_dtype dtype = lm_total_dtype(a->dtype);
  if (out) LM_TRY(lm_require_target(out, "out", lm_array_device(a), dtype, &shape));
  if (out && (lm_array_same_view(out, a) || !lm_array_overlaps(out, a)) &&
      (!flattened || shape.ndim == 1 || lm_array_is_contiguous(out)))
    *result = lm_array_share(out);
  else
    LM_TRY(lm_array_new(lm_array_device(a), dtype, &shape, result));
  if (lm_array_size(a) > 0)
    LM_TRY(flattened ? scan_flattened(a, result) : submit(a, result, 1u << axis));
  return lm_deliver(out, result);
}
