/* The ways to carry out a QR command on a card. Each reads a member whole before it writes its
 * results, so here q may be exactly a. */
#pragma once

#include "cuda/kernel.h"
#include "cuda/qr_arguments.h"
#include "cuda/qr_geometry.h"

typedef struct lm_qr_plan {
  const lm_kernel *kernel; /* kernels/qr.cu; NULL if the members go through scratch memory */
  lm_launch launch;        /* of that, or of `wave` */
  const lm_kernel *scratch, *block, *tall, *wave;
  int64_t chunk_members;
  int panel_columns; /* of `wave` */
  bool by_vendor;
  int solver_elements; /* of workspace, for cuSOLVER or qr_tall.c */
} lm_qr_plan;

LM_INLINE lm_qr_plan *lm_qr_plan_of(const lm_qr_command *command) {
  return LM_PLAN(lm_qr_plan, &command->base);
}

LM_INLINE lm_qr_problem lm_qr_problem_of(const lm_qr_command *command) {
  const lm_qr_operands *on = &command->on;
  bool shares_a = command->job != LM_QR_FACTOR && lm_batch_shared(&on->a, &on->shape);
  return (lm_qr_problem){command->dtype, command->job, on->shape.count, on->m,
                         on->n,          on->columns,  shares_a};
}

/* Any size (qr_large.c). */
lm_status lm_qr_large_prepare(lm_qr_command *command);
lm_status lm_qr_large_run(const lm_qr_command *command);

/* The steps of kernels/qr_block.cu by cuSOLVER and cuBLAS, but for judging (qr_vendor.c). */
lm_status lm_qr_vendor_prepare(lm_qr_command *command, int64_t columns);
lm_status lm_qr_vendor_run(const lm_qr_command *command, const lm_qr_systems *systems, void *solver,
                           int32_t *vendor_info);

/* All that those steps do with reflectors, for columns that fit a warp's registers (qr_wave.c). */
lm_status lm_qr_wave_prepare(lm_qr_command *command, const lm_qr_wave *wave);
lm_status lm_qr_wave_run(const lm_qr_command *command, const lm_qr_systems *systems, bool factors,
                         void *tickets);

/* All that those steps do with reflectors, with the whole card on each (qr_tall.c). */
lm_status lm_qr_tall_prepare(lm_qr_command *command, int64_t columns);
lm_status lm_qr_tall_run(const lm_qr_command *command, const lm_qr_systems *systems, void *sums);
