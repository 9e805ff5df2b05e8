/* What the host passes to fused.cu. The views of the variables follow, and then the numbers. */
#pragma once

#include "core/commands/sparse_product.h"
#include "cuda/kernels/loop_test.h"

typedef struct lm_fused_head {
  int64_t count;
  lm_rows matrix;
  const void *factor;
  lm_loose_cells *loose;
  void *cell_sums;    /* one for each row of a band, for each cell */
  void *partials;     /* one for each block */
  unsigned *arrivals; /* zero between launches */
  uint64_t zero;      /* which the compiler cannot know */
  lm_loop_test test;
} lm_fused_head;
