#include "ops/conveyor.h"

#include "core/backend.h"
#include "core/ferry.h"
#include "ops/copy.h"
#include "ops/pinned.h"

static void pass(lm_device *device, void **mark) {
  if (*mark) device->backend->passed(device, *mark, true);
  *mark = NULL;
}

lm_status lm_conveyor_open(lm_device *device, lm_conveyor *conveyor) {
  conveyor->device = device;
  if (device->is_host) return LM_OK;
  LM_TRY(device->backend->ferry->open_stream(device, &conveyor->outward));
  return device->backend->ferry->open_stream(device, &conveyor->homeward);
}

static void release_parcel(lm_parcel *parcel) {
  lm_array_release(&parcel->on_device);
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
      release_parcel(&seat->inputs[i]);
      release_parcel(&seat->results[i]);
    }
  }
  *conveyor = (lm_conveyor){0};
}

static lm_status place_on_host(lm_device *device, lm_parcel *parcel) {
  const lm_array *like = &parcel->on_device;
  if (device->is_host) {
    lm_array_release(&parcel->on_host);
    parcel->on_host = lm_array_share(like);
  } else if (parcel->on_host.storage) {
    parcel->on_host.shape = like->shape;
  } else if (!parcel->direct) {
    return lm_pinned_new(device, like->dtype, &like->shape, &parcel->on_host);
  }
  return LM_OK;
}

lm_status lm_conveyor_prepare(lm_conveyor *conveyor, lm_seat *seat, int input, lm_dtype dtype,
                              const lm_shape *shape) {
  lm_parcel *parcel = &seat->inputs[input];
  pass(conveyor->device, &seat->sent);
  lm_array_release(&parcel->on_device);
  LM_TRY(lm_array_new(conveyor->device, dtype, shape, &parcel->on_device));
  return place_on_host(conveyor->device, parcel);
}

/* The copies follow the device's queued work: it makes the results, and may still use the memory
 * that the pool has given to the inputs. */
static lm_status carry(lm_device *device, const lm_parcel parcels[], int count, bool outward,
                       void *stream, void **mark) {
  if (device->is_host) return LM_OK;
  LM_TRY(device->backend->order(device, device->stream, stream));
  for (const lm_parcel *parcel = parcels; parcel < parcels + count; parcel++) {
    char *host = parcel->direct ? parcel->direct : parcel->on_host.data,
         *card = parcel->on_device.data;
    LM_TRY(device->backend->ferry->copy(device, outward ? card : host, outward ? host : card,
                                        (size_t)lm_array_bytes(&parcel->on_device), stream));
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
    LM_TRY(place_on_host(conveyor->device, parcel));
  }
  return carry(conveyor->device, seat->results, count, false, conveyor->homeward, &seat->returned);
}

void lm_conveyor_receive(lm_conveyor *conveyor, lm_seat *seat) {
  conveyor->device->context->stats.waits++;
  pass(conveyor->device, &seat->returned);
}
