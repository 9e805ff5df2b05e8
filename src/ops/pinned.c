#include "ops/pinned.h"

#include "core/backend.h"
#include "core/ferry.h"
#include "ops/copy.h"
#include "ops/transfer.h"

#include <stdlib.h>

/* The largest in use. Two pinned ranges may not share a page. */
enum { PAGE_BYTES = 64 << 10 };

typedef struct pinning {
  lm_device *card;
  void *pages;
} pinning;

static void unpin(void *owner) {
  pinning *self = owner;
  self->card->backend->ferry->unpin(self->card, self->pages);
  free(self);
}

static lm_status pin(lm_device *card, lm_storage *storage, void *pages, int64_t bytes) {
  LM_AUTO_FREE pinning *self = malloc(sizeof *self);
  if (!self) return lm_no_host_memory(card->context);
  *self = (pinning){card, pages};
  LM_TRY(card->backend->ferry->pin(card, pages, (size_t)bytes));
  storage->on_release = unpin;
  storage->owner = self;
  self = NULL;
  return LM_OK;
}

/* Moves a new array to whole pages of its own. All threads touch them first, since the driver would
 * do that on one. */
static lm_status move_to_pinned(lm_device *card, lm_array *array) {
  lm_device *cpu = lm_array_device(array);
  lm_array view = *array;
  int64_t bytes = lm_round_up(lm_array_bytes(array) + 1, PAGE_BYTES);
  lm_array_release(array);
  LM_TRY(lm_array_new(cpu, LM_U8, &LM_SHAPE(bytes + PAGE_BYTES), array));
  LM_TRY(lm_fill(array, lm_number(0)));
  view.storage = array->storage;
  view.data = array->data + -(uintptr_t)array->data % PAGE_BYTES;
  *array = view;
  return pin(card, view.storage, view.data, bytes);
}

lm_status lm_pinned_new(lm_device *device, lm_dtype dtype, const lm_shape *shape,
                        lm_array *result) {
  LM_TRY(lm_require_not_recording(device->context, "memory cannot be pinned"));
  LM_TRY(lm_host_array_new(device->context, dtype, shape, result));
  return device->is_host ? lm_fill(result, (lm_value){LM_KIND_BOOL})
                         : move_to_pinned(device, result);
}

bool lm_is_pinned(const lm_array *array) {
  return array->storage && array->storage->on_release == unpin && lm_array_is_contiguous(array);
}
