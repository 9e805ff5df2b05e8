/* The four ways to carry out a Cholesky command on a card, and the steps that they share. */
#pragma once

#include "cuda/cholesky_arguments.h"
#include "cuda/kernel.h"

typedef struct lm_cholesky_plan {
  const lm_kernel *steps;
  /* Our own kernels; all are NULL if the vendor's routines do the work. */
  const lm_kernel *kernel, *panels, *wave, *sides;
  lm_launch launch;
  int64_t spans, span_columns;
  bool columns_are_members, a_packed, b_packed, x_packed;
  /* The vendor's. */
  int64_t chunk; /* members in the workspace at once */
  bool batched;  /* or else one call for each member */
  size_t solver_bytes;
} lm_cholesky_plan;

/* Leaves the plan's kernel NULL if the problem is too large for it (cholesky_small.c). */
lm_status lm_cholesky_small_prepare(lm_cholesky_command *command);
lm_status lm_cholesky_small_run(const lm_cholesky_command *command);

/* Leaves the plan's `panels` NULL if the vendor's routines are faster (cholesky_panels.c). */
bool lm_cholesky_prefers_panels(const lm_cholesky_command *command); /* to the kernel above */
lm_status lm_cholesky_panels_prepare(lm_cholesky_command *command);
lm_status lm_cholesky_panels_run(const lm_cholesky_command *command);

/* Few members (cholesky_wave.c). */
bool lm_cholesky_prefers_wave(const lm_cholesky_command *command); /* to all others */
lm_status lm_cholesky_wave_prepare(lm_cholesky_command *command);
lm_status lm_cholesky_wave_run(const lm_cholesky_command *command);

/* Any size (cholesky_vendor.c). */
lm_status lm_cholesky_vendor_prepare(lm_cholesky_command *command);
lm_status lm_cholesky_vendor_run(const lm_cholesky_command *command);

/* kernels/cholesky_step.cu (cholesky.c). */
lm_status lm_cholesky_steps_prepare(lm_cholesky_command *command);
lm_status lm_cholesky_step_run(const lm_cholesky_command *command, lm_cholesky_step step,
                               lm_cholesky_step_arguments *arguments);

LM_INLINE lm_cholesky_plan *lm_cholesky_plan_of(const lm_cholesky_command *command) {
  return LM_PLAN(lm_cholesky_plan, &command->base);
}
/* Whether all members are solved with one given triangle. */
LM_INLINE bool lm_cholesky_shares_factor(const lm_cholesky_command *command) {
  return !lm_cholesky_factors(command->job) && lm_batch_shared(&command->on.a, &command->on.shape);
}
