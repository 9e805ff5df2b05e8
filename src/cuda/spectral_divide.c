/* Launches kernels/eigh_reduce.cu, eigh_divide.cu and eigh_vectors.cu on a chunk at a time. They
 * are compiled for a class of sizes. */
#include "cuda/scratch.h"
#include "cuda/spectral.h"

enum {
  WARP = 32,
  MOST_TILES = 16,
  MOST_LANE_BYTES = 128,       /* of a column; a lane holds several in registers */
  STATIC_BYTES = 256,          /* of the reduction's shared memory */
  LARGEST_LONE_BYTES = 850000, /* a block takes as long over this as Xsyevd does on an H200 */
};

typedef struct variant {
  int dtype, tiles, spills;
} variant;

static void write_kernel(lm_text *source, const variant *key, const char *name) {
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\nconstexpr int TILES = %d;\n"
              "constexpr bool SPILLS = %d;\n#include \"cuda/kernels/%s.cu\"\n",
              lm_dtype_name(key->dtype), key->tiles, key->spills, name);
}

static void write_reduce(lm_text *source, const void *key) {
  write_kernel(source, key, "eigh_reduce");
}

static void write_divide(lm_text *source, const void *key) {
  write_kernel(source, key, "eigh_divide");
}

static void write_vectors(lm_text *source, const void *key) {
  write_kernel(source, key, "eigh_vectors");
}

/* --- Geometry, measured on an H200 --- */

static const lm_card *card_of(const lm_spectral_command *command) {
  return &lm_cuda_of(&command->base)->card;
}

static int64_t real_size(const lm_spectral_command *command) {
  return lm_dtype_size(lm_dtypes[command->dtype].real);
}

static int tiles_of(const lm_spectral_command *command) {
  int tiles = MOST_TILES;
  while (command->on.columns <= (int64_t)LM_EIGH_FEWER_TILES(tiles) * WARP)
    tiles = LM_EIGH_FEWER_TILES(tiles);
  return tiles;
}

static int64_t lane_bytes(const lm_spectral_command *command) {
  return tiles_of(command) * (int64_t)lm_dtype_size(command->dtype);
}

/* The reduction's shared memory holds four vectors and then columns. */
static int reduce_bytes(const lm_spectral_command *command, int columns) {
  int n = (int)command->on.columns;
  return (4 * lm_eigh_whole_groups(n) + columns * (n | 1)) * (int)lm_dtype_size(command->dtype);
}

static int divide_bytes(const lm_spectral_command *command) {
  return tiles_of(command) * WARP * LM_EIGH_DIVIDE_BYTES((int)real_size(command));
}

static int shared_columns(const lm_spectral_command *command) {
  int fixed = reduce_bytes(command, 0), each = reduce_bytes(command, 1) - fixed;
  int room = card_of(command)->block_shared_bytes - STATIC_BYTES - fixed;
  return (int)lm_min(lm_eigh_whole_groups((int)command->on.columns), room / each & -LM_EIGH_GROUP);
}

static int64_t members_for_each_multiprocessor(const lm_spectral_command *command) {
  return lm_ceil_div(command->on.shape.count, card_of(command)->multiprocessors);
}

/* Every warp repeats a part of each step, so a block has just enough to give its multiprocessor 16.
 */
static int reduce_threads(const lm_spectral_command *command) {
  int bytes = reduce_bytes(command, shared_columns(command)) + STATIC_BYTES;
  int64_t blocks = lm_min(members_for_each_multiprocessor(command),
                          card_of(command)->multiprocessor_shared_bytes / bytes);
  int threads = 2 * WARP;
  int most = command->on.columns <= 64 ? 8 * WARP : LM_EIGH_REDUCE_THREADS(lane_bytes(command));
  while (threads < most && threads * blocks < (int64_t)16 * WARP) threads *= 2;
  return threads;
}

static int team_lanes(const lm_spectral_command *command) {
  int64_t members = members_for_each_multiprocessor(command);
  int lanes = members <= 3 ? 4 : members <= 8 ? 2 : 1;
  while (lanes * command->on.columns > LM_EIGH_DIVIDE_THREADS) lanes /= 2;
  return lanes;
}

/* The Jacobi kernel is faster for small members. A very few large ones are sooner done by cuSOLVER,
 * in turn on the whole card, than by a block each. */
static bool is_fastest(const lm_spectral_command *command) {
  int64_t n = command->on.columns, bytes = n * n * lm_dtype_size(command->dtype);
  return n > (command->dtype == LM_F32 ? 24 : 16) &&
         lm_ceil_div(bytes, LARGEST_LONE_BYTES) <= command->on.shape.count;
}

bool lm_divide_fits(const lm_spectral_command *command) {
  return command->job == LM_SPECTRAL_EIGH && command->on.columns <= (int64_t)MOST_TILES * WARP &&
         is_fastest(command) && lane_bytes(command) <= MOST_LANE_BYTES &&
         divide_bytes(command) <= card_of(command)->block_shared_bytes;
}

/* The arguments for chunks of `count` members. `*used` gets the size of their workspace. */
static lm_eigh_arguments arguments_of(const lm_spectral_command *command, int64_t count,
                                      int64_t *used) {
  const lm_command *base = &command->base;
  int64_t n = command->on.columns, size = lm_dtype_size(command->dtype);
  lm_eigh_arguments chunk = {.on = command->on,
                             .shared_columns = shared_columns(command),
                             .team_lanes = team_lanes(command)};
  *used = 0;
  chunk.exponents = lm_scratch_take(base, used, count * (int64_t)sizeof(int32_t));
  chunk.tridiagonals = lm_scratch_take(base, used, count * 2 * n * real_size(command));
  if (lm_batch_given(&command->on.u) || chunk.shared_columns < n)
    chunk.reflectors =
        lm_scratch_take(base, used, count * lm_eigh_whole_groups((int)n + 1) * n * size);
  if (!lm_batch_given(&command->on.u)) return chunk;
  chunk.factors =
      lm_scratch_take(base, used, count * lm_eigh_factor_columns((int)n) * n * real_size(command));
  chunk.orders = lm_scratch_take(base, used, count * n * (int64_t)sizeof(int32_t));
  return chunk;
}

/* --- The command --- */

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family reduce = {"eigh_reduce", write_reduce, NULL},
                                divide = {"eigh_divide", write_divide, NULL},
                                vectors = {"eigh_vectors", write_vectors, NULL};
  lm_spectral_command *command = (lm_spectral_command *)base;
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  lm_cuda *cuda = lm_cuda_of(base);
  int64_t n = command->on.columns, each;
  arguments_of(command, 1, &each);
  plan->chunk = lm_scratch_chunk_members(command->on.shape.count, each,
                                         n * n * lm_dtype_size(command->dtype));
  arguments_of(command, plan->chunk, &base->workspace_bytes);
  variant key = {command->dtype, tiles_of(command), false};
  LM_TRY(lm_kernel_find(cuda, &divide, &key, sizeof key, &plan->divide));
  if (lm_batch_given(&command->on.u))
    LM_TRY(lm_kernel_find(cuda, &vectors, &key, sizeof key, &plan->vectors));
  key.spills = shared_columns(command) < n;
  return lm_kernel_find(cuda, &reduce, &key, sizeof key, &plan->reduce);
}

static lm_status run_chunk(const lm_spectral_command *command, const lm_eigh_arguments *chunk) {
  const lm_spectral_plan *plan = lm_spectral_plan_of(command);
  lm_cuda *cuda = lm_cuda_of(&command->base);
  int64_t n = command->on.columns;
  int64_t warps = chunk->count * lm_ceil_div(n, LM_EIGH_WARP_VECTORS(lane_bytes(command)));
  lm_launch reduce = {.blocks = chunk->count,
                      .threads = reduce_threads(command),
                      .shared_bytes = reduce_bytes(command, chunk->shared_columns)};
  lm_launch divide = {.blocks = chunk->count,
                      .threads = (int)lm_round_up(n * chunk->team_lanes, WARP),
                      .shared_bytes = divide_bytes(command)};
  lm_launch vectors = {.blocks = lm_ceil_div(warps, LM_EIGH_VECTOR_WARPS),
                       .threads = LM_EIGH_VECTOR_WARPS * WARP};
  LM_TRY(lm_kernel_launch(cuda, plan->reduce, reduce, chunk));
  LM_TRY(lm_kernel_launch(cuda, plan->divide, divide, chunk));
  return plan->vectors ? lm_kernel_launch(cuda, plan->vectors, vectors, chunk) : LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  int64_t most = lm_spectral_plan_of(command)->chunk, count = command->on.shape.count, used;
  lm_eigh_arguments chunk = arguments_of(command, most, &used);
  for (; chunk.first < count; chunk.first += chunk.count) {
    chunk.count = lm_min(most, count - chunk.first);
    LM_TRY(run_chunk(command, &chunk));
  }
  return LM_OK;
}

const lm_executor lm_spectral_divide = {prepare, run};
