/* Householder QR, and the least-squares solutions that follow from it.
 *
 * R's diagonal is real, with LAPACK's signs. Each column of a is first scaled towards 1 by a power
 * of two, which changes no rounding and keeps the sums of squares in range.
 *
 * A member's code is, in this order: LM_INFO_NOT_FINITE if a or R is not finite; for a solution, k
 * if element k of R's diagonal, from 1, is the first that is at most `tolerance` times the
 * largest; LM_INFO_NOT_FINITE if b or x is not finite; else 0. A member whose code is not 0 is
 * reported, and its results are NaN.
 */
#pragma once

#include "core/batch.h"
#include "core/fault.h"

typedef enum lm_qr_job {
  /* a = q r, where q is m by min(m, n) and r is min(m, n) by n. q may be left out. */
  LM_QR_FACTOR,
  /* x, n by columns, minimises |a x - b|. m >= n. */
  LM_QR_LEAST_SQUARES,
  /* x, m by columns, is the shortest solution of transpose(a) x = b. m > n. What is factored is the
   * conjugate of a. */
  LM_QR_LEAST_NORM,
} lm_qr_job;

/* Any strides are valid, and no result overlaps another operand. */
typedef struct lm_qr_operands {
  lm_batch_shape shape;
  int64_t m, n, columns; /* a is m by n; b and x have `columns`. All may be 0 */
  lm_batch a, q, r, b, x;
  lm_batch info; /* i32 numbers, optional: gets each member's code */
  lm_reporter reporter;
  double tolerance;
} lm_qr_operands;

LM_INLINE int64_t lm_qr_b_rows(const lm_qr_operands *on, lm_qr_job job) {
  return job == LM_QR_LEAST_NORM ? on->n : on->m;
}
LM_INLINE int64_t lm_qr_x_rows(const lm_qr_operands *on, lm_qr_job job) {
  return job == LM_QR_LEAST_NORM ? on->m : on->n;
}

/* In a scaled column, a part with a smaller sum of squares is far below rounding, and its squares
 * may have lost digits. It is dropped, since its reflector would not be orthogonal. */
#define LM_QR_NEGLIGIBLE_SQUARES(single) ((single) ? 0x1p-100 : 0x1p-900)

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_qr_command {
  lm_command base;
  lm_qr_job job;
  lm_dtype dtype;    /* f32, f64, c64 or c128 */
  lm_qr_operands on; /* at least one member */
} lm_qr_command;
#endif
