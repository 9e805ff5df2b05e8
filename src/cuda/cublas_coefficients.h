/* Calls cuBLAS with any mix of numbers and device scalars. Its pointer mode covers alpha and beta
 * together, so a number beside a device scalar is first stored on the device by a kernel. */
#pragma once

#include "core/commands/coefficient.h"
#include "cuda/cublas.h"
#include "cuda/kernel.h"

/* Part of a command's plan. */
typedef struct lm_cublas_staging {
  const lm_kernel *store; /* NULL unless the coefficients are mixed */
  int64_t offset;         /* of the number in the workspace */
} lm_cublas_staging;

/* For `prepare`, after the command has set its own `workspace_bytes`, to which this may add. Opens
 * cuBLAS. A routine that has no beta carries its alpha twice. */
lm_status lm_cublas_prepare_scaled(lm_command *command, const lm_coefficients *coefficients,
                                   lm_cublas_staging *staging);

/* The parts that cuSPARSE shares: the same with no library, and for `run` the launch that gives the
 * number among mixed coefficients an address. */
lm_status lm_prepare_staging(lm_command *command, const lm_coefficients *coefficients,
                             lm_cublas_staging *staging);
lm_status lm_stage_number(const lm_command *command, const lm_cublas_staging *staging,
                          lm_coefficient *coefficient);

/* Makes any number of cuBLAS calls, with these pointers for alpha and beta. */
typedef lm_status lm_cublas_scaled(const lm_command *command, const void *alpha, const void *beta);

/* For `run`. The handle is in host pointer mode afterwards, whatever happened. */
lm_status lm_cublas_run_scaled(const lm_command *command, const lm_coefficients *coefficients,
                               const lm_cublas_staging *staging, lm_cublas_scaled *routine);
