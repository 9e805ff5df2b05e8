/* Reports a fault, whose whole message is the reporter's `call`, unless a flag is set. */
#pragma once

#include "core/fault.h"

typedef struct lm_assertion {
  const uint8_t *holds;
  lm_reporter reporter;
} lm_assertion;

LM_INLINE void lm_judge_assertion(const lm_assertion *on) {
  if (!*on->holds) lm_report(&on->reporter, 0, LM_FAULT_ASSERTION, 0);
}

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_assertion_command {
  lm_command base;
  lm_assertion on;
} lm_assertion_command;
#endif
