/* The cuSOLVER routines behind eigh and svd. */
#pragma once

#include <cusolverDn.h>

/* cuSOLVER has batched eigenvalues of any size since CUDA 12.6.2. */
#define LM_HAS_SYEV_BATCHED (CUSOLVER_VERSION >= 11701)

#if LM_HAS_SYEV_BATCHED
#define LM_CUSOLVER_SYEV_BATCHED(X) X(cusolverDnXsyevBatched_bufferSize) X(cusolverDnXsyevBatched)
#else
#define LM_CUSOLVER_SYEV_BATCHED(X)
#endif

#define LM_CUSOLVER_SPECTRAL(X)                                                                    \
  X(cusolverDnXsyevd_bufferSize)                                                                   \
  X(cusolverDnXsyevd)                                                                              \
  X(cusolverDnXgesvd_bufferSize)                                                                   \
  X(cusolverDnXgesvd)                                                                              \
  LM_CUSOLVER_SYEV_BATCHED(X)
