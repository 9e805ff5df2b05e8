#include "cuda/svd_block.h"

#include "cuda/scratch.h"
#include "cuda/svd_block_arguments.h"

#include <stdlib.h>

enum {
  WARP = 32,
  MOST_COLUMNS = 512,
  LEAST_WIDTH = 2,
  LEAST_LANES = 8, /* fewer would meet in the banks of shared memory */
  STATIC_SHARED_BYTES = 2080,
  RESERVED_SHARED_BYTES = 1024, /* by the driver, for each block */
};

typedef struct variant {
  lm_dtype dtype;
  int lanes, slots, most_threads;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source, "constexpr int LANES = %d, SLOTS = %d, MOST_THREADS = %d;\n", self->lanes,
              self->slots, self->most_threads);
  lm_scratch_write_typed(source, &self->dtype, "svd_block");
}

typedef struct trial {
  int width, lanes, team, slots;
} trial;

/* LUMAT_SVD_TUNING is how bench/tune_spectral.lua tries other cuts: these fields, 0 to keep one. */
static trial read_trial(void) {
  char *text = getenv("LUMAT_SVD_TUNING");
  trial given = {0};
  int *fields[] = {&given.width, &given.lanes, &given.team, &given.slots};
  for (int i = 0; text && i < LM_COUNT(fields); i++) *fields[i] = (int)strtol(text, &text, 10);
  return given;
}

static const lm_card *card_of(const lm_spectral_command *command) {
  return &lm_cuda_of(&command->base)->card;
}

static int64_t packs_of(const lm_spectral_command *command, int64_t elements) {
  return lm_ceil_div(elements * lm_dtype_size(command->dtype), LM_SVD_BLOCK_PACK_BYTES);
}

static int64_t column_packs(const lm_spectral_command *command) {
  const lm_spectral_operands *on = &command->on;
  return packs_of(command, on->rows) + 1 +
         (lm_batch_given(&on->u) ? packs_of(command, on->columns) : 0);
}

/* The widest panels of which two fit into this much shared memory. */
static int64_t width_within(const lm_spectral_command *command, int bytes) {
  return (bytes - STATIC_SHARED_BYTES) / (2 * column_packs(command) * LM_SVD_BLOCK_PACK_BYTES);
}

bool lm_svd_block_fits(const lm_spectral_command *command) {
  int64_t columns = command->on.columns;
  return command->job != LM_SPECTRAL_EIGH && columns > 0 &&
         columns <= (read_trial().width ? 1024 : MOST_COLUMNS) &&
         width_within(command, card_of(command)->block_shared_bytes) >= LEAST_WIDTH;
}

static bool has_few_members(const lm_spectral_command *command) {
  return command->on.shape.count * command->on.columns <=
         (int64_t)32 * card_of(command)->multiprocessors;
}

static variant variant_of(const lm_spectral_command *command) {
  int64_t packs = packs_of(command, command->on.rows), wanted = has_few_members(command) ? 3 : 8;
  variant key = {.dtype = command->dtype, .lanes = LEAST_LANES, .most_threads = 1024};
  while (key.lanes < WARP && packs > wanted * key.lanes) key.lanes *= 2;
  if (read_trial().lanes) key.lanes = read_trial().lanes;
  int64_t slots = lm_ceil_div(packs, key.lanes);
  if (slots > 8 || read_trial().slots == 1) return key;
  key.slots = (int)slots;
  key.most_threads = slots <= (read_trial().slots ? read_trial().slots - 1 : 3) ? 1024 : 512;
  return key;
}

static int halves_of(const lm_spectral_command *command) {
  return lm_batch_given(&command->on.u) ? 2 : 1;
}

static lm_svd_panels cut_of(const lm_spectral_command *command) {
  const lm_spectral_operands *on = &command->on;
  int64_t widest = has_few_members(command) ? 256 / variant_of(command).lanes : 32;
  if (read_trial().width) widest = read_trial().width;
  widest = lm_min(widest, width_within(command, card_of(command)->block_shared_bytes));
  widest = lm_min(widest, variant_of(command).most_threads / halves_of(command) /
                              variant_of(command).lanes);
  int64_t pairs = lm_ceil_div(on->columns, 2 * widest);
  return (lm_svd_panels){.rows = (int)on->rows,
                         .columns = (int)on->columns,
                         .width = (int)lm_ceil_div(on->columns, 2 * pairs),
                         .pairs = (int)pairs,
                         .g_packs = (int)packs_of(command, on->rows),
                         .packs = (int)column_packs(command)};
}

static int task_bytes(const lm_svd_panels *cut) {
  return 2 * cut->width * cut->packs * LM_SVD_BLOCK_PACK_BYTES;
}

/* The workspace has these first, and then the panels. */
static int64_t progress_bytes(int64_t count) {
  return lm_round_up(count * (int64_t)sizeof(lm_svd_progress), LM_SCRATCH_ALIGNMENT);
}

int64_t lm_svd_block_bytes(const lm_spectral_command *command, int64_t count) {
  lm_svd_panels cut = cut_of(command);
  return progress_bytes(count) + count * cut.pairs * task_bytes(&cut);
}

lm_status lm_svd_block_prepare(lm_spectral_command *command) {
  static const lm_kernel_family family = {"svd_block", write_kernel, NULL};
  variant key = variant_of(command);
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key,
                        &lm_spectral_plan_of(command)->jacobi);
}

/* As many blocks for a member as leaves all members running at once, with equal shares of a step.
 */
static int team_of(const lm_spectral_command *command, const lm_launch *launch, int pairs,
                   int64_t count) {
  const lm_card *card = card_of(command);
  int bytes = launch->shared_bytes + STATIC_SHARED_BYTES + RESERVED_SHARED_BYTES;
  int64_t resident = lm_min(variant_of(command).most_threads / launch->threads,
                            card->multiprocessor_shared_bytes / bytes);
  int64_t most = lm_max(1, resident * card->multiprocessors / count);
  if (read_trial().team) most = read_trial().team;
  return (int)lm_ceil_div(pairs, lm_ceil_div(pairs, most));
}

lm_status lm_svd_block_run(const lm_spectral_command *command,
                           const lm_spectral_step_arguments *chunk, char *workspace) {
  lm_svd_panels cut = cut_of(command);
  int64_t half = lm_round_up((int64_t)cut.width * variant_of(command).lanes, WARP);
  lm_launch launch = {.threads = (int)half * halves_of(command), .shared_bytes = task_bytes(&cut)};
  bool has_vectors = lm_batch_given(&command->on.u);
  lm_svd_block_arguments arguments = {.cut = cut,
                                      .team = team_of(command, &launch, cut.pairs, chunk->count),
                                      .completes = has_vectors && command->job == LM_SPECTRAL_SVD,
                                      .exponents = chunk->exponents,
                                      .codes = chunk->codes,
                                      .a = chunk->a,
                                      .values = chunk->values,
                                      .u = has_vectors ? chunk->u : NULL,
                                      .vh = chunk->vh,
                                      .progress = (lm_svd_progress *)workspace,
                                      .panels = workspace + progress_bytes(chunk->count)};
  launch.blocks = chunk->count * arguments.team;
  lm_cuda *cuda = lm_cuda_of(&command->base);
  LM_TRY(lm_scratch_clear(cuda, workspace, progress_bytes(chunk->count)));
  return lm_kernel_launch(cuda, lm_spectral_plan_of(command)->jacobi, launch, &arguments);
}
