/* Single products through cuBLASLt, with the kernel that it chose for each shape remembered.
 * cuBLAS chooses again at every call, which takes longer than a product of a few hundred rows. */
#pragma once

#include "core/commands/matmul.h"
#include "cuda/cublas.h"

/* Whether the product is one of those: real, with numbers for alpha and beta, and short. */
bool lm_lt_suits(const lm_matmul_command *command);

/* For `run`, once cuBLAS is open. `done` is false if cuBLASLt has no kernel for the product. */
lm_status lm_lt_multiply(const lm_matmul_command *command, bool *done);

/* Before cuBLAS closes. */
void lm_lt_close(lm_cuda *cuda);
