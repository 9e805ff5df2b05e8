/* One column-major call of BLAS. No operand overlaps the one that is written. */
#pragma once

#include "core/commands/coefficient.h"
#include "core/trans.h"

/* The forms that conjugate come with complex types only. */
typedef enum lm_blas_routine {
  LM_BLAS_GER,  /* A += alpha x y^T, m by n */
  LM_BLAS_GERC, /* A += alpha x y^H */
  LM_BLAS_SYMV, /* y = alpha A x + beta y */
  LM_BLAS_TRSV, /* x = op(A) \ x */
  LM_BLAS_SYRK, /* B = alpha op(A) op(A)^T + beta B, where op(A) is n by k */
  LM_BLAS_TRSM, /* B = alpha op(A) \ B or alpha B / op(A), m by n */
  LM_BLAS_AXPY, /* y += alpha x, for the CPU alone */
  /* From here on A is a packed triangle. */
  LM_BLAS_SPMV, /* y = alpha A x + beta y */
  LM_BLAS_HPMV,
  LM_BLAS_SPR, /* A += alpha x x^T */
  LM_BLAS_HPR, /* A += alpha x x^H, with a real alpha */
  LM_BLAS_TPSV,
} lm_blas_routine;

typedef struct lm_blas_flags {
  lm_trans trans;
  bool lower, unit, right;
} lm_blas_flags;

/* `step` is a matrix's leading dimension or a vector's increment, which is never 0. As in BLAS,
 * `data` is the lowest address, so a vector with a negative increment ends there. */
typedef struct lm_blas_operand {
  void *data;
  int64_t step;
} lm_blas_operand;

typedef struct lm_blas_operands {
  lm_coefficients coefficients; /* with no beta, alpha twice */
  lm_blas_operand a, b, x, y;
  int64_t m, n, k;
  lm_blas_flags flags;
} lm_blas_operands;

#ifndef __CUDACC_RTC__
#include "core/command.h"

/* A host's BLAS counts the real parts of an operand in an int. No step of a command on the CPU is
 * larger than this, nor the reach of a strided vector. */
#define LM_BLAS_HOST_LIMIT (INT32_MAX / 2)

typedef struct lm_blas_command {
  lm_command base;
  lm_blas_routine routine;
  lm_dtype dtype;
  lm_blas_operands on;
} lm_blas_command;
#endif
