#include "cuda/cholesky.h"

#include "cuda/scratch.h"

static void write_steps(lm_text *source, const void *dtype) {
  lm_scratch_write_typed(source, dtype, "cholesky_step");
}

lm_status lm_cholesky_steps_prepare(lm_cholesky_command *command) {
  static const lm_kernel_family family = {"cholesky_step", write_steps};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &command->dtype, sizeof command->dtype,
                        &lm_cholesky_plan_of(command)->steps);
}

static lm_launch launch_of(const lm_cholesky_step_arguments *arguments) {
  enum { THREADS = LM_CHOLESKY_STEP_THREADS, NANS_FOR_A_WARP = 1 << 16, MOST_WARPS = 4096 };
  lm_cholesky_step step = arguments->step;
  bool of_a = step == LM_CHOLESKY_LOAD_A || step == LM_CHOLESKY_INSPECT;
  int64_t n = arguments->on.n, count = of_a && arguments->shares_factor ? 1 : arguments->count;
  int64_t columns = of_a || arguments->job == LM_CHOLESKY_FACTOR ? n : arguments->on.columns;
  if (step == LM_CHOLESKY_INSPECT) return (lm_launch){lm_ceil_div(count * n, THREADS), THREADS};
  if (step == LM_CHOLESKY_CONCLUDE)
    return (lm_launch){lm_ceil_div(count, THREADS), THREADS,
                       .blocks_y = (int)lm_min(n * columns / NANS_FOR_A_WARP, MOST_WARPS)};
  return (lm_launch){count * lm_ceil_div(n, LM_CHOLESKY_COPY_ROWS) *
                         lm_ceil_div(columns, LM_CHOLESKY_COPY_COLUMNS),
                     THREADS};
}

lm_status lm_cholesky_step_run(const lm_cholesky_command *command, lm_cholesky_step step,
                               lm_cholesky_step_arguments *arguments) {
  arguments->step = step;
  return lm_kernel_launch(lm_cuda_of(&command->base), lm_cholesky_plan_of(command)->steps,
                          launch_of(arguments), arguments);
}

static lm_status prepare(lm_command *base) {
  lm_cholesky_command *command = (lm_cholesky_command *)base;
  const lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  if (lm_cholesky_prefers_wave(command)) return lm_cholesky_wave_prepare(command);
  if (!lm_cholesky_prefers_panels(command)) LM_TRY(lm_cholesky_small_prepare(command));
  if (!plan->kernel) LM_TRY(lm_cholesky_panels_prepare(command));
  return plan->kernel || plan->panels ? LM_OK : lm_cholesky_vendor_prepare(command);
}

static lm_status run(const lm_command *base) {
  const lm_cholesky_command *command = (const lm_cholesky_command *)base;
  const lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  if (plan->wave || plan->sides) return lm_cholesky_wave_run(command);
  if (plan->panels) return lm_cholesky_panels_run(command);
  return plan->kernel ? lm_cholesky_small_run(command) : lm_cholesky_vendor_run(command);
}

const lm_executor lm_cuda_cholesky = {prepare, run};
