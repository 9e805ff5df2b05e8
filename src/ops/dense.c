/* The steps of a call: check, convert, make the results, set overlaps aside, submit. */
#include "ops/dense.h"
#include "ops/list_copy.h"

/* Replaces an input of another type by `copy`. */
static lm_status convert(lm_dense_work *work, lm_dense_role role, lm_operand *copy) {
  lm_operand *input = &work->operands[role];
  bool differs = false;
  for (int64_t i = 0; i < input->count; i++) differs |= input->arrays[i].dtype != work->dtype;
  if (!differs) return LM_OK;
  LM_TRY(lm_copy_members(input, work->dtype, copy));
  *input = *copy;
  return LM_OK;
}

/* --- Results --- */

/* Lists of results are made later, group by group. */
static lm_status make_result(lm_dense_work *work, lm_dense_role role, const lm_operand *result) {
  static const lm_array no_matrix = {.shape = {.ndim = 2}};
  const lm_operand *a = &work->operands[LM_DENSE_A];
  if (!result->arrays) return LM_OK;
  work->operands[role] = *result;
  if (result->is_list) return LM_OK;
  return lm_dense_new_result(work, role, &work->batch, a->count > 0 ? a->arrays : &no_matrix,
                             work->operands[LM_DENSE_B].arrays, work->b_axes, result->arrays);
}

static lm_status make_results(lm_dense_work *work, const lm_dense_results *results) {
  for (int i = 0; i < work->job->result_count; i++)
    LM_TRY(make_result(work, LM_DENSE_X + i, &results->values[i]));
  if (!results->info) return LM_OK;
  work->operands[LM_DENSE_INFO] = lm_operand_of(results->info);
  return lm_array_new(work->device, LM_I32, &work->batch, results->info);
}

/* --- Overlap --- */

static bool same_views(const lm_operand *a, const lm_operand *b) {
  if (a->is_list != b->is_list || a->count != b->count) return false;
  for (int64_t i = 0; i < a->count; i++)
    if (!lm_array_same_view(&a->arrays[i], &b->arrays[i])) return false;
  return true;
}

/* Whether the backend may overwrite this input with x, member by member. */
static bool works_in_place(const lm_dense_work *work, lm_dense_role input) {
  lm_dense_role replaced = work->operands[LM_DENSE_B].arrays ? LM_DENSE_B : LM_DENSE_A;
  return work->job->in_place && input == replaced &&
         same_views(&work->operands[LM_DENSE_X], &work->operands[input]);
}

static lm_status find_overlap(const lm_dense_work *work, lm_dense_role role, bool *overlap) {
  static const lm_dense_role inputs[] = {LM_DENSE_A, LM_DENSE_B, LM_DENSE_PIVOTS, LM_DENSE_EARLIER};
  *overlap = false;
  for (int i = 0; i < LM_COUNT(inputs) && !*overlap; i++) {
    const lm_operand *input = &work->operands[inputs[i]];
    bool harmless = role == LM_DENSE_X && works_in_place(work, inputs[i]);
    if (input->arrays)
      LM_TRY(lm_operands_overlap(&work->operands[role], harmless ? NULL : input, overlap));
  }
  return LM_OK;
}

/* Replaces a target that overlaps an input, or itself, by the copy `stage`. */
static lm_status stage_target(lm_dense_work *work, lm_dense_role role, lm_operand *stage) {
  lm_operand *target = &work->operands[role];
  bool overlap = false;
  LM_TRY(find_overlap(work, role, &overlap));
  if (!overlap) return LM_OK;
  LM_TRY(lm_copy_members(target, target->arrays->dtype, stage));
  *target = *stage;
  return LM_OK;
}

/* Copies what was written elsewhere to the caller's target. */
static lm_status deliver(const lm_operand *target, const lm_operand *written) {
  return target->arrays == written->arrays ? LM_OK : lm_assign_members(target, written);
}

/* --- Submitting --- */

static lm_status submit(const lm_dense_work *work) {
  const lm_operand *a = &work->operands[LM_DENSE_A];
  if (!work->job->submit_shared || work->sizes || a->is_list || !work->operands[LM_DENSE_B].arrays)
    return lm_dense_submit(work);
  lm_array distinct = lm_distinct_members(a->arrays);
  lm_shape batch = lm_shape_leading(&distinct.shape, distinct.shape.ndim - 2);
  bool shared = lm_shape_size(&batch) < lm_shape_size(&work->batch);
  return shared ? work->job->submit_shared(work, &distinct) : lm_dense_submit(work);
}

lm_status lm_dense_run_on(const lm_dense_job *job, const lm_array *a,
                          const lm_dense_results *results) {
  lm_dense_work work = {.job = job,
                        .device = lm_array_device(a),
                        .dtype = a->dtype,
                        .batch = lm_shape_leading(&a->shape, a->shape.ndim - 2),
                        .operands = {[LM_DENSE_A] = lm_operand_of(a)}};
  LM_TRY(make_results(&work, results));
  return lm_dense_submit(&work);
}

static lm_status compute(lm_dense_work *work, const lm_dense_request *request,
                         const lm_dense_results *results) {
  LM_SCOPED_MEMBERS lm_operand a = {0}, b = {0}, x = {0}, info = {0};
  lm_operand wanted_info = lm_operand_of(request->info);
  LM_TRY(convert(work, LM_DENSE_A, &a));
  LM_TRY(convert(work, LM_DENSE_B, &b));
  if (request->out.arrays) LM_TRY(stage_target(work, LM_DENSE_X, &x));
  if (request->info && !results->info) LM_TRY(stage_target(work, LM_DENSE_INFO, &info));
  LM_TRY(make_results(work, results));
  LM_TRY(submit(work));
  LM_TRY(deliver(&request->out, &work->operands[LM_DENSE_X]));
  return deliver(&wanted_info, &work->operands[LM_DENSE_INFO]);
}

lm_status lm_dense_compute(lm_dense_work *work, const lm_dense_request *request,
                           const lm_dense_results *results) {
  LM_TRY(compute(work, request, results));
  return request->check && !request->caller_waits ? lm_check_faults(work->device) : LM_OK;
}

lm_status lm_dense(lm_context *context, const lm_dense_job *job, const lm_dense_request *request,
                   const lm_dense_results *results) {
  lm_dense_work work;
  LM_TRY(lm_dense_check(context, job, request, &work));
  return lm_dense_compute(&work, request, results);
}
