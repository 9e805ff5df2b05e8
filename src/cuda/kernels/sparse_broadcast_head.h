/* How the arguments of the sparse broadcasts' kernels start. The patterns follow, then the tape's
 * operands and its numbers. */
#pragma once

#include "core/commands/sparse_broadcast.h"

typedef struct lm_sparse_head {
  int32_t lines, width;
  int32_t entries; /* of a map: the count, or -1 if only the device knows it */
  int32_t keeps_zeros, tiles, tile_work; /* of a merge, like all that follows */
  int32_t *result_starts, *result_indices;
  int64_t *count;
  void *cuts;     /* an lm_cut before each tile, and one after the last */
  uint64_t *sums; /* a word for each tile's look-back, then the counter that numbers the tiles */
} lm_sparse_head;
