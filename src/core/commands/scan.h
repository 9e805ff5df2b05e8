/* Running sums along one axis. Each line is one place of the kept axes. */
#pragma once

#include "core/commands/reduce.h"

/* `out` is exactly x, or does not overlap it. The strides of y are those of x. */
typedef struct lm_scan_operands {
  const char *x;
  char *out;
  lm_axes kept;   /* at least one line */
  int64_t length; /* at least 1 */
  lm_offsets stride;
} lm_scan_operands;

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_scan_command {
  lm_command base;
  lm_dtype dtype; /* of x; lm_work_dtype and lm_total_dtype give those of the sums and of `out` */
  lm_scan_operands on;
} lm_scan_command;

/* Whether at least `least` lines lie side by side, closer than the elements of one. */
LM_INLINE bool lm_scans_across(const lm_scan_operands *on, int64_t least) {
  return lm_fastest_extent(&on->kept) >= least &&
         lm_step_reach(lm_fastest_stride(&on->kept)) < lm_step_reach(on->stride);
}
#endif
