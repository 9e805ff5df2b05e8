/* Packed small members with one right-hand side, on kernels/lu_single.cu. */
#include "cuda/lu.h"
#include "cuda/lu_geometry.h"

enum { WARP = 32, WIDEST_ACCESS = 16, BANK_ROW_BYTES = 128 };

/* Each holds up to its n. They were timed on an H200, where the fewest lanes that hold a member
 * without spilling are nearly always the fastest. Larger members gain little and compile slowly. */
typedef struct choice {
  lm_dtype dtype;
  int n, lanes, stage, resident_warps;
  bool hurries;
} choice;

static const choice choices[] = {
    {LM_F32, 4, 1, 1, 32},  {LM_F32, 7, 1, 1, 20},       {LM_F32, 8, 1, 1, 16},
    {LM_F32, 10, 1, 1, 12}, {LM_F32, 11, 1, 1, 8},       {LM_F32, 12, 2, 4, 16},
    {LM_F32, 14, 2, 4, 12}, {LM_F32, 15, 4, 4, 20},      {LM_F32, 17, 4, 4, 16},
    {LM_F32, 20, 4, 4, 12}, {LM_F64, 4, 1, 1, 24},       {LM_F64, 6, 1, 1, 16},
    {LM_F64, 7, 1, 1, 12},  {LM_F64, 10, 1, 1, 8},       {LM_F64, 12, 2, 4, 8},
    {LM_F64, 13, 2, 2, 8},  {LM_F64, 16, 4, 8, 8, true}, {LM_F64, 17, 4, 4, 8},
    {LM_C64, 4, 1, 1, 24},  {LM_C64, 6, 1, 1, 16},       {LM_C64, 9, 1, 1, 8},
    {LM_C64, 12, 4, 4, 12}, {LM_C128, 5, 1, 1, 12},      {LM_C128, 6, 1, 1, 8},
    {LM_C128, 8, 2, 4, 8},  {LM_C128, 9, 4, 4, 12},
};

typedef struct variant {
  int dtype, n, by_columns, bulk, hurries;
  lm_lu_tuning tuning; /* its panel is the kernel's STAGE */
} variant;

/* One warp's shared memory, in bytes. The matrices are at its start. */
typedef struct memory {
  int a_pad, b_at, barrier_at, team_bytes;
} memory;

/* Matrices an odd number of accesses apart lie in different banks. */
static memory lay_out(const variant *self) {
  int size = (int)lm_dtype_size(self->dtype), n = self->n, members = WARP / self->tuning.lanes;
  memory laid = {.a_pad = n * n * size % (2 * WIDEST_ACCESS) == 0 ? WIDEST_ACCESS : 0};
  laid.b_at = members * (n * n * size + laid.a_pad);
  laid.barrier_at = laid.b_at + members * n * size;
  laid.team_bytes = (int)lm_round_up(laid.barrier_at + (int)sizeof(uint64_t), BANK_ROW_BYTES);
  return laid;
}

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  const lm_lu_tuning *tuning = &self->tuning;
  memory laid = lay_out(self);
  lm_text_add(source,
              "#include \"core/commands/lu.h\"\n#include \"core/scalar.h\"\nusing T = lm_%s;\n"
              "constexpr bool BY_COLUMNS = %d, BULK = %d, HURRIES = %d;\n"
              "constexpr int N = %d, LANES = %d, STAGE = %d, THREADS = %d, RESIDENT_BLOCKS = %d;\n",
              lm_dtype_name(self->dtype), self->by_columns, self->bulk, self->hurries, self->n,
              tuning->lanes, tuning->panel, tuning->threads,
              (int)lm_max(1, tuning->resident_warps * WARP / tuning->threads));
  lm_text_add(source,
              "constexpr int A_PAD = %d, B_AT = %d, BARRIER_AT = %d, TEAM_BYTES = %d;\n"
              "#include \"cuda/kernels/lu_single.cu\"\n",
              laid.a_pad / (int)lm_dtype_size(self->dtype), laid.b_at, laid.barrier_at,
              laid.team_bytes);
}

static bool suits_kernel(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  return command->job == LM_LU_SOLVE && on->columns == 1 && on->n >= 3 && command->pivoting &&
         !command->conjugated && !on->in_class.entries && !on->info.members &&
         lm_tile_is_packed(&on->a, &on->shape, on->n, on->n, 1) &&
         lm_tile_is_packed(&on->b, &on->shape, on->n, 1, 1) &&
         lm_tile_is_packed(&on->x, &on->shape, on->n, 1, 1);
}

static const choice *choose(const lm_lu_command *command) {
  for (int i = 0; i < LM_COUNT(choices); i++)
    if (choices[i].dtype == command->dtype && choices[i].n >= command->on.n) return &choices[i];
  return NULL;
}

/* A trial may ask for a geometry that only kernels/lu.cu has. */
static bool is_possible(const lm_lu_tuning *tuning) {
  return 8 % tuning->lanes == 0 && tuning->panel % tuning->lanes == 0;
}

lm_status lm_lu_single_prepare(lm_lu_command *command) {
  static const lm_kernel_family family = {"lu_single", write_kernel};
  const choice *chosen = suits_kernel(command) ? choose(command) : NULL;
  if (!chosen) return LM_OK;
  lm_cuda *cuda = lm_cuda_of(&command->base);
  const lm_lu_operands *on = &command->on;
  lm_lu_tuning tuning = {chosen->lanes, chosen->stage, on->n <= 5 ? 4 * WARP : WARP,
                         chosen->resident_warps};
  tuning = lm_lu_with_trial(tuning, lm_lu_read_trial());
  if (!is_possible(&tuning)) return LM_OK;
  variant key = {.dtype = command->dtype,
                 .n = (int)on->n,
                 .by_columns = lm_tile_by_columns(&on->a, on->n, on->n),
                 .bulk = cuda->card.arch >= 90 && tuning.lanes > 1,
                 .hurries = chosen->hurries,
                 .tuning = tuning};
  int bytes = tuning.threads / WARP * lay_out(&key).team_bytes;
  if (bytes > cuda->card.block_shared_bytes) return LM_OK;
  lm_lu_plan *plan = lm_lu_plan_of(command);
  plan->launch = (lm_launch){lm_ceil_div(on->shape.count, tuning.threads / tuning.lanes),
                             tuning.threads, bytes};
  return lm_kernel_find(cuda, &family, &key, sizeof key, &plan->kernel);
}
