/* The cuBLAS calls that factorisations make on column-major matrices of f32, f64, c64 or c128. */
#pragma once

#include "cuda/cublas.h"

/* c = op_a(a) op_b(b) + kept c, which is m by n, for `count` members that follow each other with no
 * gaps. */
typedef struct lm_cublas_product {
  lm_dtype dtype;
  int64_t count, m, n, k;
  cublasOperation_t op_a, op_b;
  double kept;
} lm_cublas_product;

lm_status lm_cublas_multiply(lm_cuda *cuda, const lm_cublas_product *product, const void *a,
                             const void *b, void *c);

/* x = operation(a) \ x, for one triangle of a. x is n by `columns`. */
typedef struct lm_cublas_system {
  lm_dtype dtype;
  cublasFillMode_t triangle;
  cublasOperation_t operation;
  cublasDiagType_t diagonal;
  int64_t n, columns, a_leading, x_leading;
} lm_cublas_system;

lm_status lm_cublas_substitute(lm_cuda *cuda, const lm_cublas_system *system, const void *a,
                               void *x);

/* The same for `count` members, whose addresses are on the device. */
lm_status lm_cublas_substitute_lists(lm_cuda *cuda, const lm_cublas_system *system, void *const a[],
                                     void *const x[], int64_t count);
