/* How the fused kernel runs a command. Nothing here needs a card. */
#pragma once

#include "core/commands/fused.h"
#include "cuda/device.h"

enum { LM_FUSED_THREADS = 256 };

/* All that a kernel's source depends on, besides the program. It has no padding. */
typedef struct lm_fused_variant {
  uint16_t resident; /* blocks that a multiprocessor is sure to hold */
  uint8_t width;     /* places in a pack */
  uint8_t gathers;   /* the tail must wait for every block */
  uint8_t packed[LM_FUSED_VARIABLES];
} lm_fused_variant;

typedef struct lm_fused_plan {
  lm_fused_variant variant;
  int64_t blocks;
} lm_fused_plan;

lm_fused_plan lm_plan_fused(const lm_card *card, const lm_fused_command *command);

/* The 8-byte words of one block's partial results. */
int lm_fused_total_words(const lm_fused_program *program);
