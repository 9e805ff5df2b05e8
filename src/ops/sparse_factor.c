#include "ops/sparse_factor.h"

#include "ops/copy.h"
#include "ops/map.h"
#include "ops/sparse.h"

/* A fused product gives each line to one thread, which suits a pattern within these bounds. */
enum { MANY_LINES = 4096, SHORT_MEAN = 32 };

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

static lm_status list_loose_cells(const lm_sparse *matrix) {
  lm_device *device = lm_sparse_device(matrix);
  int64_t cells = matrix->pattern->count / LM_CELL_ENTRIES;
  int64_t bytes = (int64_t)sizeof(lm_loose_cells) + cells * (int64_t)sizeof(lm_loose_cell);
  LM_SCOPED lm_array loose = {0};
  LM_TRY(lm_array_new(device, LM_I32, &LM_SHAPE(bytes / lm_dtype_size(LM_I32)), &loose));
  LM_TRY(lm_fill(&loose, (lm_value){0}));
  lm_sparse_product_command command =
      LM_SPARSE_PRODUCT(LM_SPARSE_LIST_CELLS, matrix->values.dtype, device);
  command.on.a = lm_command_rows(&command.base, matrix);
  command.on.loose = (lm_loose_cells *)loose.data;
  lm_command_use(&command.base, &loose);
  LM_TRY(lm_submit(&command.base));
  matrix->pattern->loose = lm_array_share(&loose);
  return LM_OK;
}

/* No recording makes a pattern, so its cells can be listed at once. */
lm_status lm_offer_fusion(lm_sparse_product_command *command, const lm_sparse *matrix) {
  const lm_pattern *pattern = matrix->pattern;
  lm_context *context = lm_sparse_context(matrix);
  lm_recording *recording = context->recording;
  if (pattern->lines < MANY_LINES || pattern->count > SHORT_MEAN * pattern->lines) return LM_OK;
  context->recording = NULL;
  lm_status status = pattern->loose.storage ? LM_OK : list_loose_cells(matrix);
  context->recording = recording;
  LM_TRY(status);
  lm_command_use(&command->base, &pattern->loose);
  command->on.loose = (lm_loose_cells *)pattern->loose.data;
  return LM_OK;
}

lm_array lm_rows_first(const lm_array *matrices) {
  lm_array view = *matrices;
  for (int axis = view.shape.ndim - 2; axis > 0; axis--)
    view = lm_array_swapped(&view, axis, axis - 1);
  return view;
}
