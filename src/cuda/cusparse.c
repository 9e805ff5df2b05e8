#include "cuda/cusparse.h"

#include <stdlib.h>

lm_status lm_cusparse_check(lm_cuda *cuda, cusparseStatus_t status, const char *function) {
  if (status == CUSPARSE_STATUS_SUCCESS) return LM_OK;
  bool short_of_room =
      status == CUSPARSE_STATUS_ALLOC_FAILED || status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES;
  return lm_fail(cuda->base.context, short_of_room ? LM_ERROR_MEMORY : LM_ERROR_DEVICE,
                 "%s failed with %s", function, cuda->cusparse->cusparseGetErrorName(status));
}

static lm_status start(lm_cuda *cuda) {
#define SYMBOL(function) LM_SYMBOL(lm_cusparse, function)
  static const lm_symbol symbols[] = {LM_CUSPARSE_FUNCTIONS(SYMBOL)};
  LM_TRY(lm_load_library(cuda->base.context, LM_CUSPARSE_FILE, symbols, LM_COUNT(symbols),
                         cuda->cusparse));
  LM_TRY(LM_DESCRIBE(cuda, cusparseCreate, &cuda->cusparse->handle));
  return LM_CUSPARSE(cuda, cusparseSetStream, cuda->base.stream);
}

lm_status lm_cusparse_open(lm_cuda *cuda) {
  if (cuda->cusparse || lm_cuda_is_dry(cuda)) return LM_OK;
  cuda->cusparse = calloc(1, sizeof *cuda->cusparse);
  if (!cuda->cusparse) return lm_no_host_memory(cuda->base.context);
  lm_status status = start(cuda);
  if (status != LM_OK) lm_cusparse_close(cuda);
  return status;
}

void lm_cusparse_close(lm_cuda *cuda) {
  lm_cusparse *cusparse = cuda->cusparse;
  if (!cusparse) return;
  if (cusparse->handle) cusparse->cusparseDestroy(cusparse->handle);
  free(cusparse);
  cuda->cusparse = NULL;
}

lm_coefficients lm_cusparse_plain(lm_dtype dtype) {
  lm_coefficients plain = {0};
  lm_value_store(lm_number(1), dtype, &plain.alpha.number);
  return plain;
}

lm_status lm_cusparse_describe(lm_cuda *cuda, const lm_rows *matrix, lm_dtype dtype,
                               cusparseSpMatDescr_t *descriptor) {
  bool empty = matrix->count == 0;
  return LM_DESCRIBE(cuda, cusparseCreateCsr, descriptor, matrix->rows, matrix->columns,
                     matrix->count, matrix->starts, empty ? NULL : matrix->indices,
                     empty ? NULL : matrix->values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                     CUSPARSE_INDEX_BASE_ZERO, lm_cuda_type(dtype));
}

lm_status lm_cusparse_buffer(lm_cuda *cuda, size_t bytes, lm_array *buffer) {
  return lm_array_new(&cuda->base, LM_U8, &LM_SHAPE(lm_max((int64_t)bytes, 1)), buffer);
}
