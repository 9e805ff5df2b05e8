/* Launches kernels/eigh_reduce.cu, eigh_divide.cu and eigh_vectors.cu on a chunk at a time. They
 * are compiled for each number of warps' lengths that covers a column. */
#include "cuda/scratch.h"
#include "cuda/spectral.h"

#include <stdio.h>
#include <stdlib.h>

enum { WARP = 32, LARGEST = 256, STATIC_BYTES = 256 /* of the reduction's shared memory */ };

typedef struct variant {
  int dtype, tiles, vectors, spills;
} variant;

static void write_kernel(lm_text *source, const variant *key, const char *name) {
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\nconstexpr int TILES = %d;\n"
              "constexpr bool VECTORS = %d, SPILLS = %d;\n#include \"cuda/kernels/%s.cu\"\n",
              lm_dtype_name(key->dtype), key->tiles, key->vectors, key->spills, name);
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

static int tuning(int field) {
  const char *text = getenv("LUMAT_EIGH_TUNING");
  int fields[5] = {0};
  if (text) sscanf(text, "%d,%d,%d,%d,%d", fields, fields + 1, fields + 2, fields + 3, fields + 4);
  return fields[field];
}

int lm_eigh_method(void) { return tuning(0); }

bool lm_divide_fits(const lm_spectral_command *command) {
  int64_t n = command->on.columns;
  return command->job == LM_SPECTRAL_EIGH && n >= 8 && n <= LARGEST && tuning(0) == 1;
}

/* --- Geometry --- */

/* The reduction's shared memory holds four vectors and then columns. */
static int64_t shared_bytes(const lm_spectral_command *command, int64_t columns) {
  int64_t n = command->on.columns;
  return (4 * n + columns * (n | 1)) * lm_dtype_size(command->dtype);
}

static int shared_columns(const lm_spectral_command *command) {
  int64_t fixed = shared_bytes(command, 0), each = shared_bytes(command, 1) - fixed;
  int64_t room = lm_cuda_of(&command->base)->card.block_shared_bytes - STATIC_BYTES - fixed;
  if (tuning(4)) room = (tuning(4) << 10) - fixed;
  return (int)lm_min(command->on.columns, room / each);
}

static bool is_short(const lm_spectral_command *command) {
  return command->on.shape.count <= 2 * (int64_t)lm_cuda_of(&command->base)->card.multiprocessors;
}

static int reduce_threads(const lm_spectral_command *command) {
  int64_t n = command->on.columns;
  int64_t warps = n > 96 ? 16 : is_short(command) ? 8 : n > 64 ? 4 : 2;
  if (tuning(1)) warps = tuning(1);
  return (int)lm_min(warps * WARP, LM_EIGH_REDUCE_THREADS(lm_dtype_size(command->dtype)));
}

static int team_lanes(const lm_spectral_command *command) {
  int lanes = tuning(2) ? tuning(2) : is_short(command) ? 4 : 1;
  while (lanes * command->on.columns > LM_EIGH_DIVIDE_THREADS) lanes /= 2;
  return lanes;
}

/* The arguments for chunks of `count` members. `*used` gets the size of their workspace. */
static lm_eigh_arguments arguments_of(const lm_spectral_command *command, int64_t count,
                                      int64_t *used) {
  const lm_command *base = &command->base;
  int64_t n = command->on.columns, size = lm_dtype_size(command->dtype);
  int64_t real_size = lm_dtype_size(lm_dtypes[command->dtype].real);
  lm_eigh_arguments chunk = {.on = command->on,
                             .shared_columns = shared_columns(command),
                             .team_lanes = team_lanes(command)};
  *used = 0;
  chunk.exponents = lm_scratch_take(base, used, count * (int64_t)sizeof(int32_t));
  chunk.tridiagonals = lm_scratch_take(base, used, count * 2 * n * real_size);
  if (lm_batch_given(&command->on.u) || chunk.shared_columns < n)
    chunk.reflectors = lm_scratch_take(base, used, count * (n + 1) * n * size);
  if (!lm_batch_given(&command->on.u)) return chunk;
  chunk.factors =
      lm_scratch_take(base, used, count * lm_eigh_factor_columns((int)n) * n * real_size);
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
  variant key = {command->dtype, (int)lm_ceil_div(n, WARP), lm_batch_given(&command->on.u), false};
  LM_TRY(lm_kernel_find(cuda, &divide, &key, sizeof key, &plan->divide));
  if (key.vectors) LM_TRY(lm_kernel_find(cuda, &vectors, &key, sizeof key, &plan->vectors));
  key.spills = shared_columns(command) < n;
  return lm_kernel_find(cuda, &reduce, &key, sizeof key, &plan->reduce);
}

static lm_status run_chunk(const lm_spectral_command *command, const lm_eigh_arguments *chunk) {
  const lm_spectral_plan *plan = lm_spectral_plan_of(command);
  lm_cuda *cuda = lm_cuda_of(&command->base);
  int64_t n = command->on.columns;
  int64_t warps =
      chunk->count * lm_ceil_div(n, LM_EIGH_WARP_VECTORS(lm_dtype_size(command->dtype)));
  lm_launch reduce = {.blocks = chunk->count,
                      .threads = reduce_threads(command),
                      .shared_bytes = (int)shared_bytes(command, chunk->shared_columns)};
  lm_launch divide = {.blocks = chunk->count,
                      .threads = (int)lm_round_up(n * chunk->team_lanes, WARP)};
  lm_launch vectors = {.blocks = lm_ceil_div(warps, LM_EIGH_VECTOR_WARPS),
                       .threads = LM_EIGH_VECTOR_WARPS * WARP};
  LM_TRY(lm_kernel_launch(cuda, plan->reduce, reduce, chunk));
  if (tuning(3) == 1) return LM_OK;
  LM_TRY(lm_kernel_launch(cuda, plan->divide, divide, chunk));
  if (tuning(3) == 2) return LM_OK;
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
