/* The ways to carry out a spectral command on a card. */
#pragma once

#include "cuda/kernel.h"
#include "cuda/spectral_arguments.h"

typedef struct lm_spectral_plan {
  const lm_kernel *jacobi;
  lm_launch launch;
  const lm_kernel *product;                   /* after a QR factorisation */
  const lm_kernel *reduce, *divide, *vectors; /* by divide and conquer */
  /* cuSOLVER's. */
  const lm_kernel *steps[LM_SPECTRAL_STEPS];
  int64_t chunk; /* members at a time */
  size_t solver_bytes, host_bytes;
} lm_spectral_plan;

LM_INLINE lm_spectral_plan *lm_spectral_plan_of(const lm_spectral_command *command) {
  return LM_PLAN(lm_spectral_plan, &command->base);
}

/* kernels/jacobi.cu, for members that fit a warp's registers (spectral_jacobi.c). */
extern const lm_executor lm_spectral_jacobi;
bool lm_jacobi_fits(const lm_spectral_command *command);
/* The same on other operands than the command's. There u may be exactly a. */
lm_status lm_jacobi_prepare(lm_spectral_command *command, const lm_spectral_operands *on);
lm_status lm_jacobi_run(const lm_spectral_command *command, const lm_spectral_operands *on);

/* Taller members of up to 32 columns: the same, on the R of a QR factorisation (spectral_tall.c).
 */
extern const lm_executor lm_spectral_tall;

/* Hermitian members of middle size, by divide and conquer (spectral_divide.c). */
extern const lm_executor lm_spectral_divide;
bool lm_divide_fits(const lm_spectral_command *command);

/* Any size (spectral_vendor.c). */
extern const lm_executor lm_spectral_vendor;
