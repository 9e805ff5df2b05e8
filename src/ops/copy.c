/* SCAFFOLD: host-only, replaced by the map command. */
#include "ops/copy.h"
lm_status lm_assign(const lm_array *target, const lm_array *source) {
  lm_array from = lm_array_expanded(source, &target->shape);
  int64_t count = lm_array_size(target), size = lm_dtype_size(target->dtype);
  for (int64_t i = 0; i < count; i++) {
    int64_t rest = i, a = 0, b = 0;
    for (int axis = from.shape.ndim - 1; axis >= 0; axis--) {
      int64_t at = rest % from.shape.extents[axis];
      rest /= from.shape.extents[axis];
      a += at * from.strides[axis], b += at * target->strides[axis];
    }
    const char *element = from.data + a * lm_dtype_size(from.dtype);
    if (from.dtype == target->dtype)
      memmove(target->data + b * size, element, (size_t)size);
    else
      lm_value_store(lm_value_load(from.dtype, element), target->dtype, target->data + b * size);
  }
  return LM_OK;
}
lm_status lm_fill(const lm_array *target, lm_value value) {
  double element[2];
  lm_value_store(value, target->dtype, element);
  return lm_assign(target, &(lm_array){.data = (char *)element, .dtype = target->dtype});
}
lm_status lm_copy(const lm_array *source, lm_dtype dtype, lm_layout layout, lm_array *result) {
  LM_TRY(lm_array_new_laid(lm_array_device(source), dtype, &source->shape, layout, result));
  return lm_assign(result, source);
}
lm_status lm_converted(const lm_array *source, lm_dtype dtype, lm_array *result) {
  if (source->dtype != dtype) return lm_copy(source, dtype, (lm_layout){0}, result);
  *result = lm_array_share(source);
  return LM_OK;
}
