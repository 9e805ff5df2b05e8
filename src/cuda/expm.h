/* The two ways to carry out an exponential on a card. */
#pragma once

#include "core/commands/expm.h"
#include "cuda/kernel.h"

typedef struct lm_expm_plan {
  const lm_kernel *kernel; /* kernels/expm.cu; NULL if the members go through scratch memory */
  lm_launch launch;
  const lm_kernel *scratch, *step;
  int64_t chunk_members;
} lm_expm_plan;

LM_INLINE lm_expm_plan *lm_expm_plan_of(const lm_expm_command *command) {
  return LM_PLAN(lm_expm_plan, &command->base);
}

/* Any size (expm_large.c). */
lm_status lm_expm_large_prepare(lm_expm_command *command);
lm_status lm_expm_large_run(const lm_expm_command *command);
