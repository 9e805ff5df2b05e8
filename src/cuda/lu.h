/* The ways to carry out an LU command on a card, and the steps that they share. */
#pragma once

#include "cuda/kernel.h"
#include "cuda/lu_arguments.h"

typedef struct lm_lu_plan {
  const lm_kernel *steps[LM_LU_STEPS];
  /* Our own kernel; NULL if the vendor's routines do the work. */
  const lm_kernel *kernel;
  lm_launch launch;
  int64_t spans, span_columns;
  bool columns_are_members, a_packed, b_packed, x_packed, pivots_packed;
  /* The vendor's. */
  bool batched; /* cuBLAS's batched routines, or else cuSOLVER and cuBLAS for each member */
  size_t solver_bytes;
  const lm_kernel *panels; /* factors a batch instead, in row-major copies, with `launch` */
} lm_lu_plan;

/* Leaves the plan's kernel NULL if the problem is too large for it (lu_small.c). */
lm_status lm_lu_small_prepare(lm_lu_command *command);
lm_status lm_lu_small_run(const lm_lu_command *command);

/* The same for packed members of 1 by 1 (lu_scalar.c) and 2 by 2 (lu_pair.c), and for larger ones
 * with one right-hand side (lu_single.c). No command suits two. lm_lu_small_run launches their
 * kernels too. */
lm_status lm_lu_scalar_prepare(lm_lu_command *command);
lm_status lm_lu_pair_prepare(lm_lu_command *command);
lm_status lm_lu_single_prepare(lm_lu_command *command);

/* Any size (lu_vendor.c). */
lm_status lm_lu_vendor_prepare(lm_lu_command *command);
lm_status lm_lu_vendor_run(const lm_lu_command *command);

/* lu_panels.c. Unless the members fit its kernel, the plan's `panels` stays NULL. */
bool lm_lu_panels_fit(const lm_lu_command *command);
bool lm_lu_panels_beat_cusolver(const lm_lu_command *command);
lm_status lm_lu_panels_prepare(lm_lu_command *command);

/* kernels/lu_step.cu (lu_steps.c). */
lm_status lm_lu_step_prepare(lm_lu_command *command, lm_lu_step step);
lm_lu_step_arguments lm_lu_step_arguments_of(const lm_lu_command *command);
lm_status lm_lu_step_run(const lm_lu_command *command, lm_lu_step step,
                         const lm_lu_step_arguments *arguments);

LM_INLINE lm_lu_plan *lm_lu_plan_of(const lm_lu_command *command) {
  return LM_PLAN(lm_lu_plan, &command->base);
}
LM_INLINE bool lm_lu_solves(const lm_lu_command *command) {
  return command->job == LM_LU_SOLVE || command->job == LM_LU_APPLY;
}
/* Whether all members are solved with the same factors. */
LM_INLINE bool lm_lu_shares_factors(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  return command->job == LM_LU_APPLY && lm_batch_shared(&on->a, &on->shape) &&
         lm_batch_shared(&on->pivots, &on->shape);
}
