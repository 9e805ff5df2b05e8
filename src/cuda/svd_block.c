#include "cuda/svd_block.h"

#include "cuda/scratch.h"
#include "cuda/svd_block_arguments.h"

#include <stdlib.h>

enum {
  WARP = 32,
  MOST_COLUMNS = 256,
  LEAST_WIDTH = 2,
  LEAST_LANES = 8, /* fewer would meet in the banks of shared memory */
  SPREAD_WIDTH = 8,
  STATIC_SHARED_BYTES = 16,
};

typedef struct variant {
  lm_dtype dtype;
  int lanes, g_slots, slots, most_threads;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source, "constexpr int LANES = %d, G_SLOTS = %d, SLOTS = %d, MOST_THREADS = %d;\n",
              self->lanes, self->g_slots, self->slots, self->most_threads);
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
  return packs_of(command, on->rows) +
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
         (int64_t)4 * SPREAD_WIDTH * card_of(command)->multiprocessors;
}

static int lanes_of(const lm_spectral_command *command) {
  if (read_trial().lanes) return read_trial().lanes;
  int64_t packs = packs_of(command, command->on.rows);
  return packs >= (has_few_members(command) ? 32 : 128) ? WARP : LEAST_LANES;
}

static variant variant_of(const lm_spectral_command *command) {
  variant key = {.dtype = command->dtype, .lanes = lanes_of(command), .most_threads = 1024};
  int64_t slots = lm_ceil_div(column_packs(command), key.lanes);
  if (slots > (read_trial().slots ? read_trial().slots : 16)) return key;
  key.slots = (int)slots;
  key.g_slots = (int)lm_ceil_div(packs_of(command, command->on.rows), key.lanes);
  key.most_threads = slots <= 3 ? 1024 : slots <= 10 ? 512 : 256;
  return key;
}

static lm_svd_panels cut_of(const lm_spectral_command *command) {
  const lm_spectral_operands *on = &command->on;
  int64_t widest = has_few_members(command) ? SPREAD_WIDTH : 32;
  if (read_trial().width) widest = read_trial().width;
  widest = lm_min(widest, width_within(command, card_of(command)->block_shared_bytes));
  widest = lm_min(widest, variant_of(command).most_threads / lanes_of(command));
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

/* Where the parts of the workspace start, after the members' progress. */
typedef struct layout {
  int64_t squares, panels, end;
} layout;

static layout lay_out(const lm_spectral_command *command, const lm_svd_panels *cut, int64_t count) {
  int64_t real_size = lm_dtype_size(lm_dtypes[command->dtype].real);
  layout at = {lm_round_up(count * (int64_t)sizeof(lm_svd_progress), LM_SCRATCH_ALIGNMENT), 0, 0};
  at.panels = at.squares + lm_round_up(count * cut->columns * real_size, LM_SCRATCH_ALIGNMENT);
  at.end = at.panels + count * cut->pairs * task_bytes(cut);
  return at;
}

int64_t lm_svd_block_bytes(const lm_spectral_command *command, int64_t count) {
  lm_svd_panels cut = cut_of(command);
  return lay_out(command, &cut, count).end;
}

lm_status lm_svd_block_prepare(lm_spectral_command *command) {
  static const lm_kernel_family family = {"svd_block", write_kernel, NULL};
  variant key = variant_of(command);
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key,
                        &lm_spectral_plan_of(command)->jacobi);
}

lm_status lm_svd_block_run(const lm_spectral_command *command,
                           const lm_spectral_step_arguments *chunk, char *workspace) {
  const lm_card *card = card_of(command);
  lm_svd_panels cut = cut_of(command);
  layout at = lay_out(command, &cut, chunk->count);
  lm_launch launch = {.threads = (int)lm_round_up((int64_t)cut.width * lanes_of(command), WARP),
                      .shared_bytes = task_bytes(&cut)};
  int64_t resident =
      card->multiprocessors *
      lm_max(1, lm_min(variant_of(command).most_threads / launch.threads,
                       card->multiprocessor_shared_bytes / (launch.shared_bytes + 1040)));
  int64_t team = read_trial().team ? read_trial().team : lm_ceil_div(resident, chunk->count);
  bool has_vectors = lm_batch_given(&command->on.u);
  lm_svd_block_arguments arguments = {.cut = cut,
                                      .team = (int)lm_min(team, cut.pairs),
                                      .completes = has_vectors && command->job == LM_SPECTRAL_SVD,
                                      .exponents = chunk->exponents,
                                      .codes = chunk->codes,
                                      .a = chunk->a,
                                      .values = chunk->values,
                                      .u = has_vectors ? chunk->u : NULL,
                                      .vh = chunk->vh,
                                      .progress = (lm_svd_progress *)workspace,
                                      .squares = workspace + at.squares,
                                      .panels = workspace + at.panels};
  launch.blocks = chunk->count * arguments.team;
  lm_cuda *cuda = lm_cuda_of(&command->base);
  LM_TRY(lm_scratch_clear(cuda, workspace, at.squares));
  return lm_kernel_launch(cuda, lm_spectral_plan_of(command)->jacobi, launch, &arguments);
}
