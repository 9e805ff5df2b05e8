/* QR factors and least squares, as jobs for lm_dense. */
#pragma once

#include "ops/dense.h"

/* Q and R, reduced. */
extern const lm_dense_job lm_qr_factors_job;

/* The X that minimises |A X - B|, and the shortest such if A is wide. A rank-deficient member
 * fails. */
extern const lm_dense_job lm_least_squares_job;

/* The same for one part, where a member fails if an element of R's diagonal is at most `tolerance`
 * times the largest. */
lm_status lm_qr_submit_solve(lm_dense_part part, double tolerance);
