#include "ops/lu.h"

static bool is_determinant(lm_lu_job job) { return job == LM_LU_DET || job == LM_LU_SLOGDET; }

/* What the parts of one job share. */
typedef struct method {
  lm_lu_settings settings;
  bool transposed, conjugated;
} method;

static int64_t count_columns(lm_lu_job job, const lm_dense_part *part) {
  if (job != LM_LU_SOLVE && job != LM_LU_APPLY) return 0;
  return part->stacks[LM_DENSE_B].array.storage ? part->columns : part->n;
}

static lm_status submit_part(lm_dense_part *part) {
  const method *how = part->job->settings;
  lm_lu_job job = how->settings.job;
  bool writes_numbers = is_determinant(job) || part->stacks[LM_DENSE_INFO].array.storage;
  if (part->n == 0 && !writes_numbers) return LM_OK;
  lm_array *a = &part->stacks[LM_DENSE_A].array;
  if (how->transposed && job == LM_LU_SOLVE) *a = lm_array_transposed(a);
  lm_lu_command command = {.base = LM_COMMAND(LU, lm_lu_command, part->device),
                           .job = job,
                           .dtype = part->dtype,
                           .pivoting = how->settings.pivoting,
                           .transposed = how->transposed && job == LM_LU_APPLY,
                           .conjugated = how->conjugated && lm_dtype_is_complex(part->dtype),
                           .keeps_failed = how->settings.keeps_failed,
                           .on = {.n = part->n,
                                  .columns = count_columns(job, part),
                                  .reporter = part->reporter,
                                  .in_class = part->in_class}};
  lm_lu_operands *on = &command.on;
  if (part->stacks[LM_DENSE_PIVOTS].array.storage) on->index_reporter = part->index_reporter;
  lm_batch *batches[LM_DENSE_ROLES] = {[LM_DENSE_A] = &on->a,
                                       [LM_DENSE_B] = &on->b,
                                       [LM_DENSE_X] = &on->x,
                                       [LM_DENSE_Y] =
                                           job == LM_LU_FACTOR ? &on->pivots : &on->logabs,
                                       [LM_DENSE_PIVOTS] = &on->pivots,
                                       [LM_DENSE_INFO] = &on->info,
                                       [LM_DENSE_EARLIER] = &on->earlier};
  lm_dense_describe(part, &command.base, batches, &on->shape);
  return lm_submit(&command.base);
}

static lm_status solve_shared(const lm_dense_work *work, const lm_array *distinct);

static lm_dense_job describe_job(const method *how, bool has_b) {
  lm_lu_job kind = how->settings.job;
  lm_dense_job job = {.result_count = 1,
                      .widens = true,
                      .takes_classes = true,
                      .submit = submit_part,
                      .settings = how};
  if (!is_determinant(kind)) {
    job.results[0] =
        (lm_dense_form){LM_A_ROWS, has_b ? LM_B_COLUMNS : LM_A_ROWS, .follows_a = !has_b};
    job.in_place = has_b || kind != LM_LU_SOLVE;
  }
  if (kind == LM_LU_FACTOR && how->settings.pivoting)
    job.results[job.result_count++] = (lm_dense_form){LM_A_ROWS, .element = LM_INDEX_TYPE};
  if (kind == LM_LU_SLOGDET) job.results[job.result_count++].element = LM_REAL_TYPE;
  if (kind == LM_LU_SOLVE) job.submit_shared = solve_shared;
  return job;
}

/* Factors each matrix once, and then applies the factors to all that share it. */
static lm_status solve_shared(const lm_dense_work *work, const lm_array *distinct) {
  const method *how = work->job->settings;
  bool pivoting = how->settings.pivoting;
  LM_SCOPED lm_array factors = {0}, pivots = {0}, codes = {0};
  lm_array a = how->transposed ? lm_array_transposed(distinct) : *distinct;
  method factoring = {{LM_LU_FACTOR, .pivoting = pivoting, .keeps_failed = true}};
  lm_dense_job job = describe_job(&factoring, false);
  lm_dense_results results = {{lm_operand_of(&factors), lm_operand_of(pivoting ? &pivots : NULL)},
                              &codes};
  LM_TRY(lm_dense_run_on(&job, &a, &results));
  method applying = {{LM_LU_APPLY, .pivoting = pivoting}, .conjugated = how->conjugated};
  job = describe_job(&applying, true);
  lm_dense_work rest = *work;
  rest.job = &job;
  rest.operands[LM_DENSE_A] = results.values[0];
  rest.operands[LM_DENSE_PIVOTS] = results.values[1];
  rest.operands[LM_DENSE_EARLIER] = lm_operand_of(&codes);
  return lm_dense_submit(&rest);
}

/* Waits for a look at the pivots, so that a bad one stops the call before it overwrites anything.
 */
static lm_status screen_pivots(const lm_dense_work *work) {
  method how = *(const method *)work->job->settings;
  how.settings.job = LM_LU_CHECK_PIVOTS;
  how.transposed = how.conjugated = false;
  lm_dense_job job = {.widens = true, .submit = submit_part, .settings = &how};
  lm_dense_work screening = *work;
  screening.job = &job;
  screening.operands[LM_DENSE_X] = screening.operands[LM_DENSE_INFO] = (lm_operand){0};
  if (work->operands[LM_DENSE_A].is_list || !work->on_lists)
    screening.operands[LM_DENSE_B] = (lm_operand){0};
  LM_TRY(lm_dense_submit(&screening));
  return lm_wait(work->device);
}

lm_status lm_lu(lm_context *context, const lm_lu_settings *settings,
                const lm_dense_request *request, const lm_dense_results *results) {
  method how = {*settings, settings->trans != LM_NO_TRANSPOSE, settings->trans == LM_ADJOINT};
  lm_dense_job job = describe_job(&how, request->b.arrays);
  lm_dense_work work;
  LM_TRY(lm_dense_check(context, &job, request, &work));
  if (request->pivots.arrays && request->as_lapack && request->check && !context->device_mode)
    LM_TRY(screen_pivots(&work));
  return lm_dense_compute(&work, request, results);
}
