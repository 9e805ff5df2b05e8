#include "core/commands/sort.h"
#include "cuda/kernel.h"

/* A tile of this many keys and places, with the counts, just fits 48 KiB of shared memory. */
enum { DIGIT_BITS = 8, THREADS = 1 << DIGIT_BITS, ROUNDS = 12, TILE = THREADS * ROUNDS };
enum { BLOCKS_PER_MULTIPROCESSOR = 3 };

typedef struct plan {
  const lm_kernel *count, *move;
  int64_t share, blocks;
} plan;

static void write_source(lm_text *source, const void *key) {
  lm_text_add(source,
              "#define MOVES %d\n"
              "constexpr int DIGIT_BITS = %d, ROUNDS = %d, RESIDENT = %d;\n"
              "#include \"cuda/kernels/sort.cu\"\n",
              *(const bool *)key, DIGIT_BITS, ROUNDS, BLOCKS_PER_MULTIPROCESSOR);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"sort", write_source};
  lm_sort_command *command = (lm_sort_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  plan *chosen = LM_PLAN(plan, base);
  int64_t most_blocks = (int64_t)cuda->card.multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
  chosen->share = lm_round_up(lm_ceil_div(command->length, most_blocks), TILE);
  chosen->blocks = lm_ceil_div(command->length, chosen->share);
  lm_sort_choose_passes(command, DIGIT_BITS);
  base->workspace_bytes = chosen->blocks * THREADS * (int64_t)sizeof(int32_t);
  LM_TRY(lm_kernel_find(cuda, &family, &(bool){false}, sizeof(bool), &chosen->count));
  return lm_kernel_find(cuda, &family, &(bool){true}, sizeof(bool), &chosen->move);
}

static lm_status run(const lm_command *base) {
  const lm_sort_command *command = (const lm_sort_command *)base;
  const plan *chosen = LM_PLAN(const plan, base);
  lm_launch launch = {chosen->blocks, THREADS};
  for (int pass = 0; pass < command->passes; pass++) {
    lm_sort_pass on = lm_sort_pass_of(command, pass, chosen->share);
    LM_TRY(lm_kernel_launch(lm_cuda_of(base), chosen->count, launch, &on));
    LM_TRY(lm_kernel_launch(lm_cuda_of(base), chosen->move, launch, &on));
  }
  return LM_OK;
}

const lm_executor lm_cuda_sort = {prepare, run};
