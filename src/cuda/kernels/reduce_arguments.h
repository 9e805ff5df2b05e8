/* What the host passes to reduce.cu, which explains the words. */
#pragma once

#include "core/commands/reduce.h"

/* The threads of a block, and how many blocks a multiprocessor is sure to hold. */
enum { LM_REDUCE_THREADS = 256, LM_REDUCE_BLOCKS = 4 };

typedef struct lm_reduce_grid {
  int slots, lanes; /* their product is at most LM_REDUCE_THREADS */
  int splits;
  int64_t tiles;
  int64_t split_packs; /* how much of the reduced axes one block covers */
} lm_reduce_grid;

typedef struct lm_reduce_arguments {
  lm_reduce_operands on; /* with the packed axis counted in packs */
  lm_reduce_grid grid;
  bool packs_out; /* the results of a pack lie together, aligned */
  void *partials;
  unsigned *arrivals; /* one for each tile, zero between launches */
} lm_reduce_arguments;
