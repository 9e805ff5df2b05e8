/* Between dense arrays, the two formats and coordinates. */
#include "ops/copy.h"
#include "ops/sparse_pass.h"

lm_status lm_sparse_from_dense(const lm_array *dense, lm_format format, lm_sparse *result) {
  LM_TRY(lm_require_sparse_shape(lm_array_context(dense), &dense->shape));
  lm_array by_lines = format == LM_CSR ? *dense : lm_array_transposed(dense);
  lm_collection what = {LM_SPARSE_COUNT_DENSE, lm_array_size(dense), by_lines.shape.extents[0],
                        by_lines.shape.extents[1], .counts_first = true};
  lm_pass pass = lm_pass_new(lm_array_device(dense), what.lines, what.width);
  lm_pass_set_values(&pass, &by_lines);
  pass.on.lines_are_columns = format == LM_CSC;
  return lm_collect(&pass, what, result);
}

lm_status lm_sparse_to_dense(const lm_sparse *matrix, lm_array *result) {
  lm_shape shape = lm_sparse_shape(matrix);
  LM_TRY(lm_array_new(lm_sparse_device(matrix), matrix->values.dtype, &shape, result));
  LM_TRY(lm_fill(result, lm_number(0)));
  lm_pass pass = lm_pass_over(matrix);
  pass.on.out.values = lm_pass_use(&pass, result);
  pass.on.strides[0] = result->strides[matrix->format == LM_CSC];
  pass.on.strides[1] = result->strides[matrix->format == LM_CSR];
  return lm_pass_run(&pass, LM_SPARSE_SCATTER, lm_pattern_bound(matrix->pattern));
}

/* The entries lie in the order of their lines already, so a stable sort by index is enough. */
static lm_status transpose(lm_pattern *pattern) {
  lm_device *device = lm_array_device(&pattern->starts);
  int64_t bound = lm_pattern_bound(pattern), lines = pattern->width, width = pattern->lines;
  LM_SCOPED lm_array keys = {0}, order = {0};
  LM_SCOPED_SPARSE lm_sparse made = {0};
  LM_TRY(lm_array_new(device, LM_I64, &LM_SHAPE(bound), &keys));
  lm_pass pass = lm_pass_over_pattern(pattern);
  int bits = pass.on.index_bits = lm_bits_for(width - 1);
  pass.on.keys = (uint64_t *)keys.data;
  LM_TRY(lm_pass_run(&pass, LM_SPARSE_TRANSPOSED_KEYS, bound));
  int64_t last_line = pattern->count == LM_COUNT_UNKNOWN ? lines : lines - 1;
  LM_TRY(lm_pass_sort(&pass, bits, bits + lm_bits_for(last_line), &keys, &order));
  LM_TRY(lm_pattern_new(device, lines, width, bound, &made.pattern));
  pass.on.pattern = (lm_pattern_view){.lines = (int32_t)lines, .width = (int32_t)width};
  pass.on.candidates = bound;
  pass.on.out.starts = (int32_t *)made.pattern->starts.data;
  pass.on.out.indices = (int32_t *)made.pattern->indices.data;
  LM_TRY(lm_pass_run(&pass, LM_SPARSE_FILL_TRANSPOSE, lm_max(bound, lines + 1)));
  made.pattern->count = pattern->count;
  made.pattern->basis = pattern->basis;
  pattern->transpose = lm_pattern_share(made.pattern);
  pattern->permutation = lm_array_share(&order);
  return LM_OK;
}

lm_status lm_pattern_transpose(lm_pattern *pattern) {
  if (pattern->transpose) return LM_OK;
  lm_context *context = lm_array_context(&pattern->starts);
  lm_recording *recording = context->recording;
  context->recording = NULL;
  lm_status status = transpose(pattern);
  context->recording = recording;
  return status;
}

lm_status lm_sparse_to_format(const lm_sparse *matrix, lm_format format, lm_sparse *result) {
  lm_pattern *pattern = matrix->pattern;
  if (format == matrix->format) {
    *result = lm_sparse_share(matrix);
    return LM_OK;
  }
  LM_TRY(lm_pattern_transpose(pattern));
  LM_TRY(lm_sparse_on(pattern->transpose, format, matrix->values.dtype, result));
  lm_pass pass = lm_pass_over(matrix);
  pass.on.order = lm_pass_use(&pass, &pattern->permutation);
  pass.on.out.values = lm_pass_use(&pass, &result->values);
  return lm_pass_run(&pass, LM_SPARSE_PERMUTE, lm_pattern_bound(result->pattern));
}

lm_status lm_sparse_first_coordinates(lm_sparse *matrix, int64_t most, int base, lm_array *rows,
                                      lm_array *cols) {
  LM_TRY(lm_sparse_settle(matrix));
  int64_t count = lm_min(matrix->pattern->count, most);
  LM_TRY(lm_array_new(lm_sparse_device(matrix), LM_I32, &LM_SHAPE(count), rows));
  LM_TRY(lm_array_new(lm_sparse_device(matrix), LM_I32, &LM_SHAPE(count), cols));
  lm_pass pass = lm_pass_over_pattern(matrix->pattern);
  pass.on.base = base;
  pass.on.out.lines = lm_pass_use(&pass, matrix->format == LM_CSR ? rows : cols);
  pass.on.out.indices = lm_pass_use(&pass, matrix->format == LM_CSR ? cols : rows);
  return lm_pass_run(&pass, LM_SPARSE_COORDINATES, count);
}

lm_status lm_sparse_coordinates(lm_sparse *matrix, int base, lm_array *rows, lm_array *cols) {
  return lm_sparse_first_coordinates(matrix, LM_SPARSE_LIMIT, base, rows, cols);
}
