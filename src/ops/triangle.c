#include "ops/triangle.h"

#include "ops/blas.h"
#include "ops/copy.h"
#include "ops/views.h"

/* Makes the result, and fills in what `on` needs to know of both arrays. */
static lm_status submit(const lm_array *source, lm_triangle_operands on, const lm_shape *shape,
                        lm_array *result) {
  lm_device *device = lm_array_device(source);
  LM_TRY(lm_array_new(device, source->dtype, shape, result));
  if (lm_array_size(result) == 0) return LM_OK;
  lm_shape batch = lm_shape_leading(&source->shape, source->shape.ndim - (on.packs ? 2 : 1));
  on.source = source->data;
  on.target = result->data;
  on.members = lm_walk_of(source, 0, batch.ndim);
  on.count = lm_shape_size(&batch);
  on.last_stride = lm_stride_back(source, 1);
  bool is_complex = lm_dtype_is_complex(source->dtype);
  if (on.fill == LM_FILL_HERMITIAN && !is_complex) on.fill = LM_FILL_SYMMETRIC;
  lm_triangle_command command = {LM_COMMAND(TRIANGLE, lm_triangle_command, device),
                                 is_complex ? source->dtype : lm_bits_dtype(source->dtype), on};
  lm_command_use(&command.base, source);
  lm_command_use(&command.base, result);
  return lm_submit(&command.base);
}

lm_status lm_pack(const lm_array *a, bool lower, lm_array *result) {
  LM_TRY(lm_require_matrices(a));
  int64_t n = lm_extent_back(a, 1);
  if (lm_extent_back(a, 2) != n)
    return lm_refuse(lm_array_context(a), "A has shape %s, but its matrices must be square",
                     lm_shape_text(&a->shape).text);
  lm_shape shape = lm_shape_leading(&a->shape, a->shape.ndim - 1);
  shape.extents[shape.ndim - 1] = n * (n + 1) / 2;
  lm_triangle_operands on = {
      .row_stride = lm_stride_back(a, 2), .n = n, .packs = true, .lower = lower};
  return submit(a, on, &shape, result);
}

lm_status lm_unpack(const lm_array *packed, bool lower, lm_fill_rule fill, lm_array *result) {
  lm_triangle_operands on = {.fill = fill, .lower = lower};
  LM_TRY(lm_packed_order(packed, &on.n));
  lm_shape shape = packed->shape;
  shape.extents[shape.ndim - 1] = on.n;
  LM_TRY(lm_shape_append(lm_array_context(packed), &shape, on.n));
  return submit(packed, on, &shape, result);
}
