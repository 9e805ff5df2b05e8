#include "cuda/cublas.h"

#include "cuda/cublas_lt.h"

#include <stdlib.h>

lm_status lm_cublas_check(lm_cuda *cuda, cublasStatus_t status, const char *function) {
  if (status == CUBLAS_STATUS_SUCCESS) return LM_OK;
  return lm_fail(cuda->base.context,
                 status == CUBLAS_STATUS_ALLOC_FAILED ? LM_ERROR_MEMORY : LM_ERROR_DEVICE,
                 "%s failed with %s", function, cuda->cublas->cublasGetStatusName(status));
}

static lm_status start(lm_cuda *cuda) {
#define SYMBOL(function) LM_SYMBOL(lm_cublas, function)
  static const lm_symbol symbols[] = {LM_CUBLAS_FUNCTIONS(SYMBOL)};
  lm_cublas *cublas = cuda->cublas;
  LM_TRY(lm_load_library(cuda->base.context, LM_CUBLAS_FILE, symbols, LM_COUNT(symbols), cublas));
  LM_TRY(lm_cublas_check(cuda, cublas->cublasCreate(&cublas->handle), "cublasCreate"));
  LM_TRY(lm_cuda_backend.allocate(&cuda->base, LM_CUBLAS_WORKSPACE_BYTES, &cublas->workspace));
  /* Setting the stream drops the workspace, so it comes first. */
  LM_TRY(LM_CUBLAS(cuda, cublasSetStream, cuda->base.stream));
  LM_TRY(LM_CUBLAS(cuda, cublasSetWorkspace, cublas->workspace, LM_CUBLAS_WORKSPACE_BYTES));
  return LM_CUBLAS(cuda, cublasSetMathMode, LM_CUBLAS_MATH);
}

lm_status lm_cublas_open(lm_cuda *cuda) {
  if (cuda->cublas || lm_cuda_is_dry(cuda)) return LM_OK;
  cuda->cublas = calloc(1, sizeof *cuda->cublas);
  if (!cuda->cublas) return lm_no_host_memory(cuda->base.context);
  lm_status status = start(cuda);
  if (status != LM_OK) lm_cublas_close(cuda);
  return status;
}

void lm_cublas_close(lm_cuda *cuda) {
  lm_cublas *cublas = cuda->cublas;
  if (!cublas) return;
  lm_lt_close(cuda);
  if (cublas->handle) cublas->cublasDestroy(cublas->handle);
  if (cublas->workspace) lm_cuda_backend.deallocate(&cuda->base, cublas->workspace);
  free(cublas);
  cuda->cublas = NULL;
}
