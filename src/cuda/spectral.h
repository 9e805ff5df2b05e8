/* The ways to carry out a spectral command on a card. */
#pragma once

#include "cuda/scratch.h"
#include "cuda/spectral_arguments.h"

typedef struct lm_spectral_plan {
  const lm_kernel *jacobi;
  lm_launch launch;
  const lm_kernel *product;                   /* after a QR factorisation */
  const lm_kernel *reduce, *divide, *vectors; /* by divide and conquer */
  /* On copies. */
  const lm_kernel *steps[LM_SPECTRAL_STEPS];
  int64_t chunk; /* members at a time */
  size_t solver_bytes, host_bytes;
} lm_spectral_plan;

LM_INLINE lm_spectral_plan *lm_spectral_plan_of(const lm_spectral_command *command) {
  return LM_PLAN(lm_spectral_plan, &command->base);
}

/* Of a part of a workspace with `count` matrices that are as wide as the command's. */
LM_INLINE int64_t lm_spectral_part_bytes(const lm_spectral_command *command, int64_t count,
                                         int64_t rows) {
  return lm_round_up(count * rows * command->on.columns * lm_dtype_size(command->dtype),
                     LM_SCRATCH_ALIGNMENT);
}

/* kernels/jacobi.cu, for members that a warp can hold (spectral_jacobi.c). */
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

/* Any size, on copies (spectral_copies.c). */
extern const lm_executor lm_spectral_copies;

/* What decomposes a chunk of those copies. */
typedef struct lm_spectral_solver {
  lm_status (*prepare)(lm_spectral_command *command);
  /* Gets ready for a chunk of `count` members, and gives the size of its workspace. */
  lm_status (*reserve)(const lm_spectral_command *command, int64_t count, size_t *bytes);
  lm_status (*run)(const lm_spectral_command *command, const lm_spectral_step_arguments *chunk,
                   char *workspace);
} lm_spectral_solver;

/* cuSOLVER (spectral_vendor.c). */
extern const lm_spectral_solver lm_spectral_vendor_solver;

/* Singular values of medium members: svd_gram.c, svd_triangles.c and svd_block.c. Each ends with
 * the next, and the last takes a chunk as lm_svd_block_arguments says. */
extern const lm_spectral_solver lm_svd_gram_solver, lm_svd_triangles_solver, lm_svd_block_solver;
bool lm_svd_gram_pays(const lm_spectral_command *command);
bool lm_svd_triangles_fit(const lm_spectral_command *command);
bool lm_svd_block_fits(const lm_spectral_command *command);
