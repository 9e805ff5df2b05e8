/* cuBLAS, loaded on first use, with one handle on the device's stream. */
#pragma once

#include "cuda/device.h"

#include <cublasLt.h>
#include <cublas_v2.h>

/* The four typed forms of a routine. */
#define LM_CUBLAS_TYPED(X, name) X(cublasS##name) X(cublasD##name) X(cublasC##name) X(cublasZ##name)

#include "cuda/cublas_products.h"
#include "cuda/cublas_routines.h"

#define LM_CUBLAS_FUNCTIONS(X)                                                                     \
  X(cublasCreate)                                                                                  \
  X(cublasDestroy)                                                                                 \
  X(cublasSetStream)                                                                               \
  X(cublasSetWorkspace)                                                                            \
  X(cublasSetMathMode)                                                                             \
  X(cublasSetPointerMode)                                                                          \
  X(cublasGetStatusName)                                                                           \
  LM_CUBLAS_TYPED(X, getrfBatched)                                                                 \
  LM_CUBLAS_TYPED(X, trsv_64)                                                                      \
  LM_CUBLAS_TYPED(X, trsm_64)                                                                      \
  LM_CUBLAS_TYPED(X, trsmBatched_64)                                                               \
  LM_CUBLAS_PRODUCTS(X)                                                                            \
  LM_CUBLAS_ROUTINES(X)

/* NVIDIA's advice for Hopper. With a workspace of ours, cuBLAS allocates nothing as it runs. */
#define LM_CUBLAS_WORKSPACE_BYTES ((size_t)32 << 20)

typedef struct lm_lt_choices lm_lt_choices;

/* Between commands the handle is in host pointer mode and in LM_CUBLAS_MATH. */
struct lm_cublas {
  LM_CUBLAS_FUNCTIONS(LM_SYMBOL_FIELD)
  cublasHandle_t handle;
  void *workspace;
  lm_lt_choices *choices; /* see cublas_lt.h; NULL until first used */
};

#define LM_CUBLAS_MATH (CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)

/* For `prepare`: sets cuda->cublas, unless the device is dry. */
lm_status lm_cublas_open(lm_cuda *cuda);
void lm_cublas_close(lm_cuda *cuda);

lm_status lm_cublas_check(lm_cuda *cuda, cublasStatus_t status, const char *function);

/* Calls a function with the handle as its first argument. */
#define LM_CUBLAS(cuda, function, ...)                                                             \
  lm_cublas_check(cuda, (cuda)->cublas->function((cuda)->cublas->handle, __VA_ARGS__), #function)

/* Calls the form for `dtype`. Pass element pointers as `void *`. */
#define LM_CUBLAS_BY_TYPE(cuda, dtype, name, ...)                                                  \
  ((dtype) == LM_F32   ? LM_CUBLAS(cuda, cublasS##name, __VA_ARGS__)                               \
   : (dtype) == LM_F64 ? LM_CUBLAS(cuda, cublasD##name, __VA_ARGS__)                               \
   : (dtype) == LM_C64 ? LM_CUBLAS(cuda, cublasC##name, __VA_ARGS__)                               \
                       : LM_CUBLAS(cuda, cublasZ##name, __VA_ARGS__))
