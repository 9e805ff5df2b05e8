#include "ops/batch.h"

#include "ops/transfer.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAX_USES = 12 };

static void describe(lm_command *command, const lm_shape *batch, const lm_batch_use *use) {
  const lm_array *array = &use->stack->array;
  lm_batch *described = use->batch;
  *described = (lm_batch){.data = array->data};
  if (use->inner_axes >= 1) described->row_stride = lm_stride_back(array, use->inner_axes);
  if (use->inner_axes == 2) described->col_stride = lm_stride_back(array, 1);
  if (lm_stack_is_list(use->stack)) {
    described->data = NULL;
    described->members = (char *const *)use->stack->addresses.data;
    lm_command_use(command, &use->stack->addresses);
    return;
  }
  lm_array members = *array;
  members.shape.ndim -= use->inner_axes;
  members = lm_array_expanded(&members, batch);
  memcpy(described->strides, members.strides, (size_t)batch->ndim * sizeof *members.strides);
  lm_command_use(command, array);
}

void lm_describe_batches(lm_command *command, const lm_shape *batch, int count,
                         const lm_batch_use uses[], lm_batch_shape *merged) {
  assert(count <= MAX_USES);
  int64_t *strides[MAX_USES];
  int given = 0;
  for (int i = 0; i < count; i++) {
    if (!uses[i].stack || !uses[i].stack->array.storage) continue;
    describe(command, batch, &uses[i]);
    strides[given++] = uses[i].batch->strides;
  }
  lm_shape shape = *batch;
  lm_shape_merge(&shape, given, strides);
  *merged = (lm_batch_shape){.count = lm_shape_size(&shape), .ndim = shape.ndim};
  memcpy(merged->extents, shape.extents, sizeof shape.extents);
}

lm_array lm_distinct_members(const lm_array *a) {
  lm_array distinct = *a;
  for (int axis = 0; axis < a->shape.ndim - 2; axis++)
    if (a->strides[axis] == 0 && a->shape.extents[axis] > 1) distinct.shape.extents[axis] = 1;
  return distinct;
}

/* --- Lists --- */

typedef struct list_set {
  int count;
  const lm_operand *lists;
} list_set;

static int compare_numbers(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int compare_layouts(const lm_array *a, const lm_array *b) {
  int order = a->dtype != b->dtype ? compare_numbers(a->dtype, b->dtype)
                                   : compare_numbers(a->shape.ndim, b->shape.ndim);
  for (int axis = 0; order == 0 && axis < a->shape.ndim; axis++) {
    order = compare_numbers(a->shape.extents[axis], b->shape.extents[axis]);
    if (order == 0 && a->shape.extents[axis] > 1)
      order = compare_numbers(a->strides[axis], b->strides[axis]);
  }
  return order;
}

static int compare_members(const list_set *set, int64_t a, int64_t b) {
  int order = 0;
  for (int i = 0; order == 0 && i < set->count; i++)
    if (set->lists[i].arrays)
      order = compare_layouts(&set->lists[i].arrays[a], &set->lists[i].arrays[b]);
  return order;
}

static int compare_places(const void *a, const void *b, void *set) {
  int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  int order = compare_members(set, first, second);
  return order ? order : compare_numbers(first, second);
}

static void release_members(void *owner) {
  for (lm_storage **storage = owner; *storage; storage++) lm_storage_release(*storage);
  free(owner);
}

lm_status lm_keep_members(const lm_array *holder, const lm_operand *list, const int64_t places[],
                          int64_t count) {
  lm_storage **kept = calloc((size_t)count + 1, sizeof(lm_storage *));
  if (!kept) return lm_no_host_memory(lm_array_context(holder));
  for (int64_t i = 0, distinct = 0; i < count; i++) {
    lm_storage *storage = list->arrays[places ? places[i] : i].storage;
    if (distinct == 0 || storage != kept[distinct - 1])
      lm_storage_retain(kept[distinct++] = storage);
  }
  holder->storage->on_release = release_members;
  holder->storage->owner = kept;
  return LM_OK;
}

static lm_status upload_words(lm_device *device, const void *words, int64_t count,
                              lm_array *result) {
  return lm_upload_constant(device, LM_I64, &LM_SHAPE(count), words, result);
}

static lm_status stack_members(const lm_operand *list, const lm_group *group, lm_stack *stack) {
  const lm_array *first = &list->arrays[group->places[0]];
  lm_context *context = lm_array_context(first);
  LM_AUTO_FREE char **addresses = malloc((size_t)group->count * sizeof *addresses);
  if (!addresses) return lm_no_host_memory(context);
  for (int64_t i = 0; i < group->count; i++) addresses[i] = list->arrays[group->places[i]].data;
  LM_TRY(upload_words(lm_array_device(first), addresses, group->count, &stack->addresses));
  LM_TRY(lm_keep_members(&stack->addresses, list, group->places, group->count));
  stack->array = lm_array_unsqueezed(first, 0);
  stack->array.shape.extents[0] = group->count;
  return LM_OK;
}

static void release_group(lm_group *group) {
  lm_array_release(&group->device_places);
  for (int i = 0; i < LM_MAX_LISTS; i++) lm_array_release(&group->stacks[i].addresses);
}

static lm_status build_group(const list_set *set, lm_group *group) {
  for (int i = 0; i < set->count; i++)
    if (i == 0 || set->lists[i].arrays)
      LM_TRY(stack_members(&set->lists[i], group, &group->stacks[i]));
  if (group->count == set->lists[0].count) return LM_OK;
  return upload_words(lm_array_device(set->lists[0].arrays), group->places, group->count,
                      &group->device_places);
}

static lm_status check_lists(lm_context *context, const list_set *set, const char *const names[]) {
  const lm_operand *first = &set->lists[0];
  for (int i = 0; i < set->count; i++) {
    const lm_operand *list = &set->lists[i];
    if (i > 0 && !list->arrays) continue;
    if (list->count != first->count)
      return lm_refuse(context, "%s has %" PRId64 " members, but %s has %" PRId64, names[i],
                       list->count, names[0], first->count);
    for (int64_t place = 0; place < list->count; place++) {
      LM_TRY(lm_require_device(&list->arrays[place], names[i], lm_array_device(first->arrays)));
      if (list->arrays[place].shape.ndim > 2)
        return lm_refuse(context, "%s[%" PRId64 "] has shape %s, but a list holds single matrices",
                         names[i], place + 1, lm_shape_text(&list->arrays[place].shape).text);
    }
  }
  return LM_OK;
}

lm_status lm_for_groups_at(int64_t places[], int64_t length, int count, const lm_operand lists[],
                           lm_status (*visit)(const lm_group *group, void *data), void *data) {
  list_set set = {count, lists};
  bool uniform = true;
  for (int64_t i = 1; uniform && i < length; i++)
    uniform = compare_members(&set, places[0], places[i]) == 0;
  if (!uniform) qsort_r(places, (size_t)length, sizeof *places, compare_places, &set);
  for (int64_t start = 0, end = 0; start < length; start = end) {
    end = uniform ? length : start + 1;
    while (end < length && compare_members(&set, places[start], places[end]) == 0) end++;
    __attribute__((cleanup(release_group)))
    lm_group group = {.count = end - start, .places = places + start};
    LM_TRY(build_group(&set, &group));
    LM_TRY(visit(&group, data));
  }
  return LM_OK;
}

lm_status lm_for_each_group(lm_context *context, int count, const lm_operand lists[],
                            const char *const names[],
                            lm_status (*visit)(const lm_group *group, void *data), void *data) {
  int64_t length = lists[0].count;
  LM_TRY(check_lists(context, &(list_set){count, lists}, names));
  LM_AUTO_FREE int64_t *places = malloc((size_t)(length + 1) * sizeof *places);
  if (!places) return lm_no_host_memory(context);
  for (int64_t i = 0; i < length; i++) places[i] = i;
  return lm_for_groups_at(places, length, count, lists, visit, data);
}

bool lm_shapes_differ(const lm_operand *operand) {
  for (int64_t i = 1; i < operand->count; i++)
    if (!lm_shape_equal(&operand->arrays[i].shape, &operand->arrays[0].shape)) return true;
  return false;
}

bool lm_is_varied(const lm_operand *operand) {
  enum { MOST_LAYOUTS = 4 };
  const lm_array *layouts[MOST_LAYOUTS];
  int known = 0;
  for (int64_t place = 0; place < operand->count; place++) {
    int own = 0;
    while (own < known && compare_layouts(layouts[own], &operand->arrays[place]) != 0) own++;
    if (own == MOST_LAYOUTS) return true;
    if (own == known) layouts[known++] = &operand->arrays[place];
  }
  return known > 1 && lm_shapes_differ(operand);
}

lm_status lm_rows_as_list(const lm_array *array, lm_operand *list) {
  int64_t count = array->shape.extents[0];
  *list = (lm_operand){calloc((size_t)count + 1, sizeof(lm_array)), count, true};
  if (!list->arrays) return lm_no_host_memory(lm_array_context(array));
  for (int64_t i = 0; i < count; i++) list->arrays[i] = lm_array_indexed(array, 0, i);
  return LM_OK;
}

void lm_group_scatter(const lm_group *group, const lm_array *batch, lm_array results[]) {
  lm_array first = lm_array_indexed(batch, 0, 0);
  int64_t step = lm_array_size(&first) > 0 ? batch->strides[0] * lm_dtype_size(batch->dtype) : 0;
  batch->storage->references += group->count;
  for (int64_t i = 0; i < group->count; i++) {
    results[group->places[i]] = first;
    results[group->places[i]].data += i * step;
  }
}

/* --- Overlap --- */

static int compare_starts(const void *a, const void *b) {
  uintptr_t first = ((const lm_span *)a)->start, second = ((const lm_span *)b)->start;
  return (first > second) - (first < second);
}

static bool are_apart_and_in_order(const lm_span spans[], int64_t count) {
  for (int64_t i = 1; i < count; i++)
    if (spans[i].start < spans[i - 1].end) return false;
  return true;
}

/* There is at least one of `spans`, and they are apart and in order. */
static bool meets_any(lm_span span, const lm_span spans[], int64_t count) {
  if (span.end <= spans[0].start || span.start >= spans[count - 1].end) return false;
  for (; count > 1; count -= count / 2) spans += spans[count / 2].start < span.end ? count / 2 : 0;
  return span.start < spans->end;
}

lm_status lm_operands_overlap(const lm_operand *written, const lm_operand *read, bool *overlap) {
  int64_t count = written->count;
  *overlap = false;
  if (count <= 0) return LM_OK;
  LM_AUTO_FREE lm_span *spans = malloc((size_t)count * sizeof *spans);
  if (!spans) return lm_no_host_memory(lm_array_context(written->arrays));
  for (int64_t i = 0; i < count; i++) spans[i] = lm_array_span(&written->arrays[i]);
  if (!are_apart_and_in_order(spans, count)) {
    qsort(spans, (size_t)count, sizeof *spans, compare_starts);
    *overlap = !are_apart_and_in_order(spans, count);
  }
  for (int64_t i = 0; read && read->arrays && i < read->count && !*overlap; i++)
    *overlap = meets_any(lm_array_span(&read->arrays[i]), spans, count);
  return LM_OK;
}
