/* Eigenvalues of Hermitian matrices, singular values and pseudo-inverses, as jobs for lm_dense. */
#pragma once

#include "ops/dense.h"

/* w and V; w; U, s and Vh; s. */
extern const lm_dense_job lm_eigh_job, lm_eigvalsh_job, lm_svd_job, lm_svdvals_job;

/* The pseudo-inverse without the singular values that are at most *rcond times the largest. With
 * NULL, that factor is 1e-15, or max(m, n) eps in single precision. The job keeps the pointer. */
lm_dense_job lm_pinv_job(const double *rcond);
