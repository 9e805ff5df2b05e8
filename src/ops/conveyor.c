#include "ops/conveyor.h"

#include "core/backend.h"
#include "core/ferry.h"
#include "ops/copy.h"

enum { PAGE_BYTES = 64 << 10 }; /* the largest in use */

static size_t bytes_of(const lm_array *array) {
  return (size_t)(lm_array_size(array) * lm_dtype_size(array->dtype));
}

static void pass(lm_device *device, void **mark) {
  if (*mark) device->backend->passed(device, *mark, true);
  *mark = NULL;
}

lm_status lm_conveyor_open(lm_device *device, lm_conveyor *conveyor) {
  conveyor->device = device;
  LM_TRY(lm_context_device(device->context, "cpu", &conveyor->cpu));
  if (device->is_host) return LM_OK;
  LM_TRY(device->backend->ferry->open_stream(device, &conveyor->outward));
  return device->backend->ferry->open_stream(device, &conveyor->homeward);
}

static void release_parcel(lm_device *device, lm_parcel *parcel) {
  lm_array_release(&parcel->on_device);
  if (parcel->pinned) device->backend->ferry->unpin(device, parcel->pinned);
  lm_array_release(&parcel->on_host);
}

void lm_conveyor_close(lm_conveyor *conveyor) {
  lm_device *device = conveyor->device;
  if (conveyor->outward) device->backend->ferry->close_stream(device, conveyor->outward);
  if (conveyor->homeward) device->backend->ferry->close_stream(device, conveyor->homeward);
  for (lm_seat *seat = conveyor->seats; seat < conveyor->seats + LM_SEATS; seat++) {
    pass(device, &seat->sent);
    pass(device, &seat->returned);
    for (int i = 0; i < LM_MOST_PARCELS; i++) {
      release_parcel(device, &seat->inputs[i]);
      release_parcel(device, &seat->results[i]);
    }
  }
  *conveyor = (lm_conveyor){0};
}

/* Leaves a block with pinned pages in `on_host`. All threads touch them first, since the driver
 * would do that on one. */
static lm_status pin(const lm_conveyor *conveyor, lm_parcel *parcel) {
  int64_t bytes = lm_round_up((int64_t)bytes_of(&parcel->on_device) + 1, PAGE_BYTES);
  lm_array *block = &parcel->on_host;
  LM_TRY(lm_array_new(conveyor->cpu, LM_U8, &LM_SHAPE(bytes + PAGE_BYTES), block));
  LM_TRY(lm_fill(block, lm_number(0)));
  char *pages = block->data + -(uintptr_t)block->data % PAGE_BYTES;
  LM_TRY(conveyor->device->backend->ferry->pin(conveyor->device, pages, (size_t)bytes));
  parcel->pinned = pages;
  return LM_OK;
}

/* Gives the parcel a pinned host array like `on_device`. */
static lm_status pin_like_device(const lm_conveyor *conveyor, lm_parcel *parcel) {
  if (!parcel->pinned) LM_TRY(pin(conveyor, parcel));
  lm_storage *storage = parcel->on_host.storage;
  parcel->on_host = parcel->on_device;
  parcel->on_host.storage = storage;
  parcel->on_host.data = parcel->pinned;
  return LM_OK;
}

static lm_status place_on_host(const lm_conveyor *conveyor, lm_parcel *parcel) {
  if (!conveyor->device->is_host) return pin_like_device(conveyor, parcel);
  lm_array_release(&parcel->on_host);
  parcel->on_host = lm_array_share(&parcel->on_device);
  return LM_OK;
}

lm_status lm_conveyor_prepare(lm_conveyor *conveyor, lm_seat *seat, int input, lm_dtype dtype,
                              const lm_shape *shape) {
  lm_parcel *parcel = &seat->inputs[input];
  pass(conveyor->device, &seat->sent);
  lm_array_release(&parcel->on_device);
  LM_TRY(lm_array_new(conveyor->device, dtype, shape, &parcel->on_device));
  return place_on_host(conveyor, parcel);
}

/* The copies follow the device's queued work: it makes the results, and may still use the memory
 * that the pool has given to the inputs. */
static lm_status carry(lm_device *device, const lm_parcel parcels[], int count, bool outward,
                       void *stream, void **mark) {
  if (device->is_host) return LM_OK;
  LM_TRY(device->backend->order(device, device->stream, stream));
  for (const lm_parcel *parcel = parcels; parcel < parcels + count; parcel++) {
    const lm_array *from = outward ? &parcel->on_host : &parcel->on_device;
    const lm_array *to = outward ? &parcel->on_device : &parcel->on_host;
    LM_TRY(device->backend->ferry->copy(device, to->data, from->data, bytes_of(from), stream));
  }
  *mark = device->backend->mark(device, stream);
  return LM_OK;
}

lm_status lm_conveyor_send(lm_conveyor *conveyor, lm_seat *seat, int count) {
  return carry(conveyor->device, seat->inputs, count, true, conveyor->outward, &seat->sent);
}

lm_status lm_conveyor_arrive(lm_conveyor *conveyor) {
  lm_device *device = conveyor->device;
  return device->is_host ? LM_OK
                         : device->backend->order(device, conveyor->outward, device->stream);
}

/* Each result is copied first, since the next chunk's work may overwrite it, as a replay does. */
lm_status lm_conveyor_fetch(lm_conveyor *conveyor, lm_seat *seat, const lm_array results[],
                            int count) {
  for (int i = 0; i < count; i++) {
    lm_parcel *parcel = &seat->results[i];
    lm_array_release(&parcel->on_device);
    LM_TRY(lm_copy(&results[i], results[i].dtype, (lm_layout){0}, &parcel->on_device));
    LM_TRY(place_on_host(conveyor, parcel));
  }
  return carry(conveyor->device, seat->results, count, false, conveyor->homeward, &seat->returned);
}

void lm_conveyor_receive(lm_conveyor *conveyor, lm_seat *seat) {
  conveyor->device->context->stats.waits++;
  pass(conveyor->device, &seat->returned);
}
