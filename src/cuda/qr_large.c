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
  void *solver, *tickets;
  int64_t bytes;
} workspace;

/* A wave cannot form Q in place, since its blocks read each other's reflectors. */
static int64_t side_columns(const lm_qr_command *command) {
  const lm_qr_operands *on = &command->on;
  return lm_qr_plan_of(command)->wave && lm_batch_given(&on->q) ? lm_min(on->m, on->n)
                                                                : on->columns;
}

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
  int64_t reflectors = factored * lm_min(on->m, on->n);
  space.tickets = lm_scratch_take(base, used, space.plan->wave ? (1 + reflectors) * word : 0);
  space.systems.factors = lm_scratch_take(base, used, factored * on->m * on->n * size);
  space.systems.taus = lm_scratch_take(base, used, 2 * reflectors * size);
  space.systems.sides = lm_scratch_take(base, used, members * on->m * side_columns(command) * size);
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
  lm_qr_wave wave;
  if (lm_qr_choose_wave(&problem, &wave)) LM_TRY(lm_qr_wave_prepare(command, &wave));
  int64_t of_a = problem.shares_a ? 0 : problem.n, size = lm_dtype_size(command->dtype);
  int64_t input_bytes =
      (command->job == LM_QR_LEAST_NORM ? problem.n : problem.m) * (of_a + problem.columns) * size;
  int64_t elements = (problem.m + 4) * of_a + problem.m * side_columns(command) + 1;
  plan->chunk_members = lm_scratch_chunk_members(problem.count, elements * size, input_bytes);
  if (problem.shares_a) problem.columns *= plan->chunk_members, problem.count = 1;
  if (lm_qr_is_too_large(&problem))
    return lm_refuse(cuda->base.context,
                     "members with sides of %" PRId64 " and %" PRId64
                     " are too large for a GPU's QR factorisation; use the CPU",
                     problem.m, problem.n);
  plan->by_vendor = !plan->wave && lm_qr_prefers_vendor(&cuda->card, &problem);
  LM_TRY(lm_scratch_find(cuda, command->dtype, &plan->scratch));
  LM_TRY(lm_kernel_find(cuda, &family, &command->dtype, sizeof command->dtype, &plan->block));
  if (plan->by_vendor) LM_TRY(lm_qr_vendor_prepare(command, problem.columns));
  if (lm_qr_is_tall(&problem)) LM_TRY(lm_qr_tall_prepare(command, problem.columns));
  command->base.workspace_bytes = lay_out(command).bytes;
  return LM_OK;
}

/* The part of a step that another kernel takes over from qr_block.cu. */
static lm_status reflect(const workspace *space) {
  const lm_qr_systems *systems = &space->systems;
  if (space->plan->tall) return lm_qr_tall_run(space->command, systems, space->solver);
  if (systems->step != LM_QR_STEP_LEAST_NORM) return LM_OK; /* see start_wave */
  return lm_qr_wave_run(space->command, systems, false, space->tickets);
}

static lm_status take_step(workspace *space, lm_qr_step step) {
  lm_qr_systems *systems = &space->systems;
  int64_t spans =
      step >= LM_QR_STEP_LEAST_SQUARES ? lm_ceil_div(systems->columns, LM_QR_SPAN_COLUMNS) : 1;
  if (systems->m == 0 || systems->n == 0 || spans == 0) return LM_OK;
  systems->step = step;
  if (space->plan->by_vendor && step != LM_QR_STEP_JUDGE_RANK)
    return lm_qr_vendor_run(space->command, systems, space->solver, space->vendor_info);
  systems->leaves_q = (space->plan->tall || space->plan->wave) && step != LM_QR_STEP_JUDGE_RANK;
  if (systems->leaves_q && step != LM_QR_STEP_LEAST_NORM) LM_TRY(reflect(space));
  if (!systems->leaves_q || step >= LM_QR_STEP_LEAST_SQUARES)
    LM_TRY(lm_kernel_launch(space->cuda, space->plan->block,
                            (lm_launch){systems->count * spans, LM_QR_BLOCK_THREADS}, systems));
  return systems->leaves_q && step == LM_QR_STEP_LEAST_NORM ? reflect(space) : LM_OK;
}

/* One launch factors, if that is still to do, and forms Q or Q^H b in its wake. */
static lm_status start_wave(workspace *space, bool factors) {
  static const lm_qr_step steps[] = {[LM_QR_FACTOR] = LM_QR_STEP_FORM_Q,
                                     [LM_QR_LEAST_SQUARES] = LM_QR_STEP_LEAST_SQUARES,
                                     [LM_QR_LEAST_NORM] = LM_QR_STEP_FACTOR};
  space->systems.step = steps[space->command->job];
  return lm_qr_wave_run(space->command, &space->systems, factors, space->tickets);
}

/* Fills in what all copies have in common. */
static lm_status move(const workspace *space, const lm_chunk *chunk, lm_scratch_copy copy) {
  copy.height = space->systems.m;
  copy.sizes = space->systems.sizes;
  copy.sizes_step = space->shared ? 0 : space->systems.n;
  if (copy.verdict == 0) copy.verdict = LM_SCRATCH_RESULT_NOT_FINITE;
  return lm_scratch_move(space->cuda, space->plan->scratch, chunk, &copy);
}

static lm_status load_a(const workspace *space) {
  const lm_qr_command *command = space->command;
  const lm_qr_systems *systems = &space->systems;
  lm_chunk chunk = {space->chunk.shape, space->chunk.first, systems->count, systems->verdicts};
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
  return move(space, &chunk, copy);
}

static lm_status load_b(const workspace *space) {
  const lm_qr_operands *on = &space->command->on;
  lm_qr_job job = space->command->job;
  return move(space, &space->chunk,
              (lm_scratch_copy){on->b, lm_qr_b_rows(on, job), on->columns, space->systems.sides,
                                .width = on->columns,
                                .scaling = job == LM_QR_LEAST_SQUARES ? LM_SCRATCH_UNSCALED
                                                                      : LM_SCRATCH_DIVIDE_ROWS});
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
  bool apart = space->plan->wave;
  return move(space, &space->chunk,
              (lm_scratch_copy){on->q, on->m, steps,
                                apart ? space->systems.sides : space->systems.factors,
                                .width = apart ? steps : on->n, .outward = true});
}

/* With D for the sizes, a = Q R D. So x = D \ R \ Q^H b, or the shortest is Q (R^H \ D \ b). */
static lm_status solve(workspace *space) {
  const lm_qr_operands *on = &space->command->on;
  lm_qr_job job = space->command->job;
  bool tall = job == LM_QR_LEAST_SQUARES;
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

static lm_status run_chunk(workspace *space) {
  bool factors = space->chunk.first == 0 || !space->shared;
  bool solves = space->command->job != LM_QR_FACTOR;
  /* All that must start at 0 lies together, and ends with what belongs to the factors. */
  char *start = (char *)space->chunk.verdicts;
  char *end = factors ? space->systems.factors : (void *)space->systems.verdicts;
  LM_TRY(lm_scratch_clear(space->cuda, start, end - start));
  if (factors) LM_TRY(load_a(space));
  if (solves) LM_TRY(load_b(space));
  if (space->plan->wave)
    LM_TRY(start_wave(space, factors));
  else if (factors)
    LM_TRY(take_step(space, LM_QR_STEP_FACTOR));
  if (factors && solves) LM_TRY(take_step(space, LM_QR_STEP_JUDGE_RANK));
  LM_TRY(solves ? solve(space) : store_factors(space));
  return conclude(space);
}

lm_status lm_qr_large_run(const lm_qr_command *command) {
  workspace space = lay_out(command);
  lm_chunk *chunk = &space.chunk;
  for (; chunk->first < chunk->shape.count; chunk->first += chunk->count) {
    chunk->count = lm_min(space.plan->chunk_members, chunk->shape.count - chunk->first);
    space.systems.count = space.shared ? 1 : chunk->count;
    space.systems.columns = side_columns(command) * (space.shared ? chunk->count : 1);
    LM_TRY(run_chunk(&space));
  }
  return LM_OK;
}
