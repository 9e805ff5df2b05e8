/* cuSOLVER's dense routines, loaded on first use, with one handle on the device's stream. */
#pragma once

#include "cuda/cusolver_qr.h"
#include "cuda/cusolver_spectral.h"
#include "cuda/device.h"

#include <cusolverDn.h>

#define LM_CUSOLVER_FUNCTIONS(X)                                                                   \
  LM_CUSOLVER_QR(X)                                                                                \
  LM_CUSOLVER_SPECTRAL(X)                                                                          \
  X(cusolverDnCreate)                                                                              \
  X(cusolverDnDestroy)                                                                             \
  X(cusolverDnSetStream)                                                                           \
  X(cusolverDnCreateParams)                                                                        \
  X(cusolverDnDestroyParams)                                                                       \
  X(cusolverDnSpotrfBatched)                                                                       \
  X(cusolverDnDpotrfBatched)                                                                       \
  X(cusolverDnCpotrfBatched)                                                                       \
  X(cusolverDnZpotrfBatched)                                                                       \
  X(cusolverDnXpotrf_bufferSize)                                                                   \
  X(cusolverDnXpotrf)                                                                              \
  X(cusolverDnXgetrf_bufferSize)                                                                   \
  X(cusolverDnXgetrf)

struct lm_cusolver {
  LM_CUSOLVER_FUNCTIONS(LM_SYMBOL_FIELD)
  cusolverDnHandle_t handle;
  cusolverDnParams_t params;
  void *host_workspace;
  size_t host_bytes;
};

/* For `prepare`: sets cuda->cusolver, unless the device is dry. */
lm_status lm_cusolver_open(lm_cuda *cuda);
void lm_cusolver_close(lm_cuda *cuda);
/* For `prepare`: grows the host workspace to at least this size. */
lm_status lm_cusolver_reserve_host(lm_cuda *cuda, size_t bytes);

lm_status lm_cusolver_check(lm_cuda *cuda, cusolverStatus_t status, const char *function);

/* Calls a function with the handle as its first argument. */
#define LM_CUSOLVER(cuda, function, ...)                                                           \
  lm_cusolver_check(cuda, (cuda)->cusolver->function((cuda)->cusolver->handle, __VA_ARGS__),       \
                    #function)

/* Calls the form for `dtype`. Pass element pointers as `void *`. */
#define LM_CUSOLVER_BY_TYPE(cuda, dtype, name, ...)                                                \
  ((dtype) == LM_F32   ? LM_CUSOLVER(cuda, cusolverDnS##name, __VA_ARGS__)                         \
   : (dtype) == LM_F64 ? LM_CUSOLVER(cuda, cusolverDnD##name, __VA_ARGS__)                         \
   : (dtype) == LM_C64 ? LM_CUSOLVER(cuda, cusolverDnC##name, __VA_ARGS__)                         \
                       : LM_CUSOLVER(cuda, cusolverDnZ##name, __VA_ARGS__))
