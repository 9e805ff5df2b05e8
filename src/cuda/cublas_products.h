/* The cuBLAS routines behind lm.matmul, lm.matvec, gemm and gemv. */
#pragma once

#define LM_CUBLAS_PRODUCTS(X)                                                                      \
  X(cublasGemmEx_64)                                                                               \
  X(cublasGemmBatchedEx_64)                                                                        \
  X(cublasGemmStridedBatchedEx_64)                                                                 \
  LM_CUBLAS_TYPED(X, gemv_64)                                                                      \
  LM_CUBLAS_TYPED(X, gemvStridedBatched_64)
