/* Each thread takes one even share of the steps. */
#include "core/sparse_steps.h"
#include "cpu/cpu.h"

/* A step has about this many simple operations. */
#define STEP_COST 8.0

/* The operands come by value, so that the compiler knows that no store changes them. */
#define DEFINE_LOOP(NAME)                                                                          \
  static void loop_##NAME(lm_sparse_operands on, int64_t first, int64_t end) {                     \
    int32_t cursor = 0;                                                                            \
    for (int64_t step = first; step < end; step++)                                                 \
      lm_sparse_step(LM_SPARSE_##NAME, &on, step, &cursor);                                        \
  }
LM_SPARSE_JOBS(DEFINE_LOOP)

static lm_status run(const lm_command *base) {
#define LOOP(NAME) loop_##NAME,
  static void (*const loops[])(lm_sparse_operands, int64_t, int64_t) = {LM_SPARSE_JOBS(LOOP)};
  const lm_sparse_pass_command *command = (const lm_sparse_pass_command *)base;
  int64_t steps = command->on.steps;
  int shares = lm_cpu_threads(STEP_COST * (double)steps);
  int64_t each = lm_ceil_div(steps, shares);
#pragma omp parallel for num_threads(shares)
  for (int share = 0; share < shares; share++)
    loops[command->job](command->on, share * each, lm_min((share + 1) * each, steps));
  return LM_OK;
}

const lm_executor lm_cpu_sparse_pass = {NULL, run};
