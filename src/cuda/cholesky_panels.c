/* Cholesky commands on kernels/cholesky_panels.cu, which gives each member a block. */
#include "cuda/cholesky.h"

enum {
  WARP = 32,
  PANEL_ROW_BYTES = 128,
  MOST_COLUMNS = 4,     /* each reads the triangle anew */
  STATIC_BYTES = 11264, /* of shared memory, at most */
};

typedef struct variant {
  int dtype, job, width, ahead, resident_blocks;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source,
              "#include \"core/commands/cholesky.h\"\n#include \"core/scalar.h\"\n"
              "using T = lm_%s;\nconstexpr lm_cholesky_job JOB = lm_cholesky_job(%d);\n"
              "constexpr int WIDTH = %d, AHEAD = %d, RESIDENT_BLOCKS = %d;\n"
              "#include \"cuda/kernels/cholesky_panels.cu\"\n",
              lm_dtype_name(self->dtype), self->job, self->width, self->ahead,
              self->resident_blocks);
}

static bool is_few(const lm_cholesky_command *command) {
  return command->on.shape.count <= lm_cuda_of(&command->base)->card.multiprocessors;
}

static bool suits_panels(const lm_cholesky_command *command) {
  const lm_cholesky_operands *on = &command->on;
  if (on->n <= WARP || on->n > LM_CHOLESKY_PANELS_LARGEST || on->in_class.entries) return false;
  if (lm_cholesky_shares_factor(command) && !is_few(command)) return false;
  /* cuSOLVER shares one member among blocks: 131 us against 154 for n = 256 on an H200. */
  bool doubles = lm_dtypes[command->dtype].real == LM_F64;
  if (command->job == LM_CHOLESKY_FACTOR && doubles && on->shape.count == 1 && on->n > 224)
    return false;
  return command->job == LM_CHOLESKY_FACTOR || (on->columns > 0 && on->columns <= MOST_COLUMNS);
}

/* On an H200 in f64, the two kernels factor equally fast at n = 64 and substitute so at 96. In f32
 * the other one is faster as far as it goes. */
bool lm_cholesky_prefers_panels(const lm_cholesky_command *command) {
  return command->dtype != LM_F32 && suits_panels(command) &&
         command->on.n > (lm_cholesky_factors(command->job) ? 80 : 96);
}

static int threads_of(const lm_cholesky_command *command) {
  return (int)lm_round_up(command->on.n, WARP);
}

static int shared_bytes(const lm_cholesky_command *command, variant key) {
  return threads_of(command) * (key.width + 1) * (int)lm_dtype_size(command->dtype);
}

static bool fits(const lm_cholesky_command *command, variant key) {
  return shared_bytes(command, key) + STATIC_BYTES <=
         lm_cuda_of(&command->base)->card.block_shared_bytes;
}

/* On an H200, narrower panels and room for a third block were slower at n = 256. With a
 * multiprocessor to itself, a member in f64 gains 10 to 17% from wider ones at 192 and 256. */
static variant variant_of(const lm_cholesky_command *command) {
  int size = (int)lm_dtype_size(command->dtype);
  variant wide = {command->dtype, command->job, WARP, 8, 1};
  if (command->dtype == LM_F64 && command->on.n > 160 && is_few(command) && fits(command, wide))
    return wide;
  return (variant){command->dtype, command->job, PANEL_ROW_BYTES / size, size == 4 ? 8 : 4, 2};
}

lm_status lm_cholesky_panels_prepare(lm_cholesky_command *command) {
  static const lm_kernel_family family = {"cholesky_panels", write_kernel};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  if (!suits_panels(command)) return LM_OK;
  int64_t n = command->on.n, size = lm_dtype_size(command->dtype), count = command->on.shape.count;
  variant key = variant_of(command);
  if (!fits(command, key)) return LM_OK;
  int threads = threads_of(command);
  /* Blocks take members in turn, so that only those that run at once need room for a factor. */
  int64_t at_once = (int64_t)cuda->card.multiprocessors *
                    (key.resident_blocks * LM_CHOLESKY_PANELS_LARGEST / threads);
  plan->launch = (lm_launch){lm_min(count, at_once), threads, shared_bytes(command, key)};
  if (lm_cholesky_factors(command->job))
    command->base.workspace_bytes = plan->launch.blocks * n * threads * size;
  return lm_kernel_find(cuda, &family, &key, sizeof key, &plan->panels);
}

lm_status lm_cholesky_panels_run(const lm_cholesky_command *command) {
  const lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  lm_cholesky_panels_arguments arguments = {command->on, command->base.workspace};
  return lm_kernel_launch(lm_cuda_of(&command->base), plan->panels, plan->launch, &arguments);
}
