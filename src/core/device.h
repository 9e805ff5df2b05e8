/* A device: one queue of work with its memory and its record of faults. */
#pragma once

#include "core/context.h"
#include "core/fault.h"
#include "core/pool.h"
#include "core/random.h"
#include "core/shape.h"

struct lm_device {
  lm_context *context;
  const lm_backend *backend;
  char name[16];
  int index;
  bool is_host; /* its memory can be read directly, and its commands end before submit does */
  int64_t memory_bytes; /* all that it has */
  void *stream;         /* a card's CUstream */
  lm_pool pool;
  lm_fault *fault;          /* in device memory */
  volatile int32_t *raised; /* in host memory that the device can write */
  volatile int32_t *stop;   /* likewise; loops end while it is set */
  lm_stream *draw;          /* in device memory: the next random array of a running recording */
  lm_shape
      reporter_shape; /* the batch of the latest reporter, for naming a member by its indices */
  uint64_t reporter_ticket;
};

/* Waits for a device. Counts the wait, and fails with any fault that was reported, after an
 * interrupt, and inside a recording. */
lm_status lm_wait(lm_device *device);

/* A reporter for one call on a batch of this shape. All commands of the call share it. */
lm_reporter lm_reporter_new(lm_device *device, const lm_shape *batch);

/* Ends a call that may have reported: waits in host mode, as lm_wait does but not for downloads,
 * and leaves it to the next wait in device mode. */
lm_status lm_check_faults(lm_device *device);
