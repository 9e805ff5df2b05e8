/* Carries chunks to a device and their results back. On a card, each direction has a stream of its
 * own and pinned host memory, so copies run beside the device's work. On the CPU nothing is copied.
 *
 * A few chunks are under way at once, each in a seat: chunk k has seat k % LM_SEATS.
 */
#pragma once

#include "core/array.h"

enum { LM_SEATS = 3, LM_MOST_PARCELS = 16 };

/* One array of a chunk, or one of its results. */
typedef struct lm_parcel {
  lm_array on_host, on_device; /* both contiguous; the first use of `on_host` is its largest */
  char *direct; /* if the caller sets it, pinned memory that takes the place of `on_host` */
} lm_parcel;

typedef struct lm_seat {
  lm_parcel inputs[LM_MOST_PARCELS], results[LM_MOST_PARCELS];
  void *sent, *returned; /* marks in the two streams */
} lm_seat;

typedef struct lm_conveyor {
  lm_device *device;
  void *outward, *homeward; /* streams */
  lm_seat seats[LM_SEATS];
} lm_conveyor;

/* `conveyor` is zeroed. Close it even if this fails; closing twice is harmless. */
lm_status lm_conveyor_open(lm_device *device, lm_conveyor *conveyor);
void lm_conveyor_close(lm_conveyor *conveyor);

/* Makes `on_host` of one of the seat's inputs, for the caller to fill. */
lm_status lm_conveyor_prepare(lm_conveyor *conveyor, lm_seat *seat, int input, lm_dtype dtype,
                              const lm_shape *shape);
/* Starts copying the first `count` inputs to their `on_device`. */
lm_status lm_conveyor_send(lm_conveyor *conveyor, lm_seat *seat, int count);
/* Makes the device's later work wait for all that was sent. */
lm_status lm_conveyor_arrive(lm_conveyor *conveyor);

/* Starts copying results, as the device's queued work leaves them, to their `on_host`. */
lm_status lm_conveyor_fetch(lm_conveyor *conveyor, lm_seat *seat, const lm_array results[],
                            int count);
/* Waits for those, and counts it. */
void lm_conveyor_receive(lm_conveyor *conveyor, lm_seat *seat);
