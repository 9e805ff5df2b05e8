/* Turns checked work into commands. */
#include "ops/dense.h"
#include "ops/size_classes.h"
#include "ops/transfer.h"

#include <stdlib.h>

static int64_t measure(lm_dense_extent extent, const lm_array *a, const lm_array *b) {
  int64_t m = lm_extent_back(a, 2), n = lm_extent_back(a, 1);
  if (extent == LM_B_COLUMNS) return b ? lm_extent_back(b, 1) : 0;
  return extent == LM_A_ROWS || (extent == LM_A_LEAST && m < n) ? m : n;
}

static int form_axes(const lm_dense_form *form, int b_axes) {
  if (form->columns == LM_B_COLUMNS) return b_axes;
  return (form->rows != LM_NO_AXIS) + (form->columns != LM_NO_AXIS);
}

lm_shape lm_dense_result_shape(const lm_dense_form *form, const lm_shape *batch, const lm_array *a,
                               const lm_array *b, int b_axes) {
  lm_shape shape = *batch;
  int axes = form_axes(form, b_axes);
  if (axes >= 1) shape.extents[shape.ndim++] = measure(form->rows, a, b);
  if (axes == 2) shape.extents[shape.ndim++] = measure(form->columns, a, b);
  return shape;
}

lm_dtype lm_dense_result_type(const lm_dense_form *form, lm_dtype dtype) {
  if (form->element == LM_INDEX_TYPE) return LM_I32;
  return form->element == LM_REAL_TYPE ? lm_dtypes[dtype].real : dtype;
}

lm_status lm_dense_new_result(const lm_dense_work *work, lm_dense_role role, const lm_shape *batch,
                              const lm_array *a, const lm_array *b, int b_axes, lm_array *result) {
  const lm_dense_form *form = &work->job->results[role - LM_DENSE_X];
  lm_shape shape = lm_dense_result_shape(form, batch, a, b, b_axes);
  lm_layout layout = lm_dense_result_layout(form, a);
  return lm_array_new_laid(work->device, lm_dense_result_type(form, work->dtype), &shape, layout,
                           result);
}

void lm_dense_describe(const lm_dense_part *part, lm_command *command,
                       lm_batch *const batches[LM_DENSE_ROLES], lm_batch_shape *shape) {
  lm_batch_use uses[LM_DENSE_ROLES];
  for (int role = 0; role < LM_DENSE_ROLES; role++)
    uses[role] =
        (lm_batch_use){batches[role] ? &part->stacks[role] : NULL, part->axes[role], batches[role]};
  lm_describe_batches(command, &part->batch, LM_DENSE_ROLES, uses, shape);
  if (part->places) lm_command_use(command, part->places);
  if (part->class_storage) lm_command_use(command, part->class_storage);
}

lm_dense_part lm_dense_new_part(const lm_dense_work *work, lm_shape batch, int b_axes) {
  lm_dense_part part = {.job = work->job,
                        .device = work->device,
                        .dtype = work->dtype,
                        .batch = batch,
                        .axes = {[LM_DENSE_A] = 2, [LM_DENSE_B] = b_axes, [LM_DENSE_PIVOTS] = 1},
                        .reporter = work->reporter,
                        .index_reporter = work->index_reporter};
  for (int i = 0; i < work->job->result_count; i++)
    part.axes[LM_DENSE_X + i] = form_axes(&work->job->results[i], b_axes);
  return part;
}

lm_status lm_dense_submit_part(lm_dense_part *part) {
  const lm_array *a = &part->stacks[LM_DENSE_A].array, *b = &part->stacks[LM_DENSE_B].array;
  if (lm_shape_size(&part->batch) == 0) return LM_OK;
  part->m = part->class_size ? part->class_size : lm_extent_back(a, 2);
  part->n = part->class_size ? part->class_size : lm_extent_back(a, 1);
  if (b->storage) part->columns = part->axes[LM_DENSE_B] == 1 ? 1 : lm_extent_back(b, 1);
  if (part->places)
    part->reporter.places = part->index_reporter.places = (const int64_t *)part->places->data;
  return part->job->submit(part);
}

/* --- Pieces --- */

/* The members from `first` on along `axis`, which is the first batch axis that has several. */
static lm_dense_part piece_of(lm_dense_part part, int axis, int64_t first, int64_t count) {
  for (int role = 0; role < LM_DENSE_ROLES; role++) {
    lm_stack *stack = &part.stacks[role];
    int own = axis - part.batch.ndim + stack->array.shape.ndim - part.axes[role];
    if (!stack->array.storage || own < 0 || stack->array.shape.extents[own] == 1) continue;
    if (lm_stack_is_list(stack)) {
      stack->addresses = lm_array_sliced(&stack->addresses, 0, first, count, 1);
      stack->array.shape.extents[0] = count;
    } else {
      stack->array = lm_array_sliced(&stack->array, own, first, count, 1);
    }
  }
  int64_t each = lm_shape_size(&part.batch) / part.batch.extents[axis];
  if (part.reporter.places) part.reporter.places += first * each;
  part.batch.extents[axis] = count;
  return part;
}

/* Halving is of no use if the members share what takes the room. */
static lm_status submit_halves(lm_dense_part part, double (*bytes)(const lm_dense_part *),
                               double room, lm_status (*submit)(lm_dense_part *)) {
  if (bytes(&part) <= room || lm_shape_size(&part.batch) == 1) return submit(&part);
  int axis = 0;
  while (part.batch.extents[axis] == 1) axis++;
  int64_t count = part.batch.extents[axis], half = count / 2;
  lm_dense_part first = piece_of(part, axis, 0, half);
  if (bytes(&first) > 0.75 * bytes(&part)) return submit(&part);
  LM_TRY(submit_halves(first, bytes, room, submit));
  return submit_halves(piece_of(part, axis, half, count - half), bytes, room, submit);
}

lm_status lm_dense_submit_pieces(const lm_dense_part *whole, double (*bytes)(const lm_dense_part *),
                                 lm_status (*submit)(lm_dense_part *)) {
  lm_dense_part part = *whole;
  const lm_array *a = &part.stacks[LM_DENSE_A].array;
  double room = lm_room_for_copies((double)lm_array_size(a) * (double)lm_dtype_size(part.dtype));
  LM_SCOPED lm_array places = {0};
  if (bytes(&part) > room && part.reporter.record && !part.places) {
    LM_TRY(lm_all_places(part.device, lm_shape_size(&part.batch), &places));
    part.places = &places;
    part.reporter.places = (const int64_t *)places.data;
  }
  return submit_halves(part, bytes, room, submit);
}

/* --- Lists --- */

typedef struct grouping {
  const lm_dense_work *work;
  int list_of[LM_DENSE_ROLES]; /* each role's place among the grouped lists, or -1 */
} grouping;

/* The references that a group's part holds. */
typedef struct holdings {
  lm_array arrays[LM_DENSE_ROLES];
} holdings;

static void release_holdings(holdings *held) {
  for (int role = 0; role < LM_DENSE_ROLES; role++) lm_array_release(&held->arrays[role]);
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
  LM_TRY(
      lm_upload_constant(lm_array_device(array), LM_I64, &LM_SHAPE(group->count), rows, addresses));
  lm_storage_retain(array->storage);
  addresses->storage->on_release = release_owner;
  addresses->storage->owner = array->storage;
  stack->array.shape.extents[0] = group->count;
  stack->addresses = *addresses;
  return LM_OK;
}

/* A group's new results are the rows of one array. */
static lm_status make_rows(const lm_dense_work *work, const lm_group *group, lm_dense_role role,
                           lm_dense_part *self, lm_array *rows) {
  const lm_array *b = work->operands[LM_DENSE_B].arrays ? &self->stacks[LM_DENSE_B].array : NULL;
  LM_TRY(lm_dense_new_result(work, role, &self->batch, &self->stacks[LM_DENSE_A].array, b,
                             self->axes[LM_DENSE_B], rows));
  self->stacks[role] = lm_stack_of(*rows);
  lm_group_scatter(group, rows, work->operands[role].arrays);
  return LM_OK;
}

static lm_status submit_group(const lm_group *group, void *data) {
  const grouping *grouped = data;
  const lm_dense_work *work = grouped->work;
  __attribute__((cleanup(release_holdings))) holdings held = {0};
  int b_list = grouped->list_of[LM_DENSE_B];
  int b_axes = b_list >= 0 ? group->stacks[b_list].array.shape.ndim - 1 : work->b_axes;
  lm_dense_part self = lm_dense_new_part(work, LM_SHAPE(group->count), b_axes);
  if (group->device_places.storage) self.places = &group->device_places;
  for (int role = 0; role < LM_DENSE_ROLES; role++) {
    const lm_operand *operand = &work->operands[role];
    if (grouped->list_of[role] >= 0)
      self.stacks[role] = group->stacks[grouped->list_of[role]];
    else if (operand->is_list)
      LM_TRY(make_rows(work, group, role, &self, &held.arrays[role]));
    else if (operand->arrays)
      LM_TRY(pick_rows(group, operand->arrays, self.axes[role], &self.stacks[role],
                       &held.arrays[role]));
  }
  return lm_dense_submit_part(&self);
}

lm_status lm_dense_submit_groups(const lm_dense_work *work, int64_t places[], int64_t count) {
  grouping grouped = {work};
  lm_operand lists[LM_MAX_LISTS];
  int given = 0;
  for (int role = 0; role < LM_DENSE_ROLES; role++) {
    const lm_operand *operand = &work->operands[role];
    grouped.list_of[role] = operand->is_list && operand->arrays->storage ? given : -1;
    if (grouped.list_of[role] >= 0) lists[given++] = *operand;
  }
  return lm_for_groups_at(places, count, given, lists, submit_group, &grouped);
}

static lm_status submit_lists(const lm_dense_work *work) {
  bool varied = false;
  for (int role = LM_DENSE_A; role <= LM_DENSE_X; role++) {
    const lm_operand *operand = &work->operands[role];
    varied = varied || (operand->is_list && operand->arrays->storage && lm_is_varied(operand));
  }
  if (varied && work->job->widens && lm_goes_by_classes(&work->operands[LM_DENSE_A]))
    return lm_dense_submit_mixed(work);
  int64_t count = work->batch.extents[0];
  LM_AUTO_FREE int64_t *places = malloc((size_t)count * sizeof *places);
  if (!places) return lm_no_host_memory(work->device->context);
  for (int64_t i = 0; i < count; i++) places[i] = i;
  return lm_dense_submit_groups(work, places, count);
}

lm_dense_part lm_dense_whole_part(const lm_dense_work *work) {
  lm_dense_part whole = lm_dense_new_part(work, work->batch, work->b_axes);
  for (int role = 0; role < LM_DENSE_ROLES; role++)
    if (work->operands[role].arrays) whole.stacks[role].array = *work->operands[role].arrays;
  return whole;
}

lm_status lm_dense_submit(const lm_dense_work *work) {
  if (work->sizes) return lm_dense_submit_sized(work);
  if (work->on_lists) return work->batch.extents[0] > 0 ? submit_lists(work) : LM_OK;
  lm_dense_part whole = lm_dense_whole_part(work);
  return lm_dense_submit_part(&whole);
}
