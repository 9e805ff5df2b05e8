/* Members go by size class and type through a padded batch, where one command converts them. */
#include "ops/list_copy.h"

#include "ops/copy.h"
#include "ops/size_classes.h"

#include <stdlib.h>

/* Fewer members than this take no more commands one by one. */
enum { FEWEST_BY_CLASSES = 8, ON_ITS_OWN = LM_LIST_CLASSES * LM_DTYPES };
_Static_assert(ON_ITS_OWN <= UINT8_MAX, "a class is a byte");

typedef struct list_copy {
  lm_mixed target, source;
  lm_list_classes sorted;
  struct {
    int64_t rows, columns;
  } needs[ON_ITS_OWN + 1];
} list_copy;

static void release_copy(list_copy *self) {
  lm_array_release(&self->target.storage);
  lm_array_release(&self->source.storage);
  lm_list_classes_release(&self->sorted);
}

static lm_status classify(list_copy *self, const lm_operand *target, const lm_operand *source) {
  lm_device *device = lm_array_device(source->arrays);
  LM_AUTO_FREE uint8_t *class_of = malloc((size_t)source->count);
  if (!class_of) return lm_no_host_memory(device->context);
  for (int64_t place = 0; place < source->count; place++) {
    const lm_array *member = &source->arrays[place];
    int64_t rows = member->shape.extents[0];
    int64_t columns = member->shape.ndim == 2 ? member->shape.extents[1] : 1;
    int size_class = lm_class_of(lm_max(rows, columns)), own = ON_ITS_OWN;
    if (size_class < LM_LIST_CLASSES && target->arrays[place].dtype == target->arrays->dtype)
      own = size_class * LM_DTYPES + (int)member->dtype;
    class_of[place] = (uint8_t)own;
    self->needs[own].rows = lm_max(self->needs[own].rows, rows);
    self->needs[own].columns = lm_max(self->needs[own].columns, columns);
  }
  return lm_sort_list(device, class_of, source->count, ON_ITS_OWN + 1, &self->sorted);
}

static lm_status copy_class(list_copy *self, int own) {
  lm_array places = lm_places_of_class(&self->sorted, own);
  int64_t count = lm_array_size(&places), rows = self->needs[own].rows;
  int64_t columns = self->needs[own].columns;
  if (count == 0) return LM_OK;
  lm_dtype from = self->source.dtype = (lm_dtype)(own % LM_DTYPES), to = self->target.dtype;
  int64_t bytes = rows * columns * (lm_dtype_size(from) + lm_dtype_size(to));
  int64_t length = lm_chunk_length(count, (double)bytes, 0);
  for (int64_t first = 0; first < count; first += length) {
    lm_array chunk = lm_array_sliced(&places, 0, first, lm_min(length, count - first), 1);
    LM_SCOPED lm_array padded = {0}, converted = {0};
    lm_shape shape = LM_SHAPE(lm_array_size(&chunk), rows, columns);
    LM_TRY(lm_array_new(lm_array_device(&places), from, &shape, &padded));
    LM_TRY(lm_pad(&self->source, &chunk, LM_PAD_ZEROS, &padded));
    LM_TRY(lm_converted(&padded, to, &converted));
    LM_TRY(lm_crop(&self->target, &chunk, &converted));
  }
  return LM_OK;
}

static lm_status assign_by_classes(const lm_operand *target, const lm_operand *source) {
  __attribute__((cleanup(release_copy))) list_copy self = {0};
  LM_TRY(lm_mixed_of_list(target, false, &self.target));
  LM_TRY(lm_mixed_of_list(source, false, &self.source));
  LM_TRY(classify(&self, target, source));
  for (int own = 0; own < ON_ITS_OWN; own++) LM_TRY(copy_class(&self, own));
  for (int64_t i = self.sorted.starts[ON_ITS_OWN]; i < source->count; i++) {
    int64_t place = self.sorted.places[i];
    LM_TRY(lm_assign(&target->arrays[place], &source->arrays[place]));
  }
  return LM_OK;
}

lm_status lm_assign_members(const lm_operand *target, const lm_operand *source) {
  bool in_order = target->count < FEWEST_BY_CLASSES;
  if (!in_order) LM_TRY(lm_operands_overlap(target, NULL, &in_order));
  if (!in_order) return assign_by_classes(target, source);
  for (int64_t place = 0; place < target->count; place++)
    LM_TRY(lm_assign(&target->arrays[place], &source->arrays[place]));
  return LM_OK;
}

lm_status lm_copy_members(const lm_operand *source, lm_dtype dtype, lm_operand *copy) {
  *copy = *source;
  copy->arrays = calloc((size_t)source->count, sizeof(lm_array));
  if (!copy->arrays) return lm_no_host_memory(lm_array_context(source->arrays));
  bool together = source->count >= FEWEST_BY_CLASSES;
  for (int64_t place = 0; place < source->count; place++) {
    copy->arrays[place].dtype = dtype == LM_OWN_TYPES ? source->arrays[place].dtype : dtype;
    together &= copy->arrays[place].dtype == copy->arrays->dtype;
  }
  for (int64_t place = 0; place < source->count; place++) {
    lm_array *member = &copy->arrays[place];
    member->shape = source->arrays[place].shape;
    if (together)
      lm_pack_member(member, false);
    else
      LM_TRY(lm_copy(&source->arrays[place], member->dtype, (lm_layout){0}, member));
  }
  if (!together) return LM_OK;
  LM_TRY(lm_allocate_members(lm_array_device(source->arrays), copy));
  return assign_by_classes(copy, source);
}

void lm_release_members(lm_operand *copy) {
  for (int64_t place = 0; copy->arrays && place < copy->count; place++)
    lm_array_release(&copy->arrays[place]);
  free(copy->arrays);
}
