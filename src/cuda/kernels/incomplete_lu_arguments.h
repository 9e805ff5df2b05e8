#pragma once

#include "core/commands/incomplete_lu.h"

typedef struct lm_incomplete_lu_arguments {
  lm_incomplete_lu on;
  int32_t *started, *finished; /* a count of blocks, and a flag for each row; all zero at first */
} lm_incomplete_lu_arguments;
