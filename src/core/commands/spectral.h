/* Eigenvalues of Hermitian matrices, singular values and pseudo-inverses. The kinds EIGH and SVD
 * share this struct.
 *
 * A member's code is LM_INFO_NOT_FINITE if an element that is read is NaN or infinite, positive if
 * the iteration did not converge, and else 0. A member whose code is not 0 has failed: it is
 * reported, and its results are NaN in every component.
 */
#pragma once

#include "core/batch.h"
#include "core/fault.h"

typedef enum lm_spectral_job {
  /* a = u diag(values) u^H, ascending. Reads the lower triangle, and its diagonal as real. */
  LM_SPECTRAL_EIGH,
  /* a = u diag(values) vh, descending. */
  LM_SPECTRAL_SVD,
  /* u = the transpose of a's pseudo-inverse, which leaves out the singular values that are at most
   * rcond times the largest. */
  LM_SPECTRAL_PINV,
} lm_spectral_job;

/* Members of up to this many columns never need cuSOLVER. Only those can be recorded. */
enum { LM_SPECTRAL_OWN_COLUMNS = 32 };

/* Members are tall or square: `ops` transposes wide ones. Any strides are valid, and no result
 * overlaps another operand. */
typedef struct lm_spectral_operands {
  lm_batch_shape shape;
  int64_t rows, columns; /* rows >= columns, which may be 0 */
  lm_batch a, u;         /* rows by columns. With no u, only the values are wanted */
  lm_batch values;       /* real vectors; left out for PINV */
  lm_batch vh;           /* columns by columns; given for an SVD with u */
  lm_batch info;         /* i32 numbers, optional: gets each member's code */
  lm_reporter reporter;
  double rcond;
} lm_spectral_operands;

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_spectral_command {
  lm_command base;
  lm_spectral_job job;
  lm_dtype dtype;          /* f32, f64, c64 or c128 */
  lm_spectral_operands on; /* at least one member */
} lm_spectral_command;
#endif
