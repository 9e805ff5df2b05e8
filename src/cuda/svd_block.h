/* Singular values of medium members, on kernels/svd_block.cu. It stands in cuSOLVER's place between
 * the steps of spectral_vendor.c. */
#pragma once

#include "cuda/spectral.h"

bool lm_svd_block_fits(const lm_spectral_command *command);
lm_status lm_svd_block_prepare(lm_spectral_command *command);
/* The workspace for a chunk of `count` members. */
int64_t lm_svd_block_bytes(const lm_spectral_command *command, int64_t count);
lm_status lm_svd_block_run(const lm_spectral_command *command,
                           const lm_spectral_step_arguments *chunk, char *workspace);
