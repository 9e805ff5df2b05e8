/* The tiles of kernels/matmul_tensor.cu, and where that kernel beats cuBLAS. */
#pragma once

#include "cuda/kernel.h"
#include "cuda/kernels/matmul_arguments.h"
#include "cuda/matmul_plan.h"

/* The kernel's head explains the names. */
typedef struct lm_matmul_tile {
  int32_t warps_down, warps_across, down, across, depth, stages;
  int32_t resident; /* blocks on one multiprocessor */
  int32_t weight;   /* the relative cost of its work */
} lm_matmul_tile;

/* The key of a kernel. */
typedef struct lm_matmul_tensor_variant {
  int32_t dtype, result_dtype;
  int32_t a_by_depth, b_by_depth; /* its lines run along k */
  int32_t caches_a, caches_b;     /* it is read through L1 */
  int32_t aligned;                /* every line of a, b and c is whole accesses of 16 bytes */
  int32_t strided;                /* members lie evenly apart */
  lm_matmul_tile tile;
} lm_matmul_tensor_variant;

bool lm_matmul_tensor_can(const lm_card *card, const lm_matmul_command *command);
/* Whether it can, and is faster than cuBLAS. */
bool lm_matmul_suits_tensor(const lm_card *card, const lm_matmul_command *command);

/* For a product that the kernel can do. */
lm_matmul_tensor_variant lm_matmul_tensor_variant_of(const lm_card *card,
                                                     const lm_matmul_command *command);
lm_matmul_tiling lm_matmul_tiling_of(const lm_matmul_operands *on, const lm_matmul_tile *tile);
lm_launch lm_matmul_tensor_launch(const lm_matmul_operands *on,
                                  const lm_matmul_tensor_variant *variant);
