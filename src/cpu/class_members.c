/* The workspace holds the places of some members, their addresses in each operand, and then the
 * plain command's own. */
#include "cpu/class_members.h"

enum { MOST_MEMBERS = 16384 };

/* A multiple of 8, so that what follows the lists is aligned as the workspace is. */
static int64_t list_length(int64_t count) { return lm_round_up(lm_min(count, MOST_MEMBERS), 8); }

static int64_t list_bytes(int64_t length) {
  return length * (int64_t)(sizeof(int64_t) + LM_CPU_CLASS_OPERANDS * sizeof(char *));
}

static bool is_given(const lm_batch *batch) { return batch && lm_batch_given(batch); }

static int64_t least_size(int64_t class_size) {
  int own = lm_class_of(class_size);
  return own == 0 ? 0 : lm_class_size(own - 1) + 1;
}

/* Makes the command a plain one on lists, which start at `lists`. */
static void take_lists(const lm_cpu_class *fields, char **lists, int64_t length) {
  *fields->members = (lm_class_members){0};
  for (int i = 0; i < LM_CPU_CLASS_OPERANDS; i++) {
    lm_batch *batch = fields->operands[i].batch;
    if (is_given(batch))
      *batch = (lm_batch){.members = lists + i * length,
                          .row_stride = batch->row_stride,
                          .col_stride = batch->col_stride};
  }
}

static lm_status prepare_plain(const lm_cpu_class *fields, const lm_executor *executor,
                               int64_t size, int64_t count) {
  *fields->shape = (lm_batch_shape){count, {count}, 1};
  *fields->n = size;
  if (fields->square_columns) *fields->square_columns = size;
  fields->command->workspace_bytes = 0;
  memset(fields->command->plan, 0, sizeof fields->command->plan);
  return executor->prepare(fields->command);
}

lm_status lm_cpu_class_prepare(lm_cpu_class fields, const lm_executor *executor,
                               int64_t *workspace_bytes) {
  int64_t largest = *fields.n, length = list_length(fields.shape->count), most = 0;
  char *unread = NULL;
  take_lists(&fields, &unread, 0);
  for (int64_t size = least_size(largest); size <= largest; size++) {
    LM_TRY(prepare_plain(&fields, executor, size, 1));
    most = lm_max(most, fields.command->workspace_bytes);
    LM_TRY(prepare_plain(&fields, executor, size, length));
    most = lm_max(most, fields.command->workspace_bytes);
  }
  *workspace_bytes = list_bytes(length) + most;
  return LM_OK;
}

typedef struct class_run {
  const lm_cpu_class *fields;
  const lm_executor *executor;
  lm_batch_shape shape;
  lm_batch batches[LM_CPU_CLASS_OPERANDS];
  int64_t length, room; /* of each list; the bytes after them */
  int64_t padded;
  int64_t *places;
  char **lists;
} class_run;

/* Lists the addresses of one operand's members at `places`, and clears them if it must. */
static void list_members(const class_run *self, int operand, const int64_t places[],
                         int64_t count) {
  const lm_batch *batch = &self->batches[operand];
  int64_t size = *self->fields->n, bytes = self->fields->operands[operand].element_size;
  char **list = self->lists + operand * self->length;
  for (int64_t i = 0; i < count; i++)
    list[i] = lm_batch_member(batch, &self->shape, places[i], bytes);
  if (!self->fields->operands[operand].is_square_result) return;
  bool by_columns = batch->row_stride == 1;
  int threads = lm_cpu_threads((double)(count * self->padded * self->padded));
#pragma omp parallel for num_threads(threads) if (threads > 1)
  for (int64_t i = 0; i < count; i++) {
    lm_member member = {list[i], size, size, by_columns ? batch->col_stride : batch->row_stride,
                        by_columns ? 1 : batch->col_stride};
    lm_cpu_clear_padding(member, self->padded, self->padded, bytes);
  }
}

/* Runs the first `count` members in `places`: in smaller parts, should their number ask for more
 * workspace than either of those that were tried. */
static lm_status run_places(const class_run *self, int64_t size, int64_t count) {
  const lm_cpu_class *fields = self->fields;
  for (int64_t done = 0, part = count; done < count; done += part) {
    for (part = lm_min(part, count - done);; part /= 2) {
      LM_TRY(prepare_plain(fields, self->executor, size, part));
      if (fields->command->workspace_bytes <= self->room) break;
    }
    for (int i = 0; i < LM_CPU_CLASS_OPERANDS; i++)
      if (lm_batch_given(&self->batches[i])) list_members(self, i, self->places + done, part);
    for (int i = 0; i < LM_COUNT(fields->reporters); i++)
      if (fields->reporters[i]) fields->reporters[i]->places = self->places + done;
    LM_TRY(self->executor->run(fields->command));
  }
  return LM_OK;
}

lm_status lm_cpu_class_run(lm_cpu_class fields, const lm_executor *executor) {
  const lm_class_members members = *fields.members;
  int64_t largest = *fields.n, length = list_length(fields.shape->count);
  int64_t *places = (int64_t *)fields.command->workspace;
  class_run self = {&fields,
                    executor,
                    *fields.shape,
                    .length = length,
                    .padded = members.padded,
                    .room = fields.command->workspace_bytes - list_bytes(length),
                    .places = places,
                    .lists = (char **)(places + length)};
  for (int i = 0; i < LM_CPU_CLASS_OPERANDS; i++)
    if (is_given(fields.operands[i].batch)) self.batches[i] = *fields.operands[i].batch;
  take_lists(&fields, self.lists, length);
  fields.command->workspace += list_bytes(length);
  for (int64_t size = least_size(largest); size <= largest; size++) {
    int64_t count = 0;
    for (uint64_t i = 0; i < *members.count; i++) {
      if (lm_entry_size(members.entries[i]) == size)
        places[count++] = lm_entry_member(members.entries[i]);
      if (count < length) continue;
      LM_TRY(run_places(&self, size, count));
      count = 0;
    }
    LM_TRY(run_places(&self, size, count));
  }
  return LM_OK;
}
