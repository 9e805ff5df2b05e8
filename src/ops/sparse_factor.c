#include "ops/sparse_factor.h"

#include "ops/copy.h"
#include "ops/map.h"
#include "ops/sparse.h"

lm_dtype lm_sparse_sum_dtype(lm_dtype dtype) {
  return lm_dtype_is_blas(dtype) ? dtype : lm_dtype_kind(dtype) < LM_KIND_REAL ? LM_F64 : LM_F32;
}

lm_array lm_sparse_outline(const lm_sparse *matrix) {
  return (lm_array){matrix->values.storage, matrix->values.data, matrix->values.dtype,
                    lm_sparse_shape(matrix)};
}

lm_status lm_dense_factor(const lm_array *source, lm_dtype dtype, bool conjugated,
                          lm_array *result) {
  if (!conjugated) return lm_copy(source, dtype, (lm_layout){0}, result);
  lm_context *context = lm_array_context(source);
  lm_formula formula;
  lm_term element, conjugate;
  lm_formula_start(&formula);
  LM_TRY(lm_formula_input(context, &formula, source->dtype, &element));
  LM_TRY(lm_formula_convert(context, &formula, dtype, &element));
  LM_TRY(lm_formula_apply(context, &formula, LM_OP_conj, &element, &conjugate));
  LM_TRY(lm_formula_output(context, &formula, conjugate));
  LM_TRY(lm_array_new(lm_array_device(source), dtype, &source->shape, result));
  return lm_map_into(&formula, &source, (const lm_array *[]){result});
}

lm_status lm_sparse_factor(const lm_sparse *matrix, lm_format format, lm_dtype dtype,
                           bool conjugated, lm_sparse *result) {
  LM_TRY(lm_sparse_to_format(matrix, format, result));
  if (format != matrix->format) LM_TRY(lm_sparse_settle(result));
  if (result->values.dtype == dtype && !conjugated) return LM_OK;
  LM_SCOPED lm_array values = result->values;
  result->values = (lm_array){0};
  return lm_dense_factor(&values, dtype, conjugated, &result->values);
}

lm_rows lm_command_rows(lm_command *command, const lm_sparse *matrix) {
  const lm_pattern *pattern = matrix->pattern;
  lm_command_use(command, &pattern->starts);
  lm_command_use(command, &pattern->indices);
  lm_command_use(command, &matrix->values);
  return (lm_rows){pattern->lines,
                   pattern->width,
                   lm_pattern_bound(pattern),
                   (int32_t *)pattern->starts.data,
                   (int32_t *)pattern->indices.data,
                   matrix->values.data};
}

lm_status lm_command_factor(lm_sparse_product_command *command, const lm_sparse *matrix) {
  const lm_array *slot = NULL;
  LM_TRY(lm_pattern_slot(matrix->pattern, &slot));
  lm_command_use(&command->base, slot);
  command->slot = slot->storage;
  command->on.a = lm_command_rows(&command->base, matrix);
  return LM_OK;
}

lm_array lm_rows_first(const lm_array *matrices) {
  lm_array view = *matrices;
  for (int axis = view.shape.ndim - 2; axis > 0; axis--)
    view = lm_array_swapped(&view, axis, axis - 1);
  return view;
}
