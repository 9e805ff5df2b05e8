/* Each thread counts the digits of its own share of the keys, and later moves that share. */
#include "core/commands/sort.h"
#include "cpu/cpu.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, SHORT_DIGIT_BITS = 8 };

typedef struct plan {
  int shares;
} plan;

static void count_share(const lm_sort_pass *on, int share) {
  int32_t *counts =
      memset(on->counts + (int64_t)share * DIGITS, 0, (on->mask + 1) * sizeof *counts);
  const lm_sort_pass pass = *on;
  for (int64_t i = share * pass.share, end = lm_min(i + pass.share, pass.length); i < end; i++)
    counts[pass.keys[i] >> pass.shift & pass.mask]++;
}

static void counts_to_places(const lm_sort_pass *on, int shares) {
  int32_t place = 0;
  for (int64_t digit = 0; digit <= on->mask; digit++)
    for (int64_t share = 0; share < shares; share++) {
      int32_t *cell = &on->counts[share * DIGITS + digit], count = *cell;
      *cell = place;
      place += count;
    }
}

static void move_share(const lm_sort_pass *on, int share) {
  int32_t *places = on->counts + (int64_t)share * DIGITS;
  const lm_sort_pass pass = *on;
  for (int64_t i = share * pass.share, end = lm_min(i + pass.share, pass.length); i < end; i++) {
    uint64_t key = pass.keys[i];
    int32_t place = places[key >> pass.shift & pass.mask]++;
    pass.sorted_keys[place] = key;
    pass.sorted_order[place] = pass.order ? pass.order[i] : (int32_t)i;
  }
}

static bool is_sorted(const lm_sort_command *command) {
  const uint64_t *keys = command->keys[0];
  for (int64_t i = 1; i < command->length; i++)
    if (keys[i] < keys[i - 1]) return false;
  return true;
}

static void keep_order(const lm_sort_command *command, int shares) {
  int side = command->passes % 2;
#pragma omp parallel for num_threads(shares)
  for (int64_t i = 0; i < command->length; i++) {
    command->keys[side][i] = command->keys[0][i];
    command->order[side][i] = command->cargo ? command->cargo[i] : (int32_t)i;
  }
}

static lm_status prepare(lm_command *base) {
  lm_sort_command *command = (lm_sort_command *)base;
  int shares = LM_PLAN(plan, base)->shares = lm_cpu_threads(4.0 * (double)command->length);
  lm_sort_choose_passes(command, command->length < DIGITS ? SHORT_DIGIT_BITS : DIGIT_BITS);
  base->workspace_bytes = (int64_t)shares * DIGITS * (int64_t)sizeof(int32_t);
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_sort_command *command = (const lm_sort_command *)base;
  int shares = LM_PLAN(const plan, base)->shares;
  if (is_sorted(command)) {
    keep_order(command, shares);
    return LM_OK;
  }
  for (int pass = 0; pass < command->passes; pass++) {
    lm_sort_pass on = lm_sort_pass_of(command, pass, lm_ceil_div(command->length, shares));
#pragma omp parallel num_threads(shares)
    {
#pragma omp for
      for (int share = 0; share < shares; share++) count_share(&on, share);
#pragma omp single
      counts_to_places(&on, shares);
#pragma omp for
      for (int share = 0; share < shares; share++) move_share(&on, share);
    }
  }
  return LM_OK;
}

const lm_executor lm_cpu_sort = {prepare, run};
