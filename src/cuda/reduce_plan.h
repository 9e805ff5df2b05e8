/* How a reduction is laid over a card. kernels/reduce.cu explains the words. */
#pragma once

#include "cuda/device.h"
#include "cuda/kernels/reduce_arguments.h"

/* The constants of a kernel. It has no padding, being part of a key. */
typedef struct lm_reduce_variant {
  int across, nested; /* nested: there are several reduced axes */
  int pack, depth;
  int lanes, items; /* of reduce_short.cu; 0 for reduce.cu */
} lm_reduce_variant;

typedef struct lm_reduce_plan {
  lm_reduce_variant variant;
  lm_reduce_grid grid;
  bool packs_out;
  int64_t workspace_bytes;
} lm_reduce_plan;

lm_reduce_plan lm_plan_reduce(const lm_card *card, const lm_reduce_command *command);

/* The operands with the packed axis counted in packs. */
lm_reduce_operands lm_packed_operands(const lm_reduce_operands *on, lm_reduce_variant variant);
