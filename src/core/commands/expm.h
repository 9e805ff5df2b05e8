/* The matrix exponential, by scaling and squaring a Taylor polynomial.
 *
 * With X = A / 2^s, the polynomial is summed by Horner's rule in X^3, and then squared s times. s
 * is the least for which the square root of |X^2| and the cube root of |X^3| are below 1. These
 * bound the series' tail as |X| does, and are far smaller for a matrix that is far from normal
 * (Al-Mohy and Higham, 2009). Norms are the largest row sums of |re| + |im|.
 *
 * A member whose matrix or result is not finite has the code LM_INFO_NOT_FINITE, is reported, and
 * gives NaN.
 */
#pragma once

#include "core/batch.h"
#include "core/fault.h"

/* Any strides are valid. x overlaps no other operand, except that it may be exactly a. */
typedef struct lm_expm_operands {
  lm_batch_shape shape;
  int64_t n; /* may be 0 */
  lm_batch a, x;
  lm_batch info; /* i32 numbers, optional: gets each member's code */
  lm_reporter reporter;
} lm_expm_operands;

/* The polynomial has this many blocks of three terms, and one term more: degree 12 or 18. */
#define LM_EXPM_BLOCKS(single) ((single) ? 4 : 6)

/* 1 / k!, to initialise an array. */
#define LM_EXPM_COEFFICIENTS                                                                       \
  1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880,           \
      1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800, 1. / 87178291200,              \
      1. / 1307674368000, 1. / 20922789888000, 1. / 355687428096000, 1. / 6402373705728000

/* The least e >= 0 with norm < 2^e. A norm that is not finite gives 0, so that its member, which
 * has failed, takes no time. */
LM_INLINE int lm_expm_exponent(double norm) {
  uint64_t bits;
  memcpy(&bits, &norm, sizeof bits);
  return norm >= 1 && norm < INFINITY ? (int)(bits >> 52) - 1022 : 0;
}

/* The halvings that come before the powers are formed, so that the cube stays in range. */
LM_INLINE int lm_expm_early_halvings(double norm, bool single) {
  int excess = lm_expm_exponent(norm) - (single ? 40 : 330);
  return excess > 0 ? excess : 0;
}

/* The rest of them, from the norms of those powers. */
LM_INLINE int lm_expm_late_halvings(double of_square, double of_cube) {
  int by_square = (lm_expm_exponent(of_square) + 1) / 2;
  int by_cube = (lm_expm_exponent(of_cube) + 2) / 3;
  return by_square > by_cube ? by_square : by_cube;
}

/* 2^-halvings, for up to 1022 of them. */
LM_INLINE double lm_expm_shrinkage(int halvings) {
  uint64_t bits = (uint64_t)(1023 - halvings) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_expm_command {
  lm_command base;
  lm_dtype dtype;      /* f32, f64, c64 or c128 */
  lm_expm_operands on; /* at least one member */
} lm_expm_command;
#endif
