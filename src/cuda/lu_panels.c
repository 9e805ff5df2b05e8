/* Launches kernels/lu_panels.cu, which factors in place of cuBLAS's batched routine. */
#include "cuda/lu.h"

/* On an H200 it was 2.5 to 4 times as fast as cuBLAS up to n = 256, beyond which it has not been
 * measured. In double precision, other widths and room for 12 or 24 warps were no faster. */
enum {
  RESIDENT_THREADS = 512,
  WARP = 32,
  SPARE_ROWS = 8,      /* that the update reads beyond the panel */
  STATIC_BYTES = 5120, /* of shared memory, at most */
};

typedef struct variant {
  int dtype, width, threads, resident_blocks;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\n"
              "constexpr int WIDTH = %d, THREADS = %d, RESIDENT_BLOCKS = %d;\n"
              "#include \"cuda/kernels/lu_panels.cu\"\n",
              lm_dtype_name(self->dtype), self->width, self->threads, self->resident_blocks);
}

lm_status lm_lu_panels_prepare(lm_lu_command *command) {
  static const lm_kernel_family family = {"lu_panels", write_kernel};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_lu_plan *plan = lm_lu_plan_of(command);
  int64_t n = command->on.n, size = lm_dtype_size(command->dtype);
  if (n > LM_LU_PANELS_LARGEST) return LM_OK;
  int width = command->dtype == LM_F32 ? 32 : 16, threads = (int)lm_round_up(n, WARP);
  variant key = {command->dtype, width, threads, RESIDENT_THREADS / threads};
  int shared_bytes = (int)((n + SPARE_ROWS) * (width * size + 16));
  if (shared_bytes + STATIC_BYTES > cuda->card.block_shared_bytes) return LM_OK;
  plan->launch = (lm_launch){command->on.shape.count, threads, shared_bytes};
  return lm_kernel_find(cuda, &family, &key, sizeof key, &plan->panels);
}
