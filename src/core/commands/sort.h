/* A stable radix sort of 64-bit keys, which also gives the place that each one came from, or
 * moves a word along with each. */
#pragma once

#include "core/portable.h"

/* One pass: a stable sort by the digit (key >> shift) & mask. */
typedef struct lm_sort_pass {
  const uint64_t *keys;
  const int32_t *order; /* NULL stands for 0, 1, 2, ... */
  uint64_t *sorted_keys;
  int32_t *sorted_order;
  int32_t *counts; /* of each digit in each share of the keys */
  int64_t length, share;
  int32_t shift;
  uint32_t mask;
} lm_sort_pass;

#ifndef __CUDACC_RTC__
#include "core/command.h"

/* The keys start in side 0, and each pass moves them to the other side. */
typedef struct lm_sort_command {
  lm_command base;
  uint64_t *keys[2];
  int32_t *order[2];
  const int32_t *cargo; /* optional: a word for each key, which `order` gets instead of its place */
  int64_t length;       /* from 1 to 2^31 - 1 */
  int low_bit, end_bit; /* the bits that count, at least one; all higher ones are 0 */
  int passes;           /* set by `prepare`, so the result is in side passes % 2 */
} lm_sort_command;

LM_INLINE void lm_sort_choose_passes(lm_sort_command *command, int most_digit_bits) {
  command->passes = (int)lm_ceil_div(command->end_bit - command->low_bit, most_digit_bits);
}

LM_INLINE lm_sort_pass lm_sort_pass_of(const lm_sort_command *command, int pass, int64_t share) {
  int bits = (int)lm_ceil_div(command->end_bit - command->low_bit, command->passes);
  int from = pass % 2, to = 1 - from;
  return (lm_sort_pass){.keys = command->keys[from],
                        .order = pass > 0 ? command->order[from] : command->cargo,
                        .sorted_keys = command->keys[to],
                        .sorted_order = command->order[to],
                        .counts = (int32_t *)command->base.workspace,
                        .length = command->length,
                        .share = share,
                        .shift = command->low_bit + pass * bits,
                        .mask = (1u << bits) - 1};
}
#endif
