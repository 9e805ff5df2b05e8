/* The cuBLAS routines behind lm.matmul, lm.matvec, gemm and gemv. cuBLASLt's come with cuBLAS,
 * which links it. */
#pragma once

#define LM_CUBLAS_PRODUCTS(X)                                                                      \
  X(cublasGemmEx_64)                                                                               \
  X(cublasGemmBatchedEx_64)                                                                        \
  X(cublasGemmStridedBatchedEx_64)                                                                 \
  X(cublasLtMatmulDescCreate)                                                                      \
  X(cublasLtMatmulDescSetAttribute)                                                                \
  X(cublasLtMatmulDescDestroy)                                                                     \
  X(cublasLtMatrixLayoutCreate)                                                                    \
  X(cublasLtMatrixLayoutDestroy)                                                                   \
  X(cublasLtMatmulPreferenceCreate)                                                                \
  X(cublasLtMatmulPreferenceSetAttribute)                                                          \
  X(cublasLtMatmulPreferenceDestroy)                                                               \
  X(cublasLtMatmulAlgoGetHeuristic)                                                                \
  X(cublasLtMatmul)                                                                                \
  LM_CUBLAS_TYPED(X, gemv_64)                                                                      \
  LM_CUBLAS_TYPED(X, gemvStridedBatched_64)
