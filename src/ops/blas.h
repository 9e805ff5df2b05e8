/* lm.blas but for gemm, gemv and the reductions. Nothing here waits. The arrays of a call share a
 * device and one of BLAS's types. An input may overlap what is written. */
#pragma once

#include "core/commands/blas.h"
#include "ops/coefficient.h"

/* --- Level 1 (blas_vectors.c) --- */

/* These three take any one shape. As in BLAS, axpy leaves y alone if alpha is 0. */
lm_status lm_axpy(const lm_scalar *alpha, const lm_array *x, const lm_array *y);
lm_status lm_scal(const lm_scalar *alpha, const lm_array *x);
lm_status lm_blas_copy(const lm_array *x, const lm_array *y);

/* These two write both vectors, which therefore may have no element in common. */
lm_status lm_swap(const lm_array *x, const lm_array *y);
/* x, y = c x + s y, c y - conj(s) x, with a real c. */
lm_status lm_rot(const lm_array *x, const lm_array *y, const lm_scalar *c, const lm_scalar *s);

/* --- Levels 2 and 3 (blas.c) --- */

/* A call as a script makes it, on views of any layout. What the routine does not take is zero. */
typedef struct lm_blas_call {
  lm_blas_routine routine;
  lm_blas_flags flags;
  lm_scalar alpha, beta;
  const lm_array *a, *b, *x, *y; /* `a` is also AP, and `b` syrk's C */
} lm_blas_call;

lm_status lm_blas(const lm_blas_call *call);

/* --- Checks (blas_check.c) --- */

lm_status lm_blas_check(const lm_blas_call *call);
/* Refuses an array that lacks a BLAS type or does not have `ndim` axes; -1 allows any number. */
lm_status lm_require_blas(const lm_array *array, const char *name, int ndim);
/* Refuses a y that differs from x in device, type or shape. */
lm_status lm_require_blas_pair(const lm_array *x, const lm_array *y, int ndim);
/* The n of packed triangles, which lie along the last axis of AP. */
lm_status lm_packed_order(const lm_array *packed, int64_t *n);
