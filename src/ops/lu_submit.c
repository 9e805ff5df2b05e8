/* Turns checked work into commands. */
#include "ops/lu_work.h"
#include "ops/transfer.h"

#include <stdlib.h>

/* The members that one command visits. */
typedef struct part {
  lm_shape batch;
  int b_axes;
  lm_stack stacks[LM_LU_ROLES];
} part;

lm_shape lm_lu_result_shape(lm_lu_job job, lm_lu_role role, const lm_shape *batch,
                            const lm_array *a, const lm_array *b, int b_axes) {
  lm_shape shape = *batch;
  if (lm_lu_is_determinant(job)) return shape;
  shape.extents[shape.ndim++] = lm_extent_back(a, 1);
  if (role == LM_LU_X && (!b || b_axes == 2))
    shape.extents[shape.ndim++] = lm_extent_back(b ? b : a, 1);
  return shape;
}

lm_status lm_lu_new_result(const lm_lu_work *work, lm_lu_role role, const lm_shape *batch,
                           const lm_array *a, const lm_array *b, int b_axes, lm_array *result) {
  lm_shape shape = lm_lu_result_shape(work->job, role, batch, a, b, b_axes);
  if (role == LM_LU_PIVOTS) return lm_array_new(work->device, LM_I32, &shape, result);
  bool follows_a = !b && !lm_lu_is_determinant(work->job);
  lm_layout layout = {follows_a && lm_stride_back(a, 2) == 1 && lm_stride_back(a, 1) > 1};
  return lm_array_new_laid(work->device, work->dtype, &shape, layout, result);
}

static int member_axes(const lm_lu_work *work, lm_lu_role role, int b_axes) {
  switch (role) {
  case LM_LU_A: return 2;
  case LM_LU_B: return b_axes;
  case LM_LU_X:
    if (lm_lu_is_determinant(work->job)) return 0;
    return work->operands[LM_LU_B].arrays ? b_axes : 2;
  case LM_LU_PIVOTS: return 1;
  default: return 0;
  }
}

static int64_t count_columns(const lm_lu_work *work, const part *self) {
  if (work->job != LM_LU_SOLVE && work->job != LM_LU_APPLY) return 0;
  return member_axes(work, LM_LU_X, self->b_axes) == 1
             ? 1
             : lm_extent_back(&self->stacks[LM_LU_X].array, 1);
}

static lm_status submit_part(const lm_lu_work *work, part *self, const lm_array *places) {
  lm_array *a = &self->stacks[LM_LU_A].array;
  int64_t n = lm_extent_back(a, 1);
  bool writes_numbers = lm_lu_is_determinant(work->job) || work->operands[LM_LU_INFO].arrays;
  if (lm_shape_size(&self->batch) == 0 || (n == 0 && !writes_numbers)) return LM_OK;
  if (work->transposed && work->job == LM_LU_SOLVE) *a = lm_array_transposed(a);
  lm_lu_command command = {.base = LM_COMMAND(LU, lm_lu_command, work->device),
                           .job = work->job,
                           .dtype = work->dtype,
                           .pivoting = work->pivoting,
                           .transposed = work->transposed && work->job == LM_LU_APPLY,
                           .conjugated = work->conjugated,
                           .keeps_failed = work->keeps_failed,
                           .on = {.n = n,
                                  .columns = count_columns(work, self),
                                  .reporter = work->reporter,
                                  .index_reporter = work->index_reporter}};
  lm_lu_operands *on = &command.on;
  lm_batch *batches[] = {&on->a, &on->b, &on->x, &on->pivots, &on->logabs, &on->info, &on->earlier};
  lm_batch_use uses[LM_LU_ROLES];
  for (int role = 0; role < LM_LU_ROLES; role++)
    uses[role] =
        (lm_batch_use){&self->stacks[role], member_axes(work, role, self->b_axes), batches[role]};
  lm_describe_batches(&command.base, &self->batch, LM_LU_ROLES, uses, &on->shape);
  if (places) {
    on->reporter.places = on->index_reporter.places = (const int64_t *)places->data;
    lm_command_use(&command.base, places);
  }
  return lm_submit(&command.base);
}

/* --- Lists --- */

typedef struct grouping {
  const lm_lu_work *work;
  int list_of[LM_LU_ROLES]; /* each role's place among the grouped lists, or -1 */
} grouping;

/* The references that a group's part holds. */
typedef struct holdings {
  lm_array arrays[LM_LU_ROLES];
} holdings;

static void release_holdings(holdings *held) {
  for (int role = 0; role < LM_LU_ROLES; role++) lm_array_release(&held->arrays[role]);
}

static void release_owner(void *storage) { lm_storage_release(storage); }

/* The group's rows of an array that goes with a list. A shared member stands for all rows. */
static lm_status pick_rows(const lm_group *group, const lm_array *array, int axes, lm_stack *stack,
                           lm_array *addresses) {
  *stack = lm_stack_of(*array);
  if (!group->device_places.storage || array->shape.ndim == axes || array->shape.extents[0] == 1)
    return LM_OK;
  LM_AUTO_FREE char **rows = malloc((size_t)group->count * sizeof *rows);
  if (!rows) return lm_no_host_memory(lm_array_context(array));
  for (int64_t i = 0; i < group->count; i++)
    rows[i] = lm_array_indexed(array, 0, group->places[i]).data;
  LM_TRY(lm_array_new(lm_array_device(array), LM_I64, &LM_SHAPE(group->count), addresses));
  lm_storage_retain(array->storage);
  addresses->storage->on_release = release_owner;
  addresses->storage->owner = array->storage;
  stack->array.shape.extents[0] = group->count;
  stack->addresses = *addresses;
  return lm_upload(addresses, rows);
}

/* A group's new results are the rows of one array. */
static lm_status make_rows(const lm_lu_work *work, const lm_group *group, lm_lu_role role,
                           part *self, lm_array *rows) {
  const lm_array *b = work->operands[LM_LU_B].arrays ? &self->stacks[LM_LU_B].array : NULL;
  LM_TRY(lm_lu_new_result(work, role, &self->batch, &self->stacks[LM_LU_A].array, b, self->b_axes,
                          rows));
  self->stacks[role] = lm_stack_of(*rows);
  lm_group_scatter(group, rows, work->operands[role].arrays);
  return LM_OK;
}

static lm_status submit_group(const lm_group *group, void *data) {
  const grouping *grouped = data;
  const lm_lu_work *work = grouped->work;
  __attribute__((cleanup(release_holdings))) holdings held = {0};
  part self = {.batch = LM_SHAPE(group->count), .b_axes = work->b_axes};
  if (grouped->list_of[LM_LU_B] >= 0)
    self.b_axes = group->stacks[grouped->list_of[LM_LU_B]].array.shape.ndim - 1;
  for (int role = 0; role < LM_LU_ROLES; role++) {
    const lm_operand *operand = &work->operands[role];
    if (grouped->list_of[role] >= 0)
      self.stacks[role] = group->stacks[grouped->list_of[role]];
    else if (operand->is_list)
      LM_TRY(make_rows(work, group, role, &self, &held.arrays[role]));
    else if (operand->arrays)
      LM_TRY(pick_rows(group, operand->arrays, member_axes(work, role, self.b_axes),
                       &self.stacks[role], &held.arrays[role]));
  }
  return submit_part(work, &self, group->device_places.storage ? &group->device_places : NULL);
}

static lm_status submit_lists(const lm_lu_work *work) {
  static const char *const role_names[] = {"A", "B", "out", "pivots"};
  grouping grouped = {work};
  lm_operand lists[LM_MAX_LISTS];
  const char *names[LM_MAX_LISTS];
  int count = 0;
  for (int role = 0; role < LM_LU_ROLES; role++) {
    const lm_operand *operand = &work->operands[role];
    grouped.list_of[role] = -1;
    if (role >= LM_COUNT(role_names) || !operand->is_list || !operand->arrays->storage) continue;
    lists[count] = *operand;
    names[count] = role_names[role];
    grouped.list_of[role] = count++;
  }
  if (count == 0) return LM_OK;
  return lm_for_each_group(work->device->context, count, lists, names, submit_group, &grouped);
}

lm_status lm_lu_submit(const lm_lu_work *work) {
  if (work->on_lists) return work->batch.extents[0] > 0 ? submit_lists(work) : LM_OK;
  part whole = {.batch = work->batch, .b_axes = work->b_axes};
  for (int role = 0; role < LM_LU_ROLES; role++)
    if (work->operands[role].arrays) whole.stacks[role].array = *work->operands[role].arrays;
  return submit_part(work, &whole, NULL);
}
