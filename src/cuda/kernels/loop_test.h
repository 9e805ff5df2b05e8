/* What a kernel needs in order to end a round of a loop; loop_test.cuh does it. */
#pragma once

#include "core/commands/loop.h"

typedef struct lm_loop_test {
  lm_loop_operands on;          /* all zeros where a kernel has no round to end */
  uint64_t handle;              /* of the graph's WHILE node */
  const volatile int32_t *stop; /* in the host's memory */
  uint64_t *looked;             /* when `stop` was last found clear, in the card's nanoseconds */
} lm_loop_test;

typedef enum lm_control_step { LM_START_LOOP, LM_END_ROUND, LM_SEAL_FAULT } lm_control_step;

/* The arguments of loop_control.cu. */
typedef struct lm_control {
  lm_loop_test test;
  int32_t step;
} lm_control;
