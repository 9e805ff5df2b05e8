#include "ops/spectral.h"

#include "core/commands/spectral.h"

#include <inttypes.h>

/* LAPACK counts rows, and a workspace of up to 5 n^2 elements, in 32 bits. */
enum { GREATEST_ORDER = 20000 };

static void transpose(lm_dense_part *part, lm_dense_role role) {
  lm_array *array = &part->stacks[role].array;
  *array = lm_array_transposed(array);
}

static lm_spectral_command command_for(const lm_dense_part *part, lm_spectral_job job) {
  lm_spectral_command command = {.base = LM_COMMAND(SVD, lm_spectral_command, part->device),
                                 .job = job,
                                 .dtype = part->dtype,
                                 .on = {.rows = lm_max(part->m, part->n),
                                        .columns = lm_min(part->m, part->n),
                                        .reporter = part->reporter}};
  if (job == LM_SPECTRAL_EIGH) command.base.kind = LM_COMMAND_EIGH;
  return command;
}

/* `results` are where the job's results go in the command. A wide member is transposed. */
static lm_status submit(lm_dense_part *part, lm_spectral_command *command,
                        lm_batch *const results[LM_DENSE_RESULTS]) {
  lm_context *context = part->device->context;
  lm_spectral_operands *on = &command->on;
  if (on->columns == 0 && !part->stacks[LM_DENSE_INFO].array.storage) return LM_OK;
  if (on->columns > GREATEST_ORDER || on->rows > INT32_MAX)
    return lm_refuse(context,
                     "A has members of %" PRId64 " by %" PRId64
                     ", but the shorter side is limited to %d and the longer to %d",
                     part->m, part->n, GREATEST_ORDER, INT32_MAX);
  if (on->columns > LM_SPECTRAL_OWN_COLUMNS)
    LM_TRY(lm_require_not_recording(context, "members with both sides over 32 cannot be taken"));
  if (part->m < part->n) transpose(part, LM_DENSE_A);
  lm_batch *batches[LM_DENSE_ROLES] = {[LM_DENSE_A] = &on->a, [LM_DENSE_INFO] = &on->info};
  for (int i = 0; i < part->job->result_count; i++) batches[LM_DENSE_X + i] = results[i];
  lm_dense_describe(part, &command->base, batches, &on->shape);
  return lm_submit(&command->base);
}

static lm_status submit_eigh(lm_dense_part *part) {
  lm_spectral_command command = command_for(part, LM_SPECTRAL_EIGH);
  return submit(part, &command, (lm_batch *[LM_DENSE_RESULTS]){&command.on.values, &command.on.u});
}

static lm_status submit_svdvals(lm_dense_part *part) {
  lm_spectral_command command = command_for(part, LM_SPECTRAL_SVD);
  return submit(part, &command, (lm_batch *[LM_DENSE_RESULTS]){&command.on.values});
}

/* If A^T = U s Vh, then A = Vh^T s U^T. */
static lm_status submit_svd(lm_dense_part *part) {
  lm_spectral_command command = command_for(part, LM_SPECTRAL_SVD);
  lm_spectral_operands *on = &command.on;
  if (part->m >= part->n)
    return submit(part, &command, (lm_batch *[]){&on->u, &on->values, &on->vh});
  transpose(part, LM_DENSE_X);
  transpose(part, LM_DENSE_Z);
  return submit(part, &command, (lm_batch *[]){&on->vh, &on->values, &on->u});
}

/* NumPy's 1e-15 is below the noise of single precision, which NumPy takes through double. There the
 * factor is SciPy's. */
static double default_rcond(const lm_dense_part *part) {
  if (lm_dtypes[part->dtype].real == LM_F64) return 1e-15;
  return (double)lm_max(part->m, part->n) * lm_dtypes[LM_F32].eps;
}

static lm_status submit_pinv(lm_dense_part *part) {
  const double *rcond = part->job->settings;
  lm_spectral_command command = command_for(part, LM_SPECTRAL_PINV);
  command.on.rcond = rcond ? *rcond : default_rcond(part);
  if (part->m >= part->n) transpose(part, LM_DENSE_X);
  return submit(part, &command, (lm_batch *[LM_DENSE_RESULTS]){&command.on.u});
}

#define VALUES                                                                                     \
  { LM_A_LEAST, .element = LM_REAL_TYPE }

const lm_dense_job lm_eigh_job = {2, {VALUES, {LM_A_ROWS, LM_A_ROWS}}, .submit = submit_eigh};
const lm_dense_job lm_eigvalsh_job = {1, {VALUES}, .submit = submit_eigh};
const lm_dense_job lm_svd_job = {3,
                                 {{LM_A_ROWS, LM_A_LEAST}, VALUES, {LM_A_LEAST, LM_A_COLUMNS}},
                                 .rectangular = true,
                                 .submit = submit_svd};
const lm_dense_job lm_svdvals_job = {1, {VALUES}, .rectangular = true, .submit = submit_svdvals};

lm_dense_job lm_pinv_job(const double *rcond) {
  return (lm_dense_job){1,
                        {{LM_A_COLUMNS, LM_A_ROWS}},
                        .rectangular = true,
                        .submit = submit_pinv,
                        .settings = rcond};
}
