/* The arguments of size_move.cu. */
#pragma once

#include "core/commands/size_classes.h"

enum { LM_SIZE_MOVE_THREADS = 256 };

/* A member has 2^across_bits threads along a row, and 2^down_bits such lines in each block. */
typedef struct lm_size_move_arguments {
  lm_size_move move;
  lm_size_job job;
  int across_bits, down_bits;
} lm_size_move_arguments;
