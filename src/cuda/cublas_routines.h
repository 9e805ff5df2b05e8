/* The cuBLAS routines behind lm.blas, but for its products. */
#pragma once

#define LM_CUBLAS_REAL(X, name) X(cublasS##name) X(cublasD##name)
#define LM_CUBLAS_COMPLEX(X, name) X(cublasC##name) X(cublasZ##name)

#define LM_CUBLAS_ROUTINES(X)                                                                      \
  LM_CUBLAS_REAL(X, ger_64)                                                                        \
  LM_CUBLAS_COMPLEX(X, geru_64)                                                                    \
  LM_CUBLAS_COMPLEX(X, gerc_64)                                                                    \
  LM_CUBLAS_TYPED(X, symv_64)                                                                      \
  LM_CUBLAS_TYPED(X, syrk_64)                                                                      \
  LM_CUBLAS_REAL(X, spmv_64)                                                                       \
  LM_CUBLAS_COMPLEX(X, hpmv_64)                                                                    \
  LM_CUBLAS_REAL(X, spr_64)                                                                        \
  LM_CUBLAS_COMPLEX(X, hpr_64)                                                                     \
  LM_CUBLAS_TYPED(X, tpsv_64)
