/* Launches kernels/tridiagonal.cu, which is compiled once for each type. */
#include "cuda/spectral.h"

enum { WARP = 32, STATIC_BYTES = 64 /* of shared memory, at most */ };

typedef struct variant {
  int dtype, vectors;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\nconstexpr bool VECTORS = %d;\n"
              "#include \"cuda/kernels/tridiagonal.cu\"\n",
              lm_dtype_name(self->dtype), self->vectors);
}

/* The shared memory is the kernel's `Member`. */
static lm_launch launch_of(const lm_spectral_command *command) {
  int64_t n = command->on.columns, warps = lm_ceil_div(n, WARP);
  int64_t bytes = ((n | 1) + 3) * n * lm_dtype_size(command->dtype) +
                  2 * warps * n * lm_dtype_size(lm_dtypes[command->dtype].real);
  return (lm_launch){command->on.shape.count, (int)(warps * WARP), (int)bytes};
}

/* Against cuSOLVER's batched routine on an H200. The QL steps of one member take 1.3 to 2.6 times
 * as long as it does from n = 64 to 128, so there only a long batch wins; or one member, which it
 * gives to a slower routine. Beyond 128 it is many times slower in f64. */
static bool beats_vendor(const lm_spectral_command *command) {
  int64_t n = command->on.columns, count = command->on.shape.count;
  bool single = lm_dtypes[command->dtype].real == LM_F32;
  if (n <= 48) return true;
  if (count == 1) return n <= (single ? 128 : 80);
  if (n > 128 && !single) return count >= 4;
  return count > lm_cuda_of(&command->base)->card.multiprocessors && n <= (single ? 160 : 112);
}

bool lm_tridiagonal_fits(const lm_spectral_command *command) {
  int64_t n = command->on.columns;
  return command->job == LM_SPECTRAL_EIGH && n > LM_SPECTRAL_OWN_COLUMNS &&
         n <= LM_TRIDIAGONAL_LARGEST && beats_vendor(command) &&
         launch_of(command).shared_bytes + STATIC_BYTES <=
             lm_cuda_of(&command->base)->card.block_shared_bytes;
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"tridiagonal", write_kernel, NULL};
  lm_spectral_command *command = (lm_spectral_command *)base;
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  variant key = {command->dtype, lm_batch_given(&command->on.u)};
  plan->launch = launch_of(command);
  return lm_kernel_find(lm_cuda_of(base), &family, &key, sizeof key, &plan->tridiagonal);
}

static lm_status run(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  const lm_spectral_plan *plan = lm_spectral_plan_of(command);
  return lm_kernel_launch(lm_cuda_of(base), plan->tridiagonal, plan->launch, &command->on);
}

const lm_executor lm_spectral_tridiagonal = {prepare, run};
