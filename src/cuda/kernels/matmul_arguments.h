/* The arguments of matmul_addresses.cu, matmul_tensor.cu and matmul_vector.cu. */
#pragma once

#include "core/commands/matmul.h"

typedef struct lm_matmul_listing {
  lm_matmul_operands on;
  int64_t size, result_size; /* of an element */
  void **addresses;          /* gets those of a's members, then b's, then c's */
} lm_matmul_listing;

/* The tiles of a member along one side. The inverse is 2^63 / count, rounded up. */
typedef struct lm_matmul_side {
  uint64_t inverse;
  uint32_t count;
} lm_matmul_side;

/* All members together have fewer than 2^31 tiles. */
typedef struct lm_matmul_tiling {
  lm_matmul_side down, across;
} lm_matmul_tiling;

typedef struct lm_matmul_tensor_arguments {
  lm_matmul_tiling tiling;
  lm_matmul_operands on;
} lm_matmul_tensor_arguments;

enum { LM_VECTOR_THREADS = 256 };

/* y = alpha matrix x + beta y. Steps count elements. */
typedef struct lm_matmul_vector_arguments {
  lm_coefficients by;
  const char *matrix, *x;
  char *y;
  int64_t leading, x_step, y_step;
  int32_t results, depth;
} lm_matmul_vector_arguments;
