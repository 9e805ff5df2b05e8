/* QR commands of any size, on scaled column-major copies, a chunk of members at a time. A matrix
 * that all members share is factored once, and their right-hand sides are the columns of one
 * system. */
#include "cuda/qr.h"
#include "cuda/scratch.h"

#include <inttypes.h>

typedef struct workspace {
  const lm_qr_command *command;
  const lm_qr_plan *plan;
  lm_cuda *cuda;
  bool shared;
  lm_chunk chunk;
  lm_qr_systems systems; /* those of the chunk */
  int32_t *vendor_info;
  void *solver;
  int64_t bytes;
} workspace;

static workspace lay_out(const lm_qr_command *command) {
  const lm_command *base = &command->base;
  const lm_qr_operands *on = &command->on;
  workspace space = {command,
                     lm_qr_plan_of(command),
                     lm_cuda_of(base),
                     lm_qr_problem_of(command).shares_a,
                     .chunk = {on->shape},
                     .systems = {.count = 1, on->m, on->n, .tolerance = on->tolerance}};
  int64_t size = lm_dtype_size(command->dtype), word = sizeof(int32_t), *used = &space.bytes;
  int64_t members = space.plan->chunk_members, factored = space.shared ? 1 : members;
  space.chunk.verdicts = lm_scratch_take(base, used, members * word);
  space.systems.verdicts = space.shared ? lm_scratch_take(base, used, word) : space.chunk.verdicts;
  space.systems.sizes = lm_scratch_take(base, used, factored * on->n * word);
  space.systems.factors = lm_scratch_take(base, used, factored * on->m * on->n * size);
  space.systems.taus = lm_scratch_take(base, used, factored * lm_min(on->m, on->n) * size);
  space.systems.sides = lm_scratch_take(base, used, members * on->m * on->columns * size);
  space.vendor_info = lm_scratch_take(base, used, word);
  space.solver = lm_scratch_take(base, used, space.plan->solver_elements * size);
  return space;
}

static void write_block_kernel(lm_text *source, const void *key) {
  lm_scratch_write_typed(source, key, "qr_block");
}

lm_status lm_qr_large_prepare(lm_qr_command *command) {
  static const lm_kernel_family family = {"qr_block", write_block_kernel};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_qr_plan *plan = lm_qr_plan_of(command);
  lm_qr_problem problem = lm_qr_problem_of(command);
  int64_t own_columns = problem.columns + (problem.shares_a ? 0 : problem.n);
  int64_t size = lm_dtype_size(command->dtype), own_rows = problem.m + (problem.shares_a ? 0 : 2);
  int64_t input_bytes =
      (command->job == LM_QR_LEAST_NORM ? problem.n : problem.m) * own_columns * size;
  plan->chunk_members =
      lm_scratch_chunk_members(problem.count, (own_rows * own_columns + 1) * size, input_bytes);
  if (problem.shares_a) problem.columns *= plan->chunk_members, problem.count = 1;
  if (lm_qr_is_too_large(&problem))
    return lm_refuse(cuda->base.context,
                     "members with sides of %" PRId64 " and %" PRId64
                     " are too large for a GPU's QR factorisation; use the CPU",
                     problem.m, problem.n);
  plan->by_vendor = lm_qr_prefers_vendor(&cuda->card, &problem);
  LM_TRY(lm_scratch_find(cuda, command->dtype, &plan->scratch));
  LM_TRY(lm_kernel_find(cuda, &family, &command->dtype, sizeof command->dtype, &plan->block));
  if (plan->by_vendor) LM_TRY(lm_qr_vendor_prepare(command, problem.columns));
  if (lm_qr_is_tall(&problem)) LM_TRY(lm_qr_tall_prepare(command, problem.columns));
  command->base.workspace_bytes = lay_out(command).bytes;
  return LM_OK;
}

static lm_status take_step(workspace *space, lm_qr_step step) {
  lm_qr_systems *systems = &space->systems;
  int64_t spans =
      step >= LM_QR_STEP_LEAST_SQUARES ? lm_ceil_div(systems->columns, LM_QR_SPAN_COLUMNS) : 1;
  if (systems->m == 0 || systems->n == 0 || spans == 0) return LM_OK;
  systems->step = step;
  if (space->plan->by_vendor && step != LM_QR_STEP_JUDGE_RANK)
    return lm_qr_vendor_run(space->command, systems, space->solver, space->vendor_info);
  systems->leaves_q = space->plan->tall && step != LM_QR_STEP_JUDGE_RANK;
  if (systems->leaves_q && step != LM_QR_STEP_LEAST_NORM)
    LM_TRY(lm_qr_tall_run(space->command, systems, space->solver));
  if (!systems->leaves_q || step >= LM_QR_STEP_LEAST_SQUARES)
    LM_TRY(lm_kernel_launch(space->cuda, space->plan->block,
                            (lm_launch){systems->count * spans, LM_QR_BLOCK_THREADS}, systems));
  if (systems->leaves_q && step == LM_QR_STEP_LEAST_NORM)
    LM_TRY(lm_qr_tall_run(space->command, systems, space->solver));
  return LM_OK;
}

/* Fills in what all copies have in common. */
static lm_status move(const workspace *space, const lm_chunk *chunk, lm_scratch_copy copy) {
  copy.height = space->systems.m;
  copy.sizes = space->systems.sizes;
  copy.sizes_step = space->shared ? 0 : space->systems.n;
  if (copy.verdict == 0) copy.verdict = LM_SCRATCH_RESULT_NOT_FINITE;
  return lm_scratch_move(space->cuda, space->plan->scratch, chunk, &copy);
}

static lm_status factor(workspace *space) {
  const lm_qr_command *command = space->command;
  const lm_qr_systems *systems = &space->systems;
  lm_chunk chunk = {space->chunk.shape, space->chunk.first, systems->count, systems->verdicts};
  int64_t word = sizeof(int32_t);
  if (space->shared) LM_TRY(lm_scratch_clear(space->cuda, systems->verdicts, word));
  LM_TRY(lm_scratch_clear(space->cuda, systems->sizes, systems->count * systems->n * word));
  lm_scratch_copy copy = {command->on.a,
                          systems->m,
                          systems->n,
                          systems->factors,
                          .width = systems->n,
                          .conjugated = command->job == LM_QR_LEAST_NORM,
                          .verdict = LM_SCRATCH_INPUT_NOT_FINITE,
                          .scaling = LM_SCRATCH_MEASURE};
  LM_TRY(move(space, &chunk, copy));
  copy.scaling = LM_SCRATCH_DIVIDE_COLUMNS;
  LM_TRY(move(space, &chunk, copy));
  LM_TRY(take_step(space, LM_QR_STEP_FACTOR));
  return command->job == LM_QR_FACTOR ? LM_OK : take_step(space, LM_QR_STEP_JUDGE_RANK);
}

static lm_status store_factors(workspace *space) {
  const lm_qr_operands *on = &space->command->on;
  int64_t steps = lm_min(on->m, on->n);
  LM_TRY(move(space, &space->chunk,
              (lm_scratch_copy){on->r, steps, on->n, space->systems.factors, .width = on->n,
                                .outward = true, .upper = true,
                                .scaling = LM_SCRATCH_MULTIPLY_COLUMNS}));
  if (!lm_batch_given(&on->q)) return LM_OK;
  LM_TRY(take_step(space, LM_QR_STEP_FORM_Q));
  return move(space, &space->chunk,
              (lm_scratch_copy){on->q, on->m, steps, space->systems.factors, .width = on->n,
                                .outward = true});
}

/* With D for the sizes, a = Q R D. So x = D \ R \ Q^H b, or the shortest is Q (R^H \ D \ b). */
static lm_status solve(workspace *space) {
  const lm_qr_operands *on = &space->command->on;
  lm_qr_job job = space->command->job;
  bool tall = job == LM_QR_LEAST_SQUARES;
  LM_TRY(move(space, &space->chunk,
              (lm_scratch_copy){on->b, lm_qr_b_rows(on, job), on->columns, space->systems.sides,
                                .width = on->columns,
                                .scaling = tall ? LM_SCRATCH_UNSCALED : LM_SCRATCH_DIVIDE_ROWS}));
  LM_TRY(take_step(space, tall ? LM_QR_STEP_LEAST_SQUARES : LM_QR_STEP_LEAST_NORM));
  return move(space, &space->chunk,
              (lm_scratch_copy){on->x, lm_qr_x_rows(on, job), on->columns, space->systems.sides,
                                .width = on->columns, .outward = true,
                                .scaling = tall ? LM_SCRATCH_DIVIDE_ROWS : LM_SCRATCH_UNSCALED});
}

static lm_status conclude(const workspace *space) {
  const lm_qr_operands *on = &space->command->on;
  lm_qr_job job = space->command->job;
  int64_t steps = lm_min(on->m, on->n);
  lm_scratch_conclusion conclusion = {on->info,
                                      on->reporter,
                                      LM_FAULT_RANK_DEFICIENT,
                                      space->shared ? space->systems.verdicts : NULL,
                                      {{on->x, lm_qr_x_rows(on, job), on->columns}}};
  if (job == LM_QR_FACTOR) {
    conclusion.results[0] = (lm_scratch_result){on->q, on->m, steps};
    conclusion.results[1] = (lm_scratch_result){on->r, steps, on->n};
  }
  return lm_scratch_conclude(space->cuda, space->plan->scratch, &space->chunk, &conclusion);
}

lm_status lm_qr_large_run(const lm_qr_command *command) {
  workspace space = lay_out(command);
  lm_chunk *chunk = &space.chunk;
  for (; chunk->first < chunk->shape.count; chunk->first += chunk->count) {
    chunk->count = lm_min(space.plan->chunk_members, chunk->shape.count - chunk->first);
    space.systems.count = space.shared ? 1 : chunk->count;
    space.systems.columns = command->on.columns * (space.shared ? chunk->count : 1);
    LM_TRY(lm_scratch_clear(space.cuda, chunk->verdicts, chunk->count * (int64_t)sizeof(int32_t)));
    if (chunk->first == 0 || !space.shared) LM_TRY(factor(&space));
    LM_TRY(command->job == LM_QR_FACTOR ? store_factors(&space) : solve(&space));
    LM_TRY(conclude(&space));
  }
  return LM_OK;
}
