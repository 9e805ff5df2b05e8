/* The lm_scan_loops for components of the type LM_PART_TYPE. */
#pragma once

#include "core/reduce_rules.h"
#include "cpu/reduce.h"
#include "cpu/scan.h"

LM_INLINE lm_element opened(lm_scan_sum sum) {
  lm_element element;
  memcpy(&element, &sum, sizeof element);
  return element;
}

LM_INLINE lm_scan_sum closed(lm_element element) {
  lm_scan_sum sum = {{0}};
  memcpy(&sum, &element, sizeof element);
  return sum;
}

static lm_scan_sum add_sums(lm_scan_sum a, lm_scan_sum b) {
  return closed(lm_element_sum(opened(a), opened(b)));
}

/* Whether sums of this type have components of the type lm_part. */
LM_INLINE bool belongs_here(lm_dtype dtype) {
  lm_dtype work = lm_work_dtype(dtype);
  if (LM_PART_IS_INTEGER || work == LM_I64) return LM_PART_IS_INTEGER && work == LM_I64;
  return LM_PART_IS_SINGLE == (work == LM_F32 || work == LM_C64);
}

LM_INLINE lm_element along_as(lm_dtype dtype, lm_scan_operands on, lm_offsets at, int64_t count,
                              bool stores, lm_element carry) {
  lm_element sum = {0, 0};
  for (int64_t i = 0; i < count; i++) {
    sum = lm_element_sum(sum, lm_element_load(dtype, on.x, at.x + i * on.stride.x));
    if (stores)
      lm_element_store(lm_total_dtype(dtype), on.out, at.out + i * on.stride.out,
                       lm_element_sum(carry, sum));
  }
  return sum;
}

static lm_scan_sum along(const lm_scan_command *command, lm_offsets at, int64_t count,
                         const lm_scan_sum *carry) {
  lm_element sum = {0, 0}, before = carry ? opened(*carry) : sum;
#define LOOP(dtype)                                                                                \
  if (belongs_here(dtype)) sum = along_as(dtype, command->on, at, count, carry != NULL, before)
  FOR_THE_TYPE(command->dtype)
#undef LOOP
  return closed(sum);
}

LM_INLINE void across_as(lm_dtype dtype, lm_scan_operands on, lm_offsets at, lm_offsets gap,
                         int lines) {
  lm_part re[LM_SCAN_LINES], im[LM_SCAN_LINES];
  for (int line = 0; line < lines; line++) re[line] = im[line] = 0;
  for (int64_t i = 0; i < on.length; i++, at = lm_offsets_moved(at, on.stride, 1)) {
#pragma GCC ivdep
    for (int line = 0; line < lines; line++) {
      lm_element sum = lm_element_sum((lm_element){re[line], im[line]},
                                      lm_element_load(dtype, on.x, at.x + line * gap.x));
      re[line] = sum.re;
      if (lm_dtype_is_complex(dtype)) im[line] = sum.im;
      lm_element_store(lm_total_dtype(dtype), on.out, at.out + line * gap.out, sum);
    }
  }
}

static void across(const lm_scan_command *command, lm_offsets at, int lines) {
  lm_offsets gap = lm_fastest_stride(&command->on.kept);
  bool dense = gap.x == 1 && gap.out == 1;
#define LOOP(dtype)                                                                                \
  if (belongs_here(dtype))                                                                         \
  dense ? across_as(dtype, command->on, at, (lm_offsets){1, 1, 1}, lines)                          \
        : across_as(dtype, command->on, at, gap, lines)
  FOR_THE_TYPE(command->dtype)
#undef LOOP
}

const lm_scan_loops LM_PASTE(lm_scan_loops_, LM_PART_TYPE) = {along, across, add_sums};
