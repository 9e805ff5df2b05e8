/* What the host passes to scan.cu, which explains the words. */
#pragma once

#include "core/commands/scan.h"

enum { LM_SCAN_THREADS = 256, LM_SCAN_DEPTH = 8 };

typedef struct lm_scan_arguments {
  lm_scan_operands on;
  int lane_bits; /* a group has 2^lane_bits lanes, at most a warp */
  int64_t segments, segment_length;
  /* One sum in the working type for each segment of each line, with lines side by side. */
  char *sums;
  bool totals_only; /* `sums` gets the totals; otherwise it holds their running sums */
} lm_scan_arguments;
