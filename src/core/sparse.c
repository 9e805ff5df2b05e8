#include "core/sparse.h"

#include <inttypes.h>
#include <stdlib.h>

lm_status lm_require_sparse_shape(lm_context *context, const lm_shape *shape) {
  if (shape->ndim != 2)
    return lm_refuse(context, "a sparse matrix has two axes, but the shape is %s",
                     lm_shape_text(shape).text);
  if (shape->extents[0] > LM_SPARSE_LIMIT || shape->extents[1] > LM_SPARSE_LIMIT)
    return lm_refuse(
        context, "the shape %s is past the limit of 32-bit indices, %" PRId64 " rows or columns",
        lm_shape_text(shape).text, LM_SPARSE_LIMIT);
  return LM_OK;
}

lm_status lm_require_sparse_count(lm_context *context, double count) {
  if (count <= LM_SPARSE_LIMIT) return LM_OK;
  return lm_refuse(context, "%.0f entries are past the limit of 32-bit indices, %" PRId64, count,
                   LM_SPARSE_LIMIT);
}

lm_status lm_require_new_pattern_allowed(lm_context *context) {
  return lm_require_not_recording(context, "a new sparse pattern cannot be made");
}

lm_status lm_pattern_new(lm_device *device, int64_t lines, int64_t width, int64_t capacity,
                         lm_pattern **result) {
  lm_context *context = device->context;
  LM_TRY(lm_require_new_pattern_allowed(context));
  LM_TRY(lm_require_sparse_shape(context, &LM_SHAPE(lines, width)));
  LM_TRY(lm_require_sparse_count(context, (double)capacity));
  lm_pattern *pattern = *result = malloc(sizeof *pattern);
  if (!pattern) return lm_no_host_memory(context);
  *pattern =
      (lm_pattern){.references = 1, .lines = lines, .width = width, .count = LM_COUNT_UNKNOWN};
  LM_TRY(lm_array_new(device, LM_I32, &LM_SHAPE(lines + 1), &pattern->starts));
  return lm_array_new(device, LM_I32, &LM_SHAPE(capacity), &pattern->indices);
}

lm_pattern *lm_pattern_share(lm_pattern *pattern) {
  pattern->references++;
  return pattern;
}

/* A loop, since converting back and forth makes a chain of transposes of any length. */
void lm_pattern_release(lm_pattern **pattern) {
  lm_pattern *dropped = *pattern;
  *pattern = NULL;
  while (dropped && --dropped->references == 0) {
    lm_pattern *transpose = dropped->transpose;
    lm_array_release(&dropped->slot);
    lm_array_release(&dropped->loose);
    lm_array_release(&dropped->permutation);
    lm_array_release(&dropped->indices);
    lm_array_release(&dropped->starts);
    free(dropped);
    dropped = transpose;
  }
}

lm_status lm_pattern_slot(lm_pattern *pattern, const lm_array **slot) {
  *slot = &pattern->slot;
  if (pattern->slot.storage) return LM_OK;
  return lm_array_new(lm_array_device(&pattern->starts), LM_U8, &LM_SHAPE(0), &pattern->slot);
}

lm_status lm_sparse_new(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_format format,
                        int64_t capacity, lm_sparse *result) {
  LM_SCOPED_PATTERN lm_pattern *pattern = NULL;
  LM_TRY(lm_require_sparse_shape(device->context, shape));
  LM_TRY(lm_pattern_new(device, shape->extents[format == LM_CSC], shape->extents[format == LM_CSR],
                        capacity, &pattern));
  return lm_sparse_on(pattern, format, dtype, result);
}

lm_status lm_sparse_on(lm_pattern *pattern, lm_format format, lm_dtype dtype, lm_sparse *result) {
  LM_TRY(lm_array_new(lm_array_device(&pattern->starts), dtype, &pattern->indices.shape,
                      &result->values));
  result->pattern = lm_pattern_share(pattern);
  result->format = format;
  return LM_OK;
}

lm_sparse lm_sparse_share(const lm_sparse *matrix) {
  return (lm_sparse){lm_pattern_share(matrix->pattern), lm_array_share(&matrix->values),
                     matrix->format};
}

void lm_sparse_release(lm_sparse *matrix) {
  lm_array_release(&matrix->values);
  lm_pattern_release(&matrix->pattern);
}
