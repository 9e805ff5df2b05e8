#include "ops/qr.h"

#include "core/commands/qr.h"
#include "ops/spectral.h"
#include "ops/truncation.h"

static lm_status submit(const lm_dense_part *part, lm_qr_job job, double tolerance) {
  const lm_array *a = &part->stacks[LM_DENSE_A].array;
  bool empty = part->m == 0 || part->n == 0, writes_x = part->n > 0 && part->columns > 0;
  if (empty && !writes_x && !part->stacks[LM_DENSE_INFO].array.storage) return LM_OK;
  lm_qr_command command = {LM_COMMAND(QR, lm_qr_command, part->device), job, part->dtype,
                           .on = {.m = lm_extent_back(a, 2),
                                  lm_extent_back(a, 1),
                                  part->columns,
                                  .reporter = part->reporter,
                                  .tolerance = tolerance}};
  lm_qr_operands *on = &command.on;
  lm_batch *batches[LM_DENSE_ROLES] = {[LM_DENSE_A] = &on->a, [LM_DENSE_INFO] = &on->info};
  if (job == LM_QR_FACTOR)
    batches[LM_DENSE_X] = &on->q, batches[LM_DENSE_Y] = &on->r;
  else
    batches[LM_DENSE_B] = &on->b, batches[LM_DENSE_X] = &on->x;
  lm_dense_describe(part, &command.base, batches, &on->shape);
  return lm_submit(&command.base);
}

static lm_status submit_factors(lm_dense_part *part) { return submit(part, LM_QR_FACTOR, 0); }

static lm_status submit_solve(lm_dense_part *part, double tolerance) {
  if (part->m >= part->n) return submit(part, LM_QR_LEAST_SQUARES, tolerance);
  lm_array *a = &part->stacks[LM_DENSE_A].array;
  *a = lm_array_transposed(a);
  return submit(part, LM_QR_LEAST_NORM, tolerance);
}

static lm_status submit_full_rank(lm_dense_part *part) {
  return submit_solve(part, (double)lm_max(part->m, part->n) * lm_dtypes[part->dtype].eps);
}

/* --- Any rank --- */

typedef struct decomposition {
  lm_array u, values, vh;
} decomposition;

static void release_decomposition(decomposition *svd) {
  lm_array_release(&svd->u);
  lm_array_release(&svd->values);
  lm_array_release(&svd->vh);
}

/* A copy of the part whose failed members are only NaN. */
static lm_dense_part unchecked(const lm_dense_part *part) {
  lm_dense_part quiet = *part;
  quiet.reporter = (lm_reporter){0};
  quiet.stacks[LM_DENSE_INFO] = (lm_stack){0};
  return quiet;
}

static lm_status decompose(const lm_dense_part *whole, decomposition *svd) {
  const lm_array *a = &whole->stacks[LM_DENSE_A].array;
  lm_array *results[] = {&svd->u, &svd->values, &svd->vh};
  lm_dense_part part = unchecked(whole);
  part.job = &lm_svd_job;
  part.batch = lm_shape_leading(&a->shape, a->shape.ndim - 2);
  for (int i = 0; i < LM_COUNT(results); i++) {
    const lm_dense_form *form = &lm_svd_job.results[i];
    lm_shape shape = lm_dense_result_shape(form, &part.batch, a, NULL, 0);
    LM_TRY(lm_array_new(part.device, lm_dense_result_type(form, part.dtype), &shape, results[i]));
    part.stacks[LM_DENSE_X + i] = lm_stack_of(*results[i]);
    part.axes[LM_DENSE_X + i] = shape.ndim - part.batch.ndim;
  }
  return lm_svd_job.submit(&part);
}

static lm_status solve_with(lm_dense_part part, const lm_array *a, lm_dense_role role,
                            const lm_array *c) {
  part.stacks[LM_DENSE_A] = lm_stack_of(*a);
  part.stacks[role] = lm_stack_of(*c);
  part.m = lm_extent_back(a, 2);
  part.n = lm_extent_back(a, 1);
  return submit_solve(&part, 0);
}

/* X = Vh \ (s \ (U \ B)). U and Vh are orthonormal, so solving with them is a product. Unlike
 * lm_matmul, it takes a part's lists as they are, and judges the members of X. */
static lm_status submit_any_rank(lm_dense_part *part) {
  static const lm_dense_form of_c = {LM_A_LEAST, LM_B_COLUMNS};
  if (part->m == 0 || part->n == 0) return submit_full_rank(part);
  __attribute__((cleanup(release_decomposition))) decomposition svd = {0};
  LM_SCOPED lm_array c = {0};
  int c_axes = part->axes[LM_DENSE_B];
  lm_shape shape = lm_dense_result_shape(&of_c, &part->batch, &part->stacks[LM_DENSE_A].array,
                                         &part->stacks[LM_DENSE_B].array, c_axes);
  LM_TRY(lm_array_new(part->device, part->dtype, &shape, &c));
  LM_TRY(decompose(part, &svd));
  LM_TRY(solve_with(unchecked(part), &svd.u, LM_DENSE_X, &c));
  LM_TRY(
      lm_divide_by_singular_values(&c, c_axes, &svd.values, *(const double *)part->job->settings));
  return solve_with(*part, &svd.vh, LM_DENSE_B, &c);
}

const lm_dense_job lm_qr_factors_job = {2,
                                        {{LM_A_ROWS, LM_A_LEAST}, {LM_A_LEAST, LM_A_COLUMNS}},
                                        .rectangular = true,
                                        .submit = submit_factors};

lm_dense_job lm_least_squares_job(const double *rcond) {
  return (lm_dense_job){1,
                        {{LM_A_COLUMNS, LM_B_COLUMNS}},
                        .rectangular = true,
                        .submit = rcond ? submit_any_rank : submit_full_rank,
                        .settings = rcond};
}
