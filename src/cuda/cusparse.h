/* cuSPARSE, loaded on first use, with one handle on the device's stream. */
#pragma once

#include "core/commands/sparse_product.h"
#include "cuda/device.h"

#include <cusparse.h>

#define LM_CUSPARSE_FUNCTIONS(X)                                                                   \
  X(cusparseCreate)                                                                                \
  X(cusparseDestroy)                                                                               \
  X(cusparseSetStream)                                                                             \
  X(cusparseSetPointerMode)                                                                        \
  X(cusparseGetErrorName)                                                                          \
  X(cusparseCreateCsr)                                                                             \
  X(cusparseDestroySpMat)                                                                          \
  X(cusparseCsrSetPointers)                                                                        \
  X(cusparseSpMatSetValues)                                                                        \
  X(cusparseSpMatSetAttribute)                                                                     \
  X(cusparseSpMatGetSize)                                                                          \
  X(cusparseCreateDnVec)                                                                           \
  X(cusparseDestroyDnVec)                                                                          \
  X(cusparseDnVecSetValues)                                                                        \
  X(cusparseCreateDnMat)                                                                           \
  X(cusparseDestroyDnMat)                                                                          \
  X(cusparseDnMatSetValues)                                                                        \
  X(cusparseSpMV_bufferSize)                                                                       \
  X(cusparseSpMV_preprocess)                                                                       \
  X(cusparseSpMV)                                                                                  \
  X(cusparseSpMM_bufferSize)                                                                       \
  X(cusparseSpMM)                                                                                  \
  X(cusparseSpSV_createDescr)                                                                      \
  X(cusparseSpSV_destroyDescr)                                                                     \
  X(cusparseSpSV_bufferSize)                                                                       \
  X(cusparseSpSV_analysis)                                                                         \
  X(cusparseSpSV_updateMatrix)                                                                     \
  X(cusparseSpSV_solve)                                                                            \
  X(cusparseSpSM_createDescr)                                                                      \
  X(cusparseSpSM_destroyDescr)                                                                     \
  X(cusparseSpSM_bufferSize)                                                                       \
  X(cusparseSpSM_analysis)                                                                         \
  X(cusparseSpSM_updateMatrix)                                                                     \
  X(cusparseSpSM_solve)                                                                            \
  X(cusparseSpGEMM_createDescr)                                                                    \
  X(cusparseSpGEMM_destroyDescr)                                                                   \
  X(cusparseSpGEMM_workEstimation)                                                                 \
  X(cusparseSpGEMM_estimateMemory)                                                                 \
  X(cusparseSpGEMM_compute)                                                                        \
  X(cusparseSpGEMM_copy)

/* Between commands the handle is in host pointer mode. */
struct lm_cusparse {
  LM_CUSPARSE_FUNCTIONS(LM_SYMBOL_FIELD)
  cusparseHandle_t handle;
};

/* For `prepare`: sets cuda->cusparse, unless the device is dry. */
lm_status lm_cusparse_open(lm_cuda *cuda);
void lm_cusparse_close(lm_cuda *cuda);

/* A lack of resources is LM_ERROR_MEMORY. */
lm_status lm_cusparse_check(lm_cuda *cuda, cusparseStatus_t status, const char *function);

/* Calls a function of descriptors, and one with the handle as its first argument. */
#define LM_DESCRIBE(cuda, function, ...)                                                           \
  lm_cusparse_check(cuda, (cuda)->cusparse->function(__VA_ARGS__), #function)
#define LM_CUSPARSE(cuda, function, ...)                                                           \
  LM_DESCRIBE(cuda, function, (cuda)->cusparse->handle, __VA_ARGS__)

/* The numbers 1 and 0 in this type, for routines whose alpha and beta are of no use to lumat. */
lm_coefficients lm_cusparse_plain(lm_dtype dtype);
lm_status lm_cusparse_describe(lm_cuda *cuda, const lm_rows *matrix, lm_dtype dtype,
                               cusparseSpMatDescr_t *descriptor);
/* Memory from the pool for cuSPARSE's own use. It is never empty, so never a null pointer. */
lm_status lm_cusparse_buffer(lm_cuda *cuda, size_t bytes, lm_array *buffer);
