/* Exponentials of any size, on row-major copies, a chunk of members at a time. All the factors are
 * polynomials in one matrix, so cuBLAS may take them for their transposes. */
#include "cuda/cublas_steps.h"
#include "cuda/expm.h"
#include "cuda/expm_arguments.h"
#include "cuda/scratch.h"

enum { WARP = 32, MATRICES = 5, MOST_MEMBERS_A_CALL = 32768, SQUARERS_A_MULTIPROCESSOR = 4 };

typedef struct workspace {
  const lm_expm_command *command;
  const lm_expm_plan *plan;
  lm_cuda *cuda;
  lm_chunk chunk;
  lm_expm_matrices matrices;
  int64_t cleared_bytes, bytes; /* what starts at 0 for each chunk comes first */
} workspace;

static workspace lay_out(const lm_expm_command *command) {
  const lm_command *base = &command->base;
  workspace space = {command, lm_expm_plan_of(command), lm_cuda_of(base), {command->on.shape}};
  lm_expm_matrices *matrices = &space.matrices;
  int64_t n = command->on.n, members = space.plan->chunk_members, *used = &space.bytes;
  int64_t bytes = members * n * n * lm_dtype_size(command->dtype);
  matrices->n = n;
  matrices->progress = lm_scratch_take(base, used, sizeof(lm_expm_progress));
  matrices->states = lm_scratch_take(base, used, members * (int64_t)sizeof(lm_expm_state));
  space.chunk.verdicts = lm_scratch_take(base, used, members * (int64_t)sizeof(int32_t));
  space.cleared_bytes = space.bytes;
  for (int i = 0; i < LM_COUNT(matrices->powers); i++)
    matrices->powers[i] = lm_scratch_take(base, used, bytes);
  for (int i = 0; i < LM_COUNT(matrices->sums); i++)
    matrices->sums[i] = lm_scratch_take(base, used, bytes);
  return space;
}

static void write_step(lm_text *source, const void *key) {
  lm_scratch_write_typed(source, key, "expm_step");
}

lm_status lm_expm_large_prepare(lm_expm_command *command) {
  static const lm_kernel_family family = {"expm_step", write_step};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_expm_plan *plan = lm_expm_plan_of(command);
  int64_t bytes = command->on.n * command->on.n * lm_dtype_size(command->dtype);
  int64_t members = lm_scratch_chunk_members(
      command->on.shape.count, MATRICES * bytes + (int64_t)sizeof(lm_expm_state), bytes);
  plan->chunk_members = lm_min(members, MOST_MEMBERS_A_CALL);
  command->base.workspace_bytes = lay_out(command).bytes;
  LM_TRY(lm_scratch_find(cuda, command->dtype, &plan->scratch));
  if (command->on.n == 0) return LM_OK;
  LM_TRY(lm_kernel_find(cuda, &family, &command->dtype, sizeof command->dtype, &plan->step));
  return lm_cublas_open(cuda);
}

static lm_status take_step(workspace *space, lm_expm_step step, int index) {
  lm_expm_matrices *matrices = &space->matrices;
  matrices->step = step;
  matrices->index = index;
  int64_t side = lm_ceil_div(matrices->n, LM_EXPM_TILE);
  int64_t squarers = (int64_t)space->cuda->card.multiprocessors * SQUARERS_A_MULTIPROCESSOR;
  int64_t blocks = step == LM_EXPM_SQUARE
                       ? lm_min(matrices->count * side * side, squarers)
                       : lm_ceil_div(matrices->count * matrices->n, LM_EXPM_STEP_THREADS / WARP);
  return lm_kernel_launch(space->cuda, space->plan->step, (lm_launch){blocks, LM_EXPM_STEP_THREADS},
                          matrices);
}

/* c = a b + kept c. */
static lm_status multiply(const workspace *space, const void *a, const void *b, double kept,
                          void *c) {
  int64_t n = space->matrices.n;
  lm_cublas_product product = {space->command->dtype, space->matrices.count, n, n, n, .kept = kept};
  return lm_cublas_multiply(space->cuda, &product, a, b, c);
}

/* sums[0] = the exponential of powers[0]. */
static lm_status exponentiate(workspace *space) {
  void **powers = space->matrices.powers, **sums = space->matrices.sums;
  LM_TRY(take_step(space, LM_EXPM_MEASURE, 0));
  LM_TRY(take_step(space, LM_EXPM_HALVE_EARLY, 0));
  for (int i = 1; i < 3; i++) {
    LM_TRY(multiply(space, powers[0], powers[i - 1], 0, powers[i]));
    LM_TRY(take_step(space, LM_EXPM_MEASURE, i));
  }
  LM_TRY(take_step(space, LM_EXPM_HALVE_LATE, 0));
  int highest = LM_EXPM_BLOCKS(lm_dtypes[space->command->dtype].real == LM_F32) - 1;
  for (int block = highest; block >= 0; block--) {
    LM_TRY(take_step(space, LM_EXPM_TERMS, block));
    if (block < highest)
      LM_TRY(multiply(space, powers[2], sums[1 - block % 2], 1, sums[block % 2]));
  }
  return take_step(space, LM_EXPM_SQUARE, 0);
}

static lm_status move(const workspace *space, lm_batch batch, void *scratch, bool outward) {
  int64_t n = space->matrices.n, row_stride = batch.row_stride;
  batch.row_stride = batch.col_stride;
  batch.col_stride = row_stride;
  return lm_scratch_move(space->cuda, space->plan->scratch, &space->chunk,
                         &(lm_scratch_copy){batch, n, n, scratch, n, n, outward,
                                            .verdict = LM_SCRATCH_RESULT_NOT_FINITE});
}

lm_status lm_expm_large_run(const lm_expm_command *command) {
  const lm_expm_operands *on = &command->on;
  workspace space = lay_out(command);
  lm_chunk *chunk = &space.chunk;
  lm_scratch_conclusion conclusion = {on->info, on->reporter, .results = {{on->x, on->n, on->n}}};
  for (; chunk->first < on->shape.count; chunk->first += chunk->count) {
    chunk->count = lm_min(space.plan->chunk_members, on->shape.count - chunk->first);
    space.matrices.count = chunk->count;
    LM_TRY(lm_scratch_clear(space.cuda, command->base.workspace, space.cleared_bytes));
    LM_TRY(move(&space, on->a, space.matrices.powers[0], false));
    if (on->n > 0) LM_TRY(exponentiate(&space));
    LM_TRY(move(&space, on->x, space.matrices.sums[0], true));
    LM_TRY(lm_scratch_conclude(space.cuda, space.plan->scratch, chunk, &conclusion));
  }
  return LM_OK;
}
