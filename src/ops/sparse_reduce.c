#include "ops/sparse_reduce.h"

#include "core/commands/sparse_reduce.h"
#include "ops/reduce_axes.h"
#include "ops/sparse.h"
#include "ops/sparse_parts.h"

enum { ROWS = 1, COLUMNS = 2 };

/* The format whose lines are reduced. The place of an extreme in the whole counts row by row. */
static lm_format format_for(lm_reduction reduction, unsigned axes, lm_format present) {
  if (axes == ROWS) return LM_CSC;
  return axes == COLUMNS || lm_reduction_has_place(reduction) ? LM_CSR : present;
}

static lm_status submit(lm_reduction reduction, lm_reduce_types types, const lm_sparse *matrix,
                        bool whole, const lm_array *result) {
  const lm_pattern *pattern = matrix->pattern;
  lm_sparse_reduce_command command = {
      .base = LM_COMMAND(SPARSE_REDUCE, lm_sparse_reduce_command, lm_sparse_device(matrix)),
      .reduction = reduction,
      .work = types.work,
      .bound = lm_pattern_bound(pattern),
      .on = {.pattern = {(const int32_t *)pattern->starts.data,
                         (const int32_t *)pattern->indices.data, (int32_t)pattern->lines,
                         (int32_t)pattern->width},
             .values = matrix->values.data,
             .out = result->data,
             .dtype = types.x,
             .out_dtype = types.out,
             .whole = whole}};
  const lm_array *used[] = {&pattern->starts, &pattern->indices, &matrix->values, result};
  for (int i = 0; i < LM_COUNT(used); i++) lm_command_use(&command.base, used[i]);
  return lm_submit(&command.base);
}

lm_status lm_sparse_reduce(lm_reduction reduction, const lm_sparse *matrix,
                           const lm_reduce_options *options, lm_array *result) {
  lm_device *device = lm_sparse_device(matrix);
  unsigned axes = options->axes & (ROWS | COLUMNS);
  if (!axes) return lm_refuse(device->context, "axis must name an axis of the sparse matrix");
  lm_shape shape = lm_sparse_shape(matrix), kept = lm_reduced_shape(&shape, options);
  lm_reduce_types types = lm_reduce_types_of(reduction, matrix->values.dtype, matrix->values.dtype);
  LM_TRY(lm_require_elements(device->context, reduction, &shape, axes));
  if (options->out) LM_TRY(lm_require_target(options->out, "out", device, types.out, &kept));
  LM_SCOPED_SPARSE lm_sparse by_lines = {0};
  LM_TRY(lm_sparse_to_format(matrix, format_for(reduction, axes, matrix->format), &by_lines));
  LM_TRY(lm_array_new(device, types.out, &kept, result));
  LM_TRY(submit(reduction, types, &by_lines, axes == (ROWS | COLUMNS), result));
  return lm_deliver(options->out, result);
}

lm_status lm_sparse_trace(const lm_sparse *matrix, const lm_array *out, lm_array *result) {
  LM_SCOPED lm_array diagonal = {0};
  LM_TRY(lm_sparse_diagonal(matrix, 0, &diagonal));
  return lm_reduce(LM_REDUCE_SUM, &diagonal, NULL, &(lm_reduce_options){LM_ALL_AXES, .out = out},
                   result);
}
