/* Cholesky commands on kernels/cholesky_panels.cu, which gives each member a block. */
#include "cuda/cholesky.h"
#include "cuda/scratch.h"

enum {
  WARP = 32,
  /* On an H200, narrower panels and room for a third block were slower at n = 256. */
  PANEL_ROW_BYTES = 128,
  RESIDENT_BLOCKS = 2,
  MOST_COLUMNS = 4,     /* each reads the triangle anew */
  STATIC_BYTES = 11264, /* of shared memory, at most */
};

typedef struct variant {
  lm_dtype dtype;
  lm_cholesky_job job;
} variant;

static int width_of(lm_dtype dtype) { return PANEL_ROW_BYTES / (int)lm_dtype_size(dtype); }

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source,
              "#include \"core/commands/cholesky.h\"\n"
              "constexpr lm_cholesky_job JOB = lm_cholesky_job(%d);\n"
              "constexpr int WIDTH = %d, AHEAD = %d, RESIDENT_BLOCKS = %d;\n",
              self->job, width_of(self->dtype), self->dtype == LM_F32 ? 8 : 4, RESIDENT_BLOCKS);
  lm_scratch_write_typed(source, &self->dtype, "cholesky_panels");
}

static bool is_few(const lm_cholesky_command *command) {
  return command->on.shape.count <= lm_cuda_of(&command->base)->card.multiprocessors;
}

static bool suits_panels(const lm_cholesky_command *command) {
  const lm_cholesky_operands *on = &command->on;
  if (on->n <= WARP || on->n > LM_CHOLESKY_PANELS_LARGEST || on->in_class.entries) return false;
  if (lm_cholesky_shares_factor(command) && !is_few(command)) return false;
  return command->job == LM_CHOLESKY_FACTOR || (on->columns > 0 && on->columns <= MOST_COLUMNS);
}

/* On an H200 in f64, the two kernels factor equally fast at n = 64 and substitute so at 96. In f32
 * the other one is faster as far as it goes. */
bool lm_cholesky_prefers_panels(const lm_cholesky_command *command) {
  return command->dtype != LM_F32 && suits_panels(command) &&
         command->on.n > (lm_cholesky_factors(command->job) ? 80 : 96);
}

lm_status lm_cholesky_panels_prepare(lm_cholesky_command *command) {
  static const lm_kernel_family family = {"cholesky_panels", write_kernel};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  if (!suits_panels(command)) return LM_OK;
  int64_t n = command->on.n, size = lm_dtype_size(command->dtype), count = command->on.shape.count;
  int threads = (int)lm_round_up(n, WARP);
  int shared_bytes = threads * (width_of(command->dtype) + 1) * (int)size;
  if (shared_bytes + STATIC_BYTES > cuda->card.block_shared_bytes) return LM_OK;
  /* Blocks take members in turn, so that only those that run at once need room for a factor. */
  int64_t at_once = (int64_t)cuda->card.multiprocessors *
                    (RESIDENT_BLOCKS * LM_CHOLESKY_PANELS_LARGEST / threads);
  plan->launch = (lm_launch){lm_min(count, at_once), threads, shared_bytes};
  if (lm_cholesky_factors(command->job))
    command->base.workspace_bytes = plan->launch.blocks * n * threads * size;
  variant key = {command->dtype, command->job};
  return lm_kernel_find(cuda, &family, &key, sizeof key, &plan->panels);
}

lm_status lm_cholesky_panels_run(const lm_cholesky_command *command) {
  const lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  lm_cholesky_panels_arguments arguments = {command->on, command->base.workspace};
  return lm_kernel_launch(lm_cuda_of(&command->base), plan->panels, plan->launch, &arguments);
}
