#include "ops/cholesky.h"

/* Commands read the lower triangle, so an upper one is transposed. That conjugates a Hermitian
 * matrix, and makes U x = b into conj(L)^H x = b. */
static void choose_system(const lm_cholesky_settings *settings, lm_cholesky_command *command) {
  bool conjugated = settings->upper != (settings->trans == LM_TRANSPOSE);
  command->job = settings->job;
  if (settings->job == LM_CHOLESKY_FORWARD) {
    bool backward = settings->upper == (settings->trans == LM_NO_TRANSPOSE);
    if (backward) command->job = LM_CHOLESKY_BACKWARD;
    conjugated = backward != (settings->trans == LM_ADJOINT);
  }
  command->on.conjugated = conjugated && lm_dtype_is_complex(command->dtype);
}

static void transpose(lm_stack *stack) { stack->array = lm_array_transposed(&stack->array); }

static lm_status submit_part(lm_dense_part *part) {
  const lm_cholesky_settings *settings = part->job->settings;
  if (part->n == 0 && !part->stacks[LM_DENSE_INFO].array.storage) return LM_OK;
  lm_cholesky_command command = {.base = LM_COMMAND(CHOLESKY, lm_cholesky_command, part->device),
                                 .dtype = part->dtype,
                                 .on = {.n = part->n,
                                        .columns = part->columns,
                                        .reporter = part->reporter,
                                        .in_class = part->in_class,
                                        .unit = settings->unit,
                                        .keeps_upper = settings->keeps_other}};
  choose_system(settings, &command);
  if (settings->upper) transpose(&part->stacks[LM_DENSE_A]);
  if (settings->upper && command.job == LM_CHOLESKY_FACTOR) transpose(&part->stacks[LM_DENSE_X]);
  lm_cholesky_operands *on = &command.on;
  lm_batch *batches[LM_DENSE_ROLES] = {[LM_DENSE_A] = &on->a,
                                       [LM_DENSE_B] = &on->b,
                                       [LM_DENSE_X] = &on->x,
                                       [LM_DENSE_INFO] = &on->info,
                                       [LM_DENSE_EARLIER] = &on->earlier};
  lm_dense_describe(part, &command.base, batches, &on->shape);
  return lm_submit(&command.base);
}

static lm_dense_job describe_job(const lm_cholesky_settings *settings) {
  bool solves = settings->job != LM_CHOLESKY_FACTOR;
  return (lm_dense_job){
      .result_count = 1,
      .results = {{LM_A_ROWS, solves ? LM_B_COLUMNS : LM_A_ROWS, .follows_a = !solves}},
      .in_place = true,
      .widens = true,
      .takes_classes = true,
      .submit = submit_part,
      .settings = settings};
}

/* Factors each matrix once, and then applies the factor to all that share it. */
static lm_status solve_shared(const lm_dense_work *work, const lm_array *distinct) {
  LM_SCOPED lm_array factors = {0}, codes = {0};
  lm_cholesky_settings settings = *(const lm_cholesky_settings *)work->job->settings;
  settings.job = LM_CHOLESKY_FACTOR;
  lm_dense_job job = describe_job(&settings);
  LM_TRY(lm_dense_run_on(&job, distinct, &(lm_dense_results){{lm_operand_of(&factors)}, &codes}));
  settings.job = LM_CHOLESKY_APPLY;
  job = describe_job(&settings);
  lm_dense_work rest = *work;
  rest.job = &job;
  rest.operands[LM_DENSE_A] = lm_operand_of(&factors);
  rest.operands[LM_DENSE_EARLIER] = lm_operand_of(&codes);
  return lm_dense_submit(&rest);
}

lm_status lm_cholesky(lm_context *context, const lm_cholesky_settings *settings,
                      const lm_dense_request *request, const lm_dense_results *results) {
  lm_dense_job job = describe_job(settings);
  if (settings->job == LM_CHOLESKY_SOLVE) job.submit_shared = solve_shared;
  return lm_dense(context, &job, request, results);
}
