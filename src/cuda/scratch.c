#include "cuda/scratch.h"

enum {
  CHUNK_BYTES = 240 << 20,
  MOST_BLOCKS = 1 << 20,
  /* Elements of a failed result for each block that spoils it, and the most such blocks. */
  SPOILED_BY_BLOCK = 65536,
  MOST_SPOILERS = 256,
};

void lm_scratch_write_typed(lm_text *source, const void *dtype, const char *name) {
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\n#include \"cuda/kernels/%s.cu\"\n",
              lm_dtype_name(*(const lm_dtype *)dtype), name);
}

static void write_kernel(lm_text *source, const void *key) {
  lm_scratch_write_typed(source, key, "scratch");
}

lm_status lm_scratch_find(lm_cuda *cuda, lm_dtype dtype, const lm_kernel **kernel) {
  static const lm_kernel_family family = {"scratch", write_kernel};
  return lm_kernel_find(cuda, &family, &dtype, sizeof dtype, kernel);
}

int64_t lm_scratch_chunk_members(int64_t count, int64_t scratch_bytes, int64_t input_bytes) {
  double budget = fmax(CHUNK_BYTES, (double)count * (double)input_bytes / 2);
  int64_t most = (int64_t)fmax(1, fmin(budget / (double)scratch_bytes, MOST_BLOCKS));
  return lm_ceil_div(count, lm_ceil_div(count, most));
}

void *lm_scratch_take(const lm_command *command, int64_t *used, int64_t bytes) {
  char *start = command->workspace ? command->workspace + *used : NULL;
  *used += lm_round_up(bytes, LM_SCRATCH_ALIGNMENT);
  return start;
}

char *lm_scratch_nowhere(void) {
  static _Alignas(LM_SCRATCH_ALIGNMENT) const char nowhere[1];
  return (char *)nowhere;
}

lm_status lm_scratch_clear(lm_cuda *cuda, void *start, int64_t bytes) {
  if (bytes == 0) return LM_OK;
  return LM_CU(cuda, cuMemsetD8Async, (CUdeviceptr)start, 0, (size_t)bytes, cuda->base.stream);
}

lm_status lm_scratch_move(lm_cuda *cuda, const lm_kernel *kernel, const lm_chunk *chunk,
                          const lm_scratch_copy *copy) {
  int64_t tiles = lm_ceil_div(copy->outward ? copy->rows : copy->height, LM_SCRATCH_TILE) *
                  lm_ceil_div(copy->columns, LM_SCRATCH_TILE);
  if (tiles == 0) return LM_OK;
  lm_launch launch = {lm_min(tiles * chunk->count, MOST_BLOCKS), LM_SCRATCH_THREADS};
  return lm_kernel_launch(cuda, kernel, launch, &(lm_scratch_arguments){*chunk, .copy = *copy});
}

lm_status lm_scratch_conclude(lm_cuda *cuda, const lm_kernel *kernel, const lm_chunk *chunk,
                              const lm_scratch_conclusion *conclusion) {
  int64_t elements = 0;
  for (int i = 0; i < LM_COUNT(conclusion->results); i++)
    elements += conclusion->results[i].rows * conclusion->results[i].columns;
  lm_launch launch = {chunk->count, LM_SCRATCH_THREADS,
                      .blocks_y = (int)lm_min(elements / SPOILED_BY_BLOCK, MOST_SPOILERS)};
  return lm_kernel_launch(cuda, kernel, launch,
                          &(lm_scratch_arguments){*chunk, true, .conclusion = *conclusion});
}
