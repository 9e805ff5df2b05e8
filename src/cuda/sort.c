#include "core/commands/sort.h"
#include "cuda/kernel.h"

/* A tile of this many keys and places, with the counts, just fits 48 KiB of shared memory. */
enum { DIGIT_BITS = 8, THREADS = 1 << DIGIT_BITS, ROUNDS = 12, TILE = THREADS * ROUNDS };
enum { BLOCKS_PER_MULTIPROCESSOR = 3 };
enum { COUNTS, SUMS, MOVES, STAGES };

typedef struct plan {
  const lm_kernel *kernels[STAGES];
} plan;

static void write_source(lm_text *source, const void *stage) {
  static const char *const names[STAGES] = {"COUNTS", "SUMS", "MOVES"};
  lm_text_add(source,
              "#define %s\n"
              "constexpr int DIGIT_BITS = %d, ROUNDS = %d, RESIDENT = %d;\n"
              "#include \"cuda/kernels/sort.cu\"\n",
              names[*(const int *)stage], DIGIT_BITS, ROUNDS, BLOCKS_PER_MULTIPROCESSOR);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"sort", write_source};
  lm_sort_command *command = (lm_sort_command *)base;
  plan *chosen = LM_PLAN(plan, base);
  lm_sort_choose_passes(command, DIGIT_BITS);
  base->workspace_bytes =
      (lm_ceil_div(command->length, TILE) + 1) * THREADS * (int64_t)sizeof(int32_t);
  for (int stage = 0; stage < STAGES; stage++)
    LM_TRY(
        lm_kernel_find(lm_cuda_of(base), &family, &stage, sizeof stage, &chosen->kernels[stage]));
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_sort_command *command = (const lm_sort_command *)base;
  const plan *chosen = LM_PLAN(const plan, base);
  for (int pass = 0; pass < command->passes; pass++) {
    lm_sort_pass on = lm_sort_pass_of(command, pass, TILE);
    for (int stage = 0; stage < STAGES; stage++) {
      lm_launch launch = {stage == SUMS ? on.mask + 1 : lm_ceil_div(on.length, TILE), THREADS};
      LM_TRY(lm_kernel_launch(lm_cuda_of(base), chosen->kernels[stage], launch, &on));
    }
  }
  return LM_OK;
}

const lm_executor lm_cuda_sort = {prepare, run};
