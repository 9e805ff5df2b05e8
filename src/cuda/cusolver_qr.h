/* The cuSOLVER routines behind lm.qr and lm.lstsq. */
#pragma once

#define LM_CUSOLVER_SIZED(X, function) X(function) X(function##_bufferSize)
#define LM_CUSOLVER_REAL_AND_COMPLEX(X, real_name, complex_name)                                   \
  LM_CUSOLVER_SIZED(X, cusolverDnS##real_name)                                                     \
  LM_CUSOLVER_SIZED(X, cusolverDnD##real_name)                                                     \
  LM_CUSOLVER_SIZED(X, cusolverDnC##complex_name) LM_CUSOLVER_SIZED(X, cusolverDnZ##complex_name)

#define LM_CUSOLVER_QR(X)                                                                          \
  LM_CUSOLVER_REAL_AND_COMPLEX(X, geqrf, geqrf)                                                    \
  LM_CUSOLVER_REAL_AND_COMPLEX(X, orgqr, ungqr)                                                    \
  LM_CUSOLVER_REAL_AND_COMPLEX(X, ormqr, unmqr)
