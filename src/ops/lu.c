/* The steps of a call: check, convert, make the results, set overlaps aside, submit. */
#include "ops/copy.h"
#include "ops/lu_work.h"

#include <stdlib.h>

static void release_operand(lm_operand *operand) {
  if (!operand->arrays) return;
  for (int64_t i = 0; i < operand->count; i++) lm_array_release(&operand->arrays[i]);
  free(operand->arrays);
}
#define SCOPED_OPERAND __attribute__((cleanup(release_operand)))

static lm_status new_operand(const lm_lu_work *work, const lm_operand *like, lm_operand *result) {
  *result = *like;
  result->arrays = calloc((size_t)like->count + 1, sizeof(lm_array));
  return result->arrays ? LM_OK : lm_no_host_memory(work->device->context);
}

bool lm_lu_sizes_differ(const lm_operand *a) {
  for (int64_t i = 1; i < a->count; i++)
    if (!lm_shape_equal(&a->arrays[i].shape, &a->arrays[0].shape)) return true;
  return false;
}

/* Replaces an input of another type by `copy`. */
static lm_status convert(lm_lu_work *work, lm_lu_role role, lm_operand *copy) {
  lm_operand *input = &work->operands[role];
  bool differs = false;
  for (int64_t i = 0; i < input->count; i++) differs |= input->arrays[i].dtype != work->dtype;
  if (!differs) return LM_OK;
  LM_TRY(new_operand(work, input, copy));
  for (int64_t i = 0; i < input->count; i++)
    LM_TRY(lm_converted(&input->arrays[i], work->dtype, &copy->arrays[i]));
  *input = *copy;
  return LM_OK;
}

/* --- Results --- */

/* Lists of results are made later, group by group. */
static lm_status make_result(lm_lu_work *work, lm_lu_role role, const lm_operand *result) {
  static const lm_array no_matrix = {.shape = {.ndim = 2}};
  const lm_operand *a = &work->operands[LM_LU_A];
  if (!result->arrays) return LM_OK;
  work->operands[role] = *result;
  if (result->is_list) return LM_OK;
  return lm_lu_new_result(work, role, &work->batch, a->count > 0 ? a->arrays : &no_matrix,
                          work->operands[LM_LU_B].arrays, work->b_axes, result->arrays);
}

static lm_status make_numbers(lm_lu_work *work, lm_lu_role role, lm_dtype dtype, lm_array *result) {
  if (!result) return LM_OK;
  work->operands[role] = lm_operand_of(result);
  return lm_array_new(work->device, dtype, &work->batch, result);
}

static lm_status make_results(lm_lu_work *work, const lm_lu_results *results) {
  LM_TRY(make_result(work, LM_LU_X, &results->x));
  LM_TRY(make_result(work, LM_LU_PIVOTS, &results->pivots));
  LM_TRY(make_numbers(work, LM_LU_LOGABS, lm_dtypes[work->dtype].real, results->logabs));
  return make_numbers(work, LM_LU_INFO, LM_I32, results->info);
}

/* --- Overlap --- */

static bool same_views(const lm_operand *a, const lm_operand *b) {
  if (a->is_list != b->is_list || a->count != b->count) return false;
  for (int64_t i = 0; i < a->count; i++)
    if (!lm_array_same_view(&a->arrays[i], &b->arrays[i])) return false;
  return true;
}

/* Whether the backend may overwrite this input with x, member by member. */
static bool works_in_place(const lm_lu_work *work, lm_lu_role input) {
  bool takes_a =
      work->job == LM_LU_FACTOR || (work->job == LM_LU_APPLY && !work->operands[LM_LU_B].arrays);
  return input == (takes_a ? LM_LU_A : LM_LU_B) &&
         same_views(&work->operands[LM_LU_X], &work->operands[input]);
}

static lm_status find_overlap(const lm_lu_work *work, lm_lu_role role, bool *overlap) {
  static const lm_lu_role inputs[] = {LM_LU_A, LM_LU_B, LM_LU_PIVOTS, LM_LU_EARLIER};
  *overlap = false;
  for (int i = 0; i < LM_COUNT(inputs) && !*overlap; i++) {
    const lm_operand *input = &work->operands[inputs[i]];
    bool harmless = role == LM_LU_X && works_in_place(work, inputs[i]);
    if (input->arrays)
      LM_TRY(lm_operands_overlap(&work->operands[role], harmless ? NULL : input, overlap));
  }
  return LM_OK;
}

/* Replaces a target that overlaps an input, or itself, by the copy `stage`. */
static lm_status stage_target(lm_lu_work *work, lm_lu_role role, lm_operand *stage) {
  lm_operand *target = &work->operands[role];
  bool overlap = false;
  LM_TRY(find_overlap(work, role, &overlap));
  if (!overlap) return LM_OK;
  LM_TRY(new_operand(work, target, stage));
  for (int64_t i = 0; i < target->count; i++)
    LM_TRY(lm_copy(&target->arrays[i], target->arrays[i].dtype, (lm_layout){0}, &stage->arrays[i]));
  *target = *stage;
  return LM_OK;
}

/* Copies what was written elsewhere to the caller's target. */
static lm_status deliver(const lm_operand *target, const lm_operand *written) {
  for (int64_t i = 0; i < target->count && target->arrays != written->arrays; i++)
    LM_TRY(lm_assign(&target->arrays[i], &written->arrays[i]));
  return LM_OK;
}

/* --- Submitting --- */

/* The matrices of `a` without the repeats of an expanded view. */
static lm_array distinct_members(const lm_array *a) {
  lm_array distinct = *a;
  for (int axis = 0; axis < a->shape.ndim - 2; axis++)
    if (a->strides[axis] == 0 && a->shape.extents[axis] > 1) distinct.shape.extents[axis] = 1;
  return distinct;
}

/* Factors each matrix once, and then applies the factors to all that share it. */
static lm_status solve_shared(const lm_lu_work *work, const lm_array *distinct) {
  LM_SCOPED lm_array factors = {0}, pivots = {0}, codes = {0};
  lm_array a = work->transposed ? lm_array_transposed(distinct) : *distinct;
  lm_lu_work factoring = {.job = LM_LU_FACTOR,
                          .device = work->device,
                          .dtype = work->dtype,
                          .batch = lm_shape_leading(&a.shape, a.shape.ndim - 2),
                          .pivoting = work->pivoting,
                          .keeps_failed = true,
                          .operands = {[LM_LU_A] = lm_operand_of(&a)}};
  lm_lu_results results = {.x = lm_operand_of(&factors),
                           .pivots = lm_operand_of(work->pivoting ? &pivots : NULL),
                           .info = &codes};
  LM_TRY(make_results(&factoring, &results));
  LM_TRY(lm_lu_submit(&factoring));
  lm_lu_work applying = *work;
  applying.job = LM_LU_APPLY;
  applying.transposed = false;
  applying.operands[LM_LU_A] = results.x;
  applying.operands[LM_LU_PIVOTS] = results.pivots;
  applying.operands[LM_LU_EARLIER] = lm_operand_of(&codes);
  return lm_lu_submit(&applying);
}

static lm_status submit(const lm_lu_work *work) {
  const lm_operand *a = &work->operands[LM_LU_A];
  if (work->job != LM_LU_SOLVE || a->is_list || !work->operands[LM_LU_B].arrays)
    return lm_lu_submit(work);
  lm_array distinct = distinct_members(a->arrays);
  lm_shape batch = lm_shape_leading(&distinct.shape, distinct.shape.ndim - 2);
  bool shared = lm_shape_size(&batch) < lm_shape_size(&work->batch);
  return shared ? solve_shared(work, &distinct) : lm_lu_submit(work);
}

/* Waits for a look at the pivots, so that a bad one stops the call before it overwrites anything.
 */
static lm_status screen_pivots(const lm_lu_work *work) {
  lm_lu_work screening = *work;
  screening.job = LM_LU_CHECK_PIVOTS;
  screening.conjugated = false;
  screening.operands[LM_LU_X] = screening.operands[LM_LU_INFO] = (lm_operand){0};
  if (work->operands[LM_LU_A].is_list || !work->on_lists)
    screening.operands[LM_LU_B] = (lm_operand){0};
  LM_TRY(lm_lu_submit(&screening));
  return lm_wait(work->device);
}

static lm_status compute(lm_lu_work *work, const lm_lu_request *request,
                         const lm_lu_results *results) {
  SCOPED_OPERAND lm_operand a = {0}, b = {0}, x = {0}, info = {0};
  lm_operand wanted_info = lm_operand_of(request->info);
  LM_TRY(convert(work, LM_LU_A, &a));
  LM_TRY(convert(work, LM_LU_B, &b));
  if (request->out.arrays) LM_TRY(stage_target(work, LM_LU_X, &x));
  if (request->info && !results->info) LM_TRY(stage_target(work, LM_LU_INFO, &info));
  LM_TRY(make_results(work, results));
  LM_TRY(submit(work));
  LM_TRY(deliver(&request->out, &work->operands[LM_LU_X]));
  return deliver(&wanted_info, &work->operands[LM_LU_INFO]);
}

lm_status lm_lu(lm_context *context, const lm_lu_request *request, const lm_lu_results *results) {
  bool has_pivots = request->pivots.arrays;
  lm_lu_work work = {.job = request->job,
                     .pivoting = request->job == LM_LU_APPLY ? has_pivots : !request->no_pivoting,
                     .transposed = request->trans != LM_LU_PLAIN,
                     .keeps_failed = request->as_lapack && request->job == LM_LU_FACTOR,
                     .operands = {[LM_LU_A] = request->a,
                                  [LM_LU_B] = request->b,
                                  [LM_LU_X] = request->out,
                                  [LM_LU_PIVOTS] = request->pivots,
                                  [LM_LU_INFO] = lm_operand_of(request->info),
                                  [LM_LU_EARLIER] = lm_operand_of(request->earlier)}};
  LM_TRY(lm_lu_check(context, request, &work));
  work.conjugated = request->trans == LM_LU_ADJOINT && lm_dtype_is_complex(work.dtype);
  lm_reporter reporter = lm_reporter_new(work.device, &work.batch);
  if (request->check) work.reporter = reporter;
  if (has_pivots) work.index_reporter = reporter;
  if (has_pivots && request->as_lapack && request->check && !context->device_mode)
    LM_TRY(screen_pivots(&work));
  LM_TRY(compute(&work, request, results));
  return request->check && !request->caller_waits ? lm_check_faults(work.device) : LM_OK;
}
