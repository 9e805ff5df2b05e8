/* Launches kernels/svd_block.cu, on the square members that svd_triangles.c makes. */
#include "cuda/scratch.h"
#include "cuda/spectral.h"
#include "cuda/svd_block_arguments.h"

/* The choices were measured on an H100 and an H200, in f32 and f64 from n = 33 to 1,024. */
enum {
  WARP = 32,
  MOST_COLUMNS = 2048,
  MOST_SLOW_COLUMNS = 256, /* not measured: keeps a launch short where f64 is slow */
  LEAST_WIDTH = 4,         /* with narrower panels, cuSOLVER is mostly as fast or faster */
  LEAST_LANES = 8,         /* fewer would meet in the banks of shared memory */
  MOST_SLOTS = 8,
  WIDTH = 16,
  MOST_UNCUT_COLUMNS = 40, /* are better as two wide panels than as four narrow ones */
  /* While there is a multiprocessor for each block, smaller shares end sooner. */
  SPREAD_WIDTH = 8,
  SPREAD_SLOTS = 6,
  STATIC_SHARED_BYTES = 4 * LM_SVD_BLOCK_WIDEST * 16 + 32, /* rotations of c128, and a ticket */
};

_Static_assert(MOST_UNCUT_COLUMNS / 2 <= LM_SVD_BLOCK_WIDEST,
               "a group has no place for its rotations");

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

/* One for G, and one for V. */
static int halves_of(const lm_spectral_command *command) {
  return lm_batch_given(&command->on.u) ? 2 : 1;
}

/* Of a column of either. */
static int64_t part_packs(const lm_spectral_command *command) {
  return lm_ceil_div(command->on.columns * lm_dtype_size(command->dtype), LM_SVD_BLOCK_PACK_BYTES);
}

static int64_t column_packs(const lm_spectral_command *command) {
  return halves_of(command) * part_packs(command) + 1;
}

/* Of panels of which two fit into a block's shared memory. */
static int64_t greatest_width(const lm_spectral_command *command) {
  int room = lm_cuda_of(&command->base)->card.block_shared_bytes - STATIC_SHARED_BYTES;
  return room / (2 * column_packs(command) * LM_SVD_BLOCK_PACK_BYTES);
}

bool lm_svd_block_fits(const lm_spectral_command *command) {
  int64_t columns = command->on.columns;
  bool is_slow = lm_card_is_slow_at(&lm_cuda_of(&command->base)->card, command->dtype);
  return command->job != LM_SPECTRAL_EIGH && columns > 0 &&
         columns <= (is_slow ? MOST_SLOW_COLUMNS : MOST_COLUMNS) &&
         greatest_width(command) >= LEAST_WIDTH;
}

static bool spreads(const lm_spectral_command *command) {
  return command->on.shape.count * lm_ceil_div(command->on.columns, (int64_t)2 * SPREAD_WIDTH) <=
         lm_cuda_of(&command->base)->card.multiprocessors;
}

static variant variant_of(const lm_spectral_command *command) {
  int64_t packs = part_packs(command);
  int64_t wanted = spreads(command) ? SPREAD_SLOTS : MOST_SLOTS;
  variant key = {.dtype = command->dtype, .lanes = LEAST_LANES};
  while (key.lanes < WARP && packs > wanted * key.lanes) key.lanes *= 2;
  int64_t slots = lm_ceil_div(packs, key.lanes);
  key.slots = slots <= MOST_SLOTS ? (int)slots : 0;
  /* The greater bound leaves a thread 64 registers. A long batch gains even if a few spill. */
  key.most_threads = key.slots <= (spreads(command) ? 2 : 4) ? 1024 : 512;
  return key;
}

static lm_svd_panels cut_of(const lm_spectral_command *command) {
  const lm_spectral_operands *on = &command->on;
  variant key = variant_of(command);
  int64_t widest = on->columns <= MOST_UNCUT_COLUMNS ? MOST_UNCUT_COLUMNS / 2 : WIDTH;
  if (spreads(command) && key.lanes > LEAST_LANES) widest = SPREAD_WIDTH;
  widest = lm_min(widest, greatest_width(command));
  widest = lm_min(widest, key.most_threads / halves_of(command) / key.lanes);
  int64_t pairs = lm_ceil_div(on->columns, 2 * widest);
  return (lm_svd_panels){.columns = (int)on->columns,
                         .width = (int)lm_ceil_div(on->columns, 2 * pairs),
                         .pairs = (int)pairs,
                         .g_packs = (int)part_packs(command),
                         .packs = (int)column_packs(command)};
}

static int task_bytes(const lm_svd_panels *cut) {
  return 2 * cut->width * cut->packs * LM_SVD_BLOCK_PACK_BYTES;
}

/* The workspace has these first, and then the panels. */
static int64_t progress_bytes(int64_t count) {
  return lm_round_up(count * (int64_t)sizeof(lm_svd_progress), LM_SCRATCH_ALIGNMENT);
}

static lm_status reserve(const lm_spectral_command *command, int64_t count, size_t *bytes) {
  lm_svd_panels cut = cut_of(command);
  *bytes = (size_t)(progress_bytes(count) + count * cut.pairs * task_bytes(&cut));
  return LM_OK;
}

static lm_status prepare(lm_spectral_command *command) {
  static const lm_kernel_family family = {"svd_block", write_kernel, NULL};
  variant key = variant_of(command);
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key,
                        &lm_spectral_plan_of(command)->jacobi);
}

static lm_status run(const lm_spectral_command *command, const lm_spectral_step_arguments *chunk,
                     char *workspace) {
  lm_svd_panels cut = cut_of(command);
  int64_t half = lm_round_up((int64_t)cut.width * variant_of(command).lanes, WARP);
  lm_launch launch = {.blocks = chunk->count * cut.pairs,
                      .threads = (int)half * halves_of(command),
                      .shared_bytes = task_bytes(&cut)};
  bool has_vectors = lm_batch_given(&command->on.u);
  lm_svd_block_arguments arguments = {.cut = cut,
                                      .completes = has_vectors && command->job == LM_SPECTRAL_SVD,
                                      .exponents = chunk->exponents,
                                      .codes = chunk->codes,
                                      .a = chunk->a,
                                      .values = chunk->values,
                                      .u = has_vectors ? chunk->u : NULL,
                                      .vh = chunk->vh,
                                      .progress = (lm_svd_progress *)workspace,
                                      .panels = workspace + progress_bytes(chunk->count)};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  LM_TRY(lm_scratch_clear(cuda, workspace, progress_bytes(chunk->count)));
  return lm_kernel_launch(cuda, lm_spectral_plan_of(command)->jacobi, launch, &arguments);
}

const lm_spectral_solver lm_svd_block_solver = {prepare, reserve, run};
