/* The product of two sparse matrices on cuSPARSE, as the jobs COUNT and FILL. */
#pragma once

#include "cuda/cusparse.h"

/* Computes the product into buffers that the command's slot owns. */
lm_status lm_spgemm_count(const lm_sparse_product_command *self);
/* Copies it from there. cuSPARSE sorts each row. */
lm_status lm_spgemm_fill(const lm_sparse_product_command *self);
