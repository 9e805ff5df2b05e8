/* Launches the steps of kernels/lu_step.cu. */
#include "cuda/lu.h"

/* Elements of a failed result for each warp that spoils it, and the most such warps. */
enum { SPOILED_BY_WARP = 4096, MOST_SPOILERS = 1024 };

typedef struct step_key {
  int dtype, step;
} step_key;

static void write_step(lm_text *source, const void *key) {
  const step_key *variant = key;
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\nconstexpr int STEP = %d;\n"
              "#include \"cuda/kernels/lu_step.cu\"\n",
              lm_dtype_name(variant->dtype), variant->step);
}

lm_status lm_lu_step_prepare(lm_lu_command *command, lm_lu_step step) {
  static const lm_kernel_family family = {"lu_step", write_step};
  step_key key = {command->dtype, step};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key,
                        &lm_lu_plan_of(command)->steps[step]);
}

/* The verdicts are at the start of the workspace. */
lm_lu_step_arguments lm_lu_step_arguments_of(const lm_lu_command *command) {
  return (lm_lu_step_arguments){.on = command->on,
                                .job = command->job,
                                .keeps_failed = command->keeps_failed,
                                .verdicts = (int32_t *)command->base.workspace};
}

static lm_launch launch_of(lm_lu_step step, lm_dtype dtype, const lm_lu_step_arguments *arguments) {
  const lm_lu_operands *on = &arguments->on;
  int64_t count = on->shape.count;
  lm_launch launch = {lm_ceil_div(count, LM_LU_STEP_THREADS), LM_LU_STEP_THREADS};
  if (step == LM_LU_STEP_COPY)
    launch.blocks = count * lm_ceil_div(on->n, LM_LU_COPY_ROWS) *
                    lm_ceil_div(arguments->copy.columns, LM_LU_COPY_TILE);
  if (step == LM_LU_STEP_INSPECT) launch.blocks = count * lm_ceil_div(on->n, LM_LU_STEP_THREADS);
  if (step == LM_LU_STEP_SUBSTITUTE)
    launch = (lm_launch){count, on->n <= 128 ? 64 : 128, (int)(on->n * lm_dtype_size(dtype))};
  if (step == LM_LU_STEP_CONCLUDE && arguments->job <= LM_LU_APPLY) {
    int64_t elements = on->n * (arguments->job == LM_LU_FACTOR ? on->n : on->columns);
    launch.blocks_y = (int)lm_min(elements / SPOILED_BY_WARP, MOST_SPOILERS);
  }
  return launch;
}

lm_status lm_lu_step_run(const lm_lu_command *command, lm_lu_step step,
                         const lm_lu_step_arguments *arguments) {
  return lm_kernel_launch(lm_cuda_of(&command->base), lm_lu_plan_of(command)->steps[step],
                          launch_of(step, command->dtype, arguments), arguments);
}
