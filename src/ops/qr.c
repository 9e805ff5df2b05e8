#include "ops/qr.h"

#include "core/commands/qr.h"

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

lm_status lm_qr_submit_solve(lm_dense_part part, double tolerance) {
  if (part.m >= part.n) return submit(&part, LM_QR_LEAST_SQUARES, tolerance);
  lm_array *a = &part.stacks[LM_DENSE_A].array;
  *a = lm_array_transposed(a);
  return submit(&part, LM_QR_LEAST_NORM, tolerance);
}

static lm_status submit_full_rank(lm_dense_part *part) {
  return lm_qr_submit_solve(*part, (double)lm_max(part->m, part->n) * lm_dtypes[part->dtype].eps);
}

const lm_dense_job lm_qr_factors_job = {2,
                                        {{LM_A_ROWS, LM_A_LEAST}, {LM_A_LEAST, LM_A_COLUMNS}},
                                        .rectangular = true,
                                        .submit = submit_factors};

const lm_dense_job lm_least_squares_job = {
    1, {{LM_A_COLUMNS, LM_B_COLUMNS}}, .rectangular = true, .submit = submit_full_rank};
