/* Repeats a recording while a bool on the device is true. It is only ever run as part of another.
 */
#pragma once

#include "core/fault.h"

typedef struct lm_loop_operands {
  const uint8_t *condition; /* read after each round */
  const int64_t *limit_at;  /* the most rounds, or NULL for `limit` */
  int64_t limit;
  int64_t *rounds;
  uint8_t *finished;
  lm_fault *fault; /* sealed after each round; NULL if the body reports nothing */
} lm_loop_operands;

LM_INLINE int64_t lm_loop_limit(const lm_loop_operands *on) {
  return on->limit_at ? *on->limit_at : on->limit;
}

/* Both tell whether a round is to follow. */

LM_INLINE bool lm_loop_start(const lm_loop_operands *on) {
  *on->rounds = 0;
  *on->finished = 0;
  return lm_loop_limit(on) > 0;
}

LM_INLINE bool lm_loop_count_round(const lm_loop_operands *on, bool condition) {
  int64_t rounds = *on->rounds + 1, limit = lm_loop_limit(on);
  if (on->fault) lm_fault_seal(on->fault);
  *on->rounds = rounds;
  if (!condition) *on->finished = 1;
  return condition && rounds < limit;
}

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_loop_command {
  lm_command base; /* one of its operands owns the body, whose own operands are not listed */
  const lm_recording *body;
  lm_loop_operands on;
} lm_loop_command;
#endif
