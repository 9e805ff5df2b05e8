/* A recorded command as fusion sees it: scalars and vectors that it reads and writes. */
#pragma once

#include "core/commands/fused.h"

/* `count` elements, `stride` apart; or one element, with a stride of 0. */
typedef struct lm_touch {
  lm_storage *storage;
  char *data;
  int64_t stride, count;
  lm_dtype dtype;
} lm_touch;

enum { LM_PRODUCT_SOURCES = 5 };

typedef struct lm_member {
  const lm_command *command;
  lm_fused_part part; /* all that does not depend on the other parts */
  int64_t count;      /* of places; 0 for work on scalars */
  lm_touch operands[LM_MAX_MAP_OPERANDS];
  const lm_tape *tape;
  const void *numbers;
  int number_words;
  /* What a product reads at other places than its own: starts, indices, values and the factor. */
  lm_touch sources[LM_PRODUCT_SOURCES];
} lm_member;

/* False for a command that does not fuse. The member points into the command. */
bool lm_member_of(const lm_command *command, lm_member *member);

/* The same elements in the same order, whatever their type. */
bool lm_touches_match(const lm_touch *a, const lm_touch *b);
/* Whether they may have a byte in common. */
bool lm_touches_meet(const lm_touch *a, const lm_touch *b);
