/* QR factors and least squares, as jobs for lm_dense. */
#pragma once

#include "ops/dense.h"

/* Q and R, reduced. */
extern const lm_dense_job lm_qr_factors_job;

/* The X that minimises |A X - B|, and the shortest such if A is wide. With NULL, a rank-deficient
 * member fails. Otherwise singular values of at most *rcond times the largest count as zero. The
 * job keeps the pointer. */
lm_dense_job lm_least_squares_job(const double *rcond);
