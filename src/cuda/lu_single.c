/* Packed small members with one right-hand side, on kernels/lu_single.cu. */
#include "cuda/lu.h"
#include "cuda/tile_plan.h"

#include <stdio.h>
#include <stdlib.h>

enum { WARP = 32, PIECE_BYTES = 16, BANK_ROW_BYTES = 128, BLOCK_RESERVED_BYTES = 1024 };

typedef struct tuning {
  int lanes, stage, threads, resident_warps, flags;
} tuning;

typedef struct variant {
  int dtype, n, by_columns;
  tuning tuning;
} variant;

/* One warp's shared memory, in bytes. The matrices are at its start. */
typedef struct memory {
  int a_pad, b_at, spare_at, barrier_at, team_bytes;
} memory;

/* The spare memory takes rows on their way to holes, and then the solutions. */
static int spare_bytes(const variant *self) {
  int size = (int)lm_dtype_size(self->dtype), n = self->n, stage = self->tuning.stage;
  int64_t most = (int64_t)n * size;
  for (int kept = stage; self->tuning.lanes > 1 && kept < n; kept += stage)
    most = lm_max(most, lm_min(stage, n - kept) * lm_round_up((kept + 1) * size, PIECE_BYTES));
  return (int)most * (WARP / self->tuning.lanes);
}

static memory lay_out(const variant *self) {
  int size = (int)lm_dtype_size(self->dtype), n = self->n, members = WARP / self->tuning.lanes;
  memory laid = {.a_pad = n * n * size % (2 * PIECE_BYTES) == 0 ? PIECE_BYTES : 0};
  laid.b_at = members * (n * n * size + laid.a_pad);
  int inputs = laid.b_at + members * n * size;
  int parked = (self->tuning.flags >> 6) * WARP * (int)lm_round_up((n + 1) * size, PIECE_BYTES);
  laid.spare_at = self->tuning.flags & 1 ? inputs : 0;
  laid.barrier_at = (int)lm_max(inputs, laid.spare_at + parked + spare_bytes(self));
  laid.team_bytes = (int)lm_round_up(laid.barrier_at + (int)sizeof(uint64_t), BANK_ROW_BYTES);
  return laid;
}

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  const tuning *tuned = &self->tuning;
  memory laid = lay_out(self);
  lm_text_add(source,
              "#include \"core/commands/lu.h\"\n#include \"core/scalar.h\"\nusing T = lm_%s;\n"
              "constexpr bool BY_COLUMNS = %d, LOOPS = %d, BULK = %d, PREFETCH = %d, FLAT = %d;\n"
              "constexpr int N = %d, LANES = %d, STAGE = %d, THREADS = %d, RESIDENT_BLOCKS = %d;\n",
              lm_dtype_name(self->dtype), self->by_columns, tuned->flags & 1, tuned->flags >> 1 & 1,
              tuned->flags >> 2 & 1, tuned->flags >> 3 & 1, self->n, tuned->lanes, tuned->stage,
              tuned->threads, tuned->resident_warps * WARP / tuned->threads);
  lm_text_add(source, "constexpr int EARLY = %d, INVERSE = %d, PARKED = %d;\n",
              tuned->flags >> 4 & 1, tuned->flags >> 5 & 1, tuned->flags >> 6);
  lm_text_add(source,
              "constexpr int A_PAD = %d, B_AT = %d, SPARE_AT = %d, BARRIER_AT = %d, "
              "TEAM_BYTES = %d;\n#include \"cuda/kernels/lu_single.cu\"\n",
              laid.a_pad / (int)lm_dtype_size(self->dtype), laid.b_at, laid.spare_at,
              laid.barrier_at, laid.team_bytes);
}

/* A choice holds up to its n. */
static const struct {
  lm_dtype dtype;
  int n, lanes, resident_warps;
} choices[] = {
    {LM_F32, 4, 1, 32},  {LM_F32, 7, 1, 20},  {LM_F32, 8, 1, 16},  {LM_F32, 10, 1, 12},
    {LM_F32, 11, 1, 8},  {LM_F32, 12, 2, 16}, {LM_F32, 14, 2, 12}, {LM_F32, 15, 4, 20},
    {LM_F32, 17, 4, 16}, {LM_F32, 20, 4, 12}, {LM_F64, 4, 1, 24},  {LM_F64, 6, 1, 16},
    {LM_F64, 7, 1, 12},  {LM_F64, 10, 1, 8},  {LM_F64, 13, 2, 8},  {LM_F64, 17, 4, 8},
    {LM_C64, 4, 1, 24},  {LM_C64, 6, 1, 16},  {LM_C64, 9, 1, 8},   {LM_C64, 12, 4, 12},
    {LM_C128, 5, 1, 12}, {LM_C128, 6, 1, 8},  {LM_C128, 8, 2, 8},  {LM_C128, 9, 4, 12},
};

/* False if kernels/lu.cu is as fast. */
static bool tune(variant *self) {
  for (int i = 0; i < LM_COUNT(choices); i++) {
    if ((int)choices[i].dtype != self->dtype || choices[i].n < self->n) continue;
    self->tuning =
        (tuning){choices[i].lanes, 4, self->n <= 5 ? 128 : WARP, choices[i].resident_warps};
    return true;
  }
  return false;
}

static bool suits_kernel(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  return command->job == LM_LU_SOLVE && on->columns == 1 && on->n >= 3 && on->n <= 32 &&
         command->pivoting && !command->conjugated && !on->in_class.entries && !on->info.members &&
         lm_tile_is_packed(&on->a, &on->shape, on->n, on->n, 1) &&
         lm_tile_is_packed(&on->b, &on->shape, on->n, 1, 1) &&
         lm_tile_is_packed(&on->x, &on->shape, on->n, 1, 1);
}

lm_status lm_lu_single_prepare(lm_lu_command *command) {
  static const lm_kernel_family family = {"lu_single", write_kernel};
  if (!suits_kernel(command)) return LM_OK;
  lm_cuda *cuda = lm_cuda_of(&command->base);
  const lm_lu_operands *on = &command->on;
  variant key = {command->dtype, (int)on->n, lm_tile_by_columns(&on->a, on->n, on->n)};
  tuning *tuned = &key.tuning;
  int waves = 1;
  const char *trial = getenv("LUMAT_LU_SINGLE");
  if (trial && *trial)
    sscanf(trial, "%d %d %d %d %d %d", &tuned->lanes, &tuned->stage, &tuned->threads,
           &tuned->resident_warps, &tuned->flags, &waves);
  else if (!tune(&key))
    return LM_OK;
  if (tuned->lanes == 0) return LM_OK;
  int bytes = tuned->threads / WARP * lay_out(&key).team_bytes;
  if (bytes > cuda->card.block_shared_bytes) return LM_OK;
  int resident =
      (int)lm_min(tuned->resident_warps * WARP / tuned->threads,
                  cuda->card.multiprocessor_shared_bytes / (bytes + BLOCK_RESERVED_BYTES));
  int64_t blocks = lm_ceil_div(on->shape.count, tuned->threads / tuned->lanes);
  if (tuned->flags & 1)
    blocks = lm_min(blocks, waves ? (int64_t)waves * resident * cuda->card.multiprocessors : 2);
  lm_lu_plan *plan = lm_lu_plan_of(command);
  plan->launch = (lm_launch){blocks, tuned->threads, bytes};
  return lm_kernel_find(cuda, &family, &key, sizeof key, &plan->kernel);
}
