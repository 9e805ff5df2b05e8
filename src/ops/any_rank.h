/* Least squares at any rank, as a job for lm_dense. */
#pragma once

#include "ops/dense.h"

/* The shortest X that minimises |A X - B|, where singular values of at most *rcond times the
 * largest count as zero. The job keeps the pointer. */
lm_dense_job lm_any_rank_job(const double *rcond);
