#include "ops/sparse.h"

#include "expr/types.h"
#include "ops/copy.h"
#include "ops/transfer.h"

/* An excess is worth a copy if it is a quarter of the storage, and more than this. */
#define LEAST_EXCESS_BYTES 4096

static lm_status cut(lm_array *vector, int64_t count) {
  vector->shape.extents[0] = count;
  const lm_storage *storage = vector->storage;
  int64_t excess = storage->bytes - count * lm_dtype_size(vector->dtype);
  if (excess <= LEAST_EXCESS_BYTES || excess < storage->bytes / 4) return LM_OK;
  if (storage->references > 1 || storage->borrowed || lm_array_context(vector)->recording)
    return LM_OK;
  LM_SCOPED lm_array smaller = {0};
  lm_status status = lm_copy(vector, vector->dtype, (lm_layout){0}, &smaller);
  if (status != LM_OK) return status == LM_ERROR_MEMORY ? LM_OK : status;
  lm_array_release(vector);
  *vector = lm_array_share(&smaller);
  return LM_OK;
}

/* No recording makes a pattern, so this wait is for earlier work, and is sound inside one. */
static lm_status fetch_count(const lm_pattern *pattern, int32_t *count) {
  lm_context *context = lm_array_context(&pattern->starts);
  lm_recording *recording = context->recording;
  lm_array last = lm_array_indexed(&pattern->starts, 0, pattern->lines);
  context->recording = NULL;
  lm_status status = lm_download(&last, count);
  context->recording = recording;
  return status;
}

/* A pattern's transposes have its count too. */
static lm_status settle_pattern(lm_pattern *pattern) {
  int32_t count = (int32_t)pattern->count;
  if (count == LM_COUNT_UNKNOWN) LM_TRY(fetch_count(pattern, &count));
  for (; pattern; pattern = pattern->transpose) {
    pattern->count = count;
    if (lm_pattern_capacity(pattern) > count) LM_TRY(cut(&pattern->indices, count));
    if (pattern->transpose) LM_TRY(cut(&pattern->permutation, count));
  }
  return LM_OK;
}

lm_status lm_sparse_settle(lm_sparse *matrix) {
  LM_TRY(settle_pattern(matrix->pattern));
  return cut(&matrix->values, matrix->pattern->count);
}

lm_status lm_sparse_astype(const lm_sparse *matrix, lm_dtype dtype, lm_sparse *result) {
  LM_TRY(lm_require_convertible(lm_sparse_context(matrix), matrix->values.dtype, dtype));
  LM_TRY(lm_sparse_on(matrix->pattern, matrix->format, dtype, result));
  lm_array source = lm_sparse_values(matrix), target = lm_sparse_values(result);
  return lm_assign(&target, &source);
}

static lm_status transfer_over(const lm_array *source, lm_array *target) {
  lm_device *device = lm_array_device(target);
  lm_array_release(target);
  return lm_transfer(source, device, target);
}

lm_status lm_sparse_transfer(lm_sparse *matrix, lm_device *device, lm_sparse *result) {
  LM_TRY(lm_sparse_settle(matrix));
  lm_dtype dtype = matrix->values.dtype;
  if (device == lm_sparse_device(matrix)) return lm_sparse_astype(matrix, dtype, result);
  lm_shape shape = lm_sparse_shape(matrix);
  LM_TRY(lm_sparse_new(device, dtype, &shape, matrix->format, 0, result));
  result->pattern->count = matrix->pattern->count;
  LM_TRY(transfer_over(&matrix->pattern->starts, &result->pattern->starts));
  LM_TRY(transfer_over(&matrix->pattern->indices, &result->pattern->indices));
  return transfer_over(&matrix->values, &result->values);
}
