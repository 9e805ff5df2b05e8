/* The arguments of matmul_addresses.cu. */
#pragma once

#include "core/commands/matmul.h"

typedef struct lm_matmul_listing {
  lm_matmul_operands on;
  int64_t size, result_size; /* of an element */
  void **addresses;          /* gets those of a's members, then b's, then c's */
} lm_matmul_listing;
