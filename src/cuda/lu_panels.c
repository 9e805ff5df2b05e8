/* Launches kernels/lu_panels.cu, which factors in place of cuBLAS's batched routine. */
#include "cuda/lu.h"

/* On an H200 in double precision, other widths and room for 12 or 24 warps were no faster. */
enum {
  RESIDENT_THREADS = 512,
  LARGEST = RESIDENT_THREADS, /* each row has a thread */
  LARGEST_ALONE = 256, /* up to here one real member is 1.3 times as fast as on cuSOLVER, or more */
  WARP = 32,
  SPARE_ROWS = 8,      /* that the update reads beyond the panel */
  STATIC_BYTES = 9216, /* of shared memory, at most */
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

static int width_of(lm_dtype dtype) { return dtype == LM_F32 ? 32 : 16; }

static int shared_bytes_of(const lm_lu_command *command) {
  int64_t row_bytes = width_of(command->dtype) * (int64_t)lm_dtype_size(command->dtype) + 16;
  return (int)((command->on.n + SPARE_ROWS) * row_bytes);
}

bool lm_lu_panels_fit(const lm_lu_command *command) {
  const lm_card *card = &lm_cuda_of(&command->base)->card;
  return command->on.n <= LARGEST &&
         shared_bytes_of(command) + STATIC_BYTES <= card->block_shared_bytes;
}

/* A few members take no longer than one, and on an H100 that one takes as long as n / even_at calls
 * of cuSOLVER. */
bool lm_lu_panels_beat_cusolver(const lm_lu_command *command) {
  static const int64_t even_at[LM_DTYPES] = {
      [LM_F32] = 430, [LM_F64] = 320, [LM_C64] = 260, [LM_C128] = 190};
  int64_t n = command->on.n, count = command->on.shape.count;
  if (count > 1) return count > n / even_at[command->dtype];
  return n <= LARGEST_ALONE && !lm_dtype_is_complex(command->dtype);
}

lm_status lm_lu_panels_prepare(lm_lu_command *command) {
  static const lm_kernel_family family = {"lu_panels", write_kernel};
  if (!lm_lu_panels_fit(command)) return LM_OK;
  lm_lu_plan *plan = lm_lu_plan_of(command);
  int threads = (int)lm_round_up(command->on.n, WARP);
  variant key = {command->dtype, width_of(command->dtype), threads, RESIDENT_THREADS / threads};
  plan->launch = (lm_launch){command->on.shape.count, threads, shared_bytes_of(command)};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key, &plan->panels);
}
