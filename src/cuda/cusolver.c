#include "cuda/cusolver.h"

#include <stdlib.h>

/* cuSOLVER has no function that names a status. */
static const char *status_name(cusolverStatus_t status) {
#define NAMED(name)                                                                                \
  case CUSOLVER_STATUS_##name: return "CUSOLVER_STATUS_" #name
  switch (status) {
    NAMED(NOT_INITIALIZED);
    NAMED(ALLOC_FAILED);
    NAMED(INVALID_VALUE);
    NAMED(ARCH_MISMATCH);
    NAMED(MAPPING_ERROR);
    NAMED(EXECUTION_FAILED);
    NAMED(INTERNAL_ERROR);
    NAMED(MATRIX_TYPE_NOT_SUPPORTED);
    NAMED(NOT_SUPPORTED);
    NAMED(ZERO_PIVOT);
    NAMED(INVALID_LICENSE);
    NAMED(INVALID_WORKSPACE);
  default: return "an unknown status";
  }
}

lm_status lm_cusolver_check(lm_cuda *cuda, cusolverStatus_t status, const char *function) {
  if (status == CUSOLVER_STATUS_SUCCESS) return LM_OK;
  return lm_fail(cuda->base.context,
                 status == CUSOLVER_STATUS_ALLOC_FAILED ? LM_ERROR_MEMORY : LM_ERROR_DEVICE,
                 "%s failed with %s (%d)", function, status_name(status), (int)status);
}

static lm_status start(lm_cuda *cuda) {
#define SYMBOL(function) LM_SYMBOL(lm_cusolver, function)
  static const lm_symbol symbols[] = {LM_CUSOLVER_FUNCTIONS(SYMBOL)};
  lm_cusolver *solver = cuda->cusolver;
  LM_TRY(lm_load_library(cuda->base.context, LM_CUSOLVER_FILE, symbols, LM_COUNT(symbols), solver));
  LM_TRY(lm_cusolver_check(cuda, solver->cusolverDnCreate(&solver->handle), "cusolverDnCreate"));
  LM_TRY(lm_cusolver_check(cuda, solver->cusolverDnCreateParams(&solver->params),
                           "cusolverDnCreateParams"));
  return LM_CUSOLVER(cuda, cusolverDnSetStream, cuda->base.stream);
}

lm_status lm_cusolver_open(lm_cuda *cuda) {
  if (cuda->cusolver || lm_cuda_is_dry(cuda)) return LM_OK;
  cuda->cusolver = calloc(1, sizeof *cuda->cusolver);
  if (!cuda->cusolver) return lm_no_host_memory(cuda->base.context);
  lm_status status = start(cuda);
  if (status != LM_OK) lm_cusolver_close(cuda);
  return status;
}

lm_status lm_cusolver_reserve_host(lm_cuda *cuda, size_t bytes) {
  lm_cusolver *solver = cuda->cusolver;
  if (bytes > 0)
    LM_TRY(lm_require_not_recording(cuda->base.context,
                                    "cuSOLVER needs the host for this, so it cannot run"));
  if (bytes <= solver->host_bytes) return LM_OK;
  /* Queued work may still use the old one. */
  if (solver->host_workspace) LM_TRY(lm_wait(&cuda->base));
  void *grown = realloc(solver->host_workspace, bytes);
  if (!grown) return lm_no_host_memory(cuda->base.context);
  solver->host_workspace = grown;
  solver->host_bytes = bytes;
  return LM_OK;
}

void lm_cusolver_close(lm_cuda *cuda) {
  lm_cusolver *solver = cuda->cusolver;
  if (!solver) return;
  if (solver->params) solver->cusolverDnDestroyParams(solver->params);
  if (solver->handle) solver->cusolverDnDestroy(solver->handle);
  free(solver->host_workspace);
  free(solver);
  cuda->cusolver = NULL;
}
