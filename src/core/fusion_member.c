#include "core/fusion_member.h"

#include "core/commands/blas.h"

#include <stdlib.h>

/* --- Overlap --- */

bool lm_touches_match(const lm_touch *a, const lm_touch *b) {
  return a->data == b->data && a->stride == b->stride && a->count == b->count &&
         lm_dtype_size(a->dtype) == lm_dtype_size(b->dtype);
}

static lm_span span_of(const lm_touch *touch) {
  int64_t size = lm_dtype_size(touch->dtype), reach = (touch->count - 1) * touch->stride * size;
  uintptr_t first = (uintptr_t)touch->data;
  return (lm_span){first + (uintptr_t)lm_min(reach, 0),
                   first + (uintptr_t)(lm_max(reach, 0) + size)};
}

static int64_t period_of(const lm_touch *touch) {
  return llabs(touch->stride) * lm_dtype_size(touch->dtype);
}

/* Whether b keeps to the gaps of a, as one column of a row-major matrix does with another. */
static bool lies_between(const lm_touch *a, const lm_touch *b) {
  int64_t period = period_of(a);
  if (period == 0 || period_of(b) % period != 0) return false;
  int64_t lead = (((intptr_t)b->data - (intptr_t)a->data) % period + period) % period;
  return lead >= lm_dtype_size(a->dtype) && lead + lm_dtype_size(b->dtype) <= period;
}

bool lm_touches_meet(const lm_touch *a, const lm_touch *b) {
  lm_span first = span_of(a), second = span_of(b);
  return first.start < second.end && second.start < first.end && !lies_between(a, b) &&
         !lies_between(b, a);
}

/* --- Commands --- */

static lm_storage *storage_at(const lm_command *command, const void *data) {
  for (int i = 0; i < command->operand_count; i++) {
    lm_storage *storage = command->operands[i];
    if ((uintptr_t)data - (uintptr_t)storage->data < (uintptr_t)storage->bytes) return storage;
  }
  return NULL;
}

static lm_touch touch_of(const lm_command *command, const void *data, lm_dtype dtype, int64_t count,
                         int64_t stride) {
  bool is_scalar = count <= 1 || stride == 0;
  return (lm_touch){storage_at(command, data), (char *)data, is_scalar ? 0 : stride,
                    is_scalar ? 1 : count, dtype};
}

static void add_input(lm_member *self, const void *data, lm_dtype dtype, int64_t stride) {
  self->operands[self->part.inputs++] = touch_of(self->command, data, dtype, self->count, stride);
}

static void add_output(lm_member *self, void *data, lm_dtype dtype, int64_t stride) {
  self->operands[self->part.inputs + self->part.outputs++] =
      touch_of(self->command, data, dtype, self->count, stride);
}

static bool read_map(const lm_map_command *command, lm_member *self) {
  const lm_tape *tape = &command->formula.tape;
  if (command->shape.ndim > 1) return false;
  self->part.kind = LM_PART_MAP;
  self->count = command->shape.extents[0] > 1 ? command->shape.extents[0] : 0;
  self->tape = tape;
  self->numbers = command->formula.numbers;
  self->number_words = tape->number_words;
  for (int i = 0; i < lm_tape_operands(tape); i++) {
    const lm_map_operand *operand = &command->operands[i];
    if (i < tape->inputs)
      add_input(self, operand->data, lm_tape_dtype(tape, i), operand->strides[0]);
    else
      add_output(self, operand->data, lm_tape_dtype(tape, i), operand->strides[0]);
  }
  return true;
}

static bool read_reduction(const lm_reduce_command *command, lm_member *self) {
  const lm_reduce_operands *on = &command->on;
  if (on->kept.count > 1 || on->reduced.ndim > 1 || on->reduced.count == 0) return false;
  self->part.kind = LM_PART_REDUCE;
  self->part.reduction = command->reduction;
  self->part.work = command->types.work;
  self->count = on->reduced.count;
  add_input(self, on->x, command->types.x, on->reduced.strides[0].x);
  add_input(self, on->y, command->types.y, on->reduced.strides[0].y);
  add_output(self, on->out, command->types.out, 0);
  return command->reduction != LM_REDUCE_ALLCLOSE;
}

static bool read_axpy(const lm_blas_command *command, lm_member *self) {
  const lm_coefficient *alpha = &command->on.coefficients.alpha;
  if (command->routine != LM_BLAS_AXPY) return false;
  self->part.kind = LM_PART_AXPY;
  self->count = command->on.n > 1 ? command->on.n : 0;
  self->numbers = &alpha->number;
  self->number_words = alpha->address ? 0 : sizeof alpha->number / sizeof(uint64_t);
  add_input(self, command->on.x.data, command->dtype, 1);
  add_input(self, command->on.y.data, command->dtype, 1);
  if (alpha->address) add_input(self, alpha->address, command->dtype, 0);
  add_output(self, command->on.y.data, command->dtype, 1);
  return true;
}

static bool read_product(const lm_sparse_product_command *command, lm_member *self) {
  const lm_command *base = &command->base;
  const lm_rows *a = &command->on.a;
  if (!command->on.loose || command->job != LM_SPARSE_TIMES_VECTOR) return false;
  self->part.kind = LM_PART_PRODUCT;
  self->count = a->rows;
  add_output(self, command->y.data, command->dtype, 1);
  self->sources[0] = touch_of(base, a->starts, LM_I32, a->rows + 1, 1);
  self->sources[1] = touch_of(base, a->indices, LM_I32, a->count, 1);
  self->sources[2] = touch_of(base, a->values, command->dtype, a->count, 1);
  self->sources[3] = touch_of(base, command->x.data, command->dtype, a->columns, 1);
  self->sources[4] = touch_of(base, command->on.loose, LM_I32, 1, 1);
  for (int i = 0; i < LM_PRODUCT_SOURCES; i++)
    if (!self->sources[i].storage) return false;
  return true;
}

static bool read_command(const lm_command *command, lm_member *self) {
  switch (command->kind) {
  case LM_COMMAND_MAP: return read_map((const lm_map_command *)command, self);
  case LM_COMMAND_REDUCE: return read_reduction((const lm_reduce_command *)command, self);
  case LM_COMMAND_BLAS: return read_axpy((const lm_blas_command *)command, self);
  case LM_COMMAND_SPARSE_PRODUCT:
    return read_product((const lm_sparse_product_command *)command, self);
  default: return false;
  }
}

bool lm_member_of(const lm_command *command, lm_member *member) {
  *member = (lm_member){.command = command};
  if (!read_command(command, member)) return false;
  for (int i = 0; i < member->part.inputs + member->part.outputs; i++) {
    if (!member->operands[i].storage) return false;
    member->part.dtypes[i] = member->operands[i].dtype;
  }
  return true;
}
