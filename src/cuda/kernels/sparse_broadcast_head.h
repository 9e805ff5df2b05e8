/* How the arguments of the sparse broadcasts' kernels start. The patterns follow, then the tape's
 * operands and its numbers. */
#pragma once

#include "core/commands/sparse_broadcast.h"

/* A tile's word for the look-back, in a sector of its own: packed words make A + B 5% slower on an
 * H200, as many blocks poll the same few. */
typedef struct lm_tile_sum {
  uint64_t word, padding[3];
} lm_tile_sum;

typedef struct lm_sparse_head {
  int32_t lines;
  int32_t entries; /* of a map: the count, or -1 if only the device knows it */
  int32_t keeps_zeros, tiles, tile_work; /* of a merge, like all that follows */
  int32_t tiles_ahead;                   /* a block prefetches the tile so far after its own */
  int32_t *result_starts, *result_indices;
  int64_t *count;
  void *cuts; /* an lm_cut before each tile, and one after the last */
  lm_tile_sum *sums;
} lm_sparse_head;
