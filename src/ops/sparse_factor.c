#include "ops/sparse_factor.h"

#include "ops/copy.h"
#include "ops/map.h"
#include "ops/reduce.h"
#include "ops/sparse.h"
#include "ops/transfer.h"

/* A fused product gives each line to one thread, which suits a pattern within these bounds. */
enum { MANY_LINES = 4096, SHORT_MEAN = 32, SHORT_LINE = 128 };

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

static lm_status measure_lines(lm_pattern *pattern) {
  lm_context *context = lm_array_context(&pattern->starts);
  lm_array ends = lm_array_sliced(&pattern->starts, 0, 1, pattern->lines, 1);
  lm_array starts = lm_array_sliced(&pattern->starts, 0, 0, pattern->lines, 1);
  LM_SCOPED lm_array lengths = {0}, most = {0};
  lm_formula formula;
  lm_term bounds[2], length;
  int32_t longest = 0;
  lm_formula_start(&formula);
  for (int i = 0; i < 2; i++) LM_TRY(lm_formula_input(context, &formula, LM_I32, &bounds[i]));
  LM_TRY(lm_formula_apply(context, &formula, LM_OP_sub, bounds, &length));
  LM_TRY(lm_formula_output(context, &formula, length));
  LM_TRY(lm_map(&formula, &(lm_map_arrays){{&ends, &starts}, {"", ""}, .results = {&lengths}}));
  LM_TRY(lm_reduce(LM_REDUCE_MAX, &lengths, NULL, NULL, &most));
  LM_TRY(lm_download(&most, &longest));
  pattern->longest = longest;
  return LM_OK;
}

/* No recording makes a pattern, so the wait is for earlier work, and is sound inside one. */
lm_status lm_check_short_lines(lm_pattern *pattern, bool *are_short) {
  lm_context *context = lm_array_context(&pattern->starts);
  lm_recording *recording = context->recording;
  *are_short = false;
  if (pattern->lines < MANY_LINES || pattern->count > SHORT_MEAN * pattern->lines) return LM_OK;
  context->recording = NULL;
  lm_status status = pattern->longest > 0 ? LM_OK : measure_lines(pattern);
  context->recording = recording;
  *are_short = status == LM_OK && pattern->longest <= SHORT_LINE;
  return status;
}

lm_array lm_rows_first(const lm_array *matrices) {
  lm_array view = *matrices;
  for (int axis = view.shape.ndim - 2; axis > 0; axis--)
    view = lm_array_swapped(&view, axis, axis - 1);
  return view;
}
