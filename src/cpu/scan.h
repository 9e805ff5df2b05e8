/* The typed loops of running sums. */
#pragma once

#include "core/commands/scan.h"

enum { LM_SCAN_LINES = 1024 };

/* Room for a sum in any working type. All zeros is 0. */
typedef struct lm_scan_sum {
  int64_t words[2];
} lm_scan_sum;

typedef struct lm_scan_loops {
  /* Returns the sum of `count` elements of one line from `at`. Given a `carry`, it also stores
   * their running sums with that added. */
  lm_scan_sum (*along)(const lm_scan_command *command, lm_offsets at, int64_t count,
                       const lm_scan_sum *carry);
  /* Does up to LM_SCAN_LINES whole lines, neighbours along the fastest kept axis. */
  void (*across)(const lm_scan_command *command, lm_offsets at, int lines);
  lm_scan_sum (*add)(lm_scan_sum a, lm_scan_sum b);
} lm_scan_loops;

/* By the type of a component. */
extern const lm_scan_loops lm_scan_loops_i64, lm_scan_loops_f32, lm_scan_loops_f64;
