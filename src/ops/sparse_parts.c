/* Parts of a sparse matrix: sparse ones through a filter, and dense ones along a diagonal. */
#include "ops/sparse_parts.h"

#include "ops/sparse_pass.h"

#include <inttypes.h>

static lm_sparse_filter keep_all(const lm_pattern *pattern) {
  return (lm_sparse_filter){
      {0, (int32_t)pattern->lines, 1}, {0, (int32_t)pattern->width, 1}, INT64_MIN, INT64_MAX};
}

static lm_status filtered(const lm_sparse *matrix, lm_sparse_filter filter, lm_sparse *result) {
  lm_pass pass = lm_pass_over(matrix);
  pass.on.filter = filter;
  lm_collection what = {LM_SPARSE_COUNT_STORED, lm_pattern_bound(matrix->pattern),
                        filter.lines.count, filter.indices.count,
                        .unordered = filter.lines.step < 0 || filter.indices.step < 0};
  return lm_collect(&pass, what, result);
}

lm_status lm_sparse_prune(const lm_sparse *matrix, lm_sparse *result) {
  lm_sparse_filter filter = keep_all(matrix->pattern);
  filter.drops_zeros = true;
  return filtered(matrix, filter, result);
}

lm_status lm_sparse_triangle(const lm_sparse *matrix, int64_t offset, bool upper,
                             lm_sparse *result) {
  lm_sparse_filter filter = keep_all(matrix->pattern);
  bool by_rows = matrix->format == LM_CSR;
  *(upper == by_rows ? &filter.lowest : &filter.highest) = by_rows ? offset : -offset;
  return filtered(matrix, filter, result);
}

static lm_status stretch_of(lm_context *context, lm_range range, int64_t extent,
                            lm_stretch *stretch) {
  int64_t first = 0, count = 0;
  LM_TRY(lm_range_places(context, range, extent, &first, &count));
  *stretch = (lm_stretch){count > 0 ? (int32_t)first : 0, (int32_t)count,
                          count > 1 ? (int32_t)range.step : 1};
  return LM_OK;
}

lm_status lm_sparse_slice(const lm_sparse *matrix, const lm_range ranges[2], lm_sparse *result) {
  const lm_pattern *pattern = matrix->pattern;
  lm_context *context = lm_sparse_context(matrix);
  lm_sparse_filter filter = keep_all(pattern);
  LM_TRY(stretch_of(context, ranges[matrix->format == LM_CSC], pattern->lines, &filter.lines));
  LM_TRY(stretch_of(context, ranges[matrix->format == LM_CSR], pattern->width, &filter.indices));
  return filtered(matrix, filter, result);
}

static lm_status look_up(const lm_sparse *matrix, lm_sparse_blocks blocks, const lm_shape *shape,
                         lm_array *result) {
  LM_TRY(lm_array_new(lm_sparse_device(matrix), matrix->values.dtype, shape, result));
  lm_pass pass = lm_pass_over(matrix);
  pass.on.blocks = blocks;
  pass.on.out.values = lm_pass_use(&pass, result);
  return lm_pass_run(&pass, LM_SPARSE_LOOK_UP, lm_array_size(result));
}

lm_status lm_sparse_diagonal(const lm_sparse *matrix, int64_t offset, lm_array *result) {
  const lm_pattern *pattern = matrix->pattern;
  if (matrix->format == LM_CSC) offset = -offset;
  lm_sparse_blocks ones = {1, lm_max(-offset, 0), lm_max(offset, 0)};
  int64_t length = lm_min(pattern->lines - ones.first_line, pattern->width - ones.first_index);
  return look_up(matrix, ones, &LM_SHAPE(lm_max(length, 0)), result);
}

lm_status lm_sparse_element(const lm_sparse *matrix, int64_t row, int64_t column,
                            lm_array *result) {
  bool by_rows = matrix->format == LM_CSR;
  lm_sparse_blocks one = {1, by_rows ? row : column, by_rows ? column : row};
  return look_up(matrix, one, &(lm_shape){0}, result);
}

lm_status lm_sparse_diagonal_blocks(const lm_sparse *matrix, int64_t size, lm_array *result) {
  lm_context *context = lm_sparse_context(matrix);
  lm_shape shape = lm_sparse_shape(matrix);
  if (shape.extents[0] != shape.extents[1])
    return lm_refuse(context, "S has shape %s, but must be square", lm_shape_text(&shape).text);
  if (size < 1) return lm_refuse(context, "n must be at least 1, not %" PRId64, size);
  lm_sparse_blocks blocks = {size};
  uint64_t one[2] = {0};
  lm_value_store(lm_number(1), matrix->values.dtype, one);
  blocks.one = one[0];
  return look_up(matrix, blocks, &LM_SHAPE(lm_ceil_div(shape.extents[0], size), size, size),
                 result);
}
