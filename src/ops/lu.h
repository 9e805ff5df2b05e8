/* Solves, factors, inverses and determinants of batches and lists. */
#pragma once

#include "core/commands/lu.h"
#include "ops/dense.h"

typedef struct lm_lu_settings {
  lm_lu_job job;
  lm_trans trans;
  bool pivoting;     /* for APPLY, whether the request has pivots */
  bool keeps_failed; /* FACTOR: as in LAPACK */
} lm_lu_settings;

/* The results are x and then, for FACTOR with pivoting, the pivots, which are a list if
 * lm_shapes_differ, or for SLOGDET the logarithms. Determinants are always one array. */
lm_status lm_lu(lm_context *context, const lm_lu_settings *settings,
                const lm_dense_request *request, const lm_dense_results *results);
