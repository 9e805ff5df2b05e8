/* Cholesky factors, positive definite solves and triangular solves of batches and lists. */
#pragma once

#include "core/commands/cholesky.h"
#include "ops/dense.h"

/* Which triangle of A is read, and which system is solved. */
typedef struct lm_cholesky_settings {
  lm_cholesky_job job; /* FORWARD stands for any triangular solve */
  lm_trans trans;
  bool upper, unit;
  bool keeps_other; /* FACTOR in place: the other triangle stays */
} lm_cholesky_settings;

lm_status lm_cholesky(lm_context *context, const lm_cholesky_settings *settings,
                      const lm_dense_request *request, const lm_dense_results *results);
