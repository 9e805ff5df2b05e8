/* What a card needs in order to copy while it computes. */
#pragma once

#include "core/device.h"

typedef struct lm_ferry {
  /* A stream beside the device's own. Closing one waits for it. */
  lm_status (*open_stream)(lm_device *device, void **stream);
  void (*close_stream)(lm_device *device, void *stream);
  /* Lets the card read and write whole pages of host memory by itself. */
  lm_status (*pin)(lm_device *device, void *block, size_t bytes);
  void (*unpin)(lm_device *device, void *block);
  /* Between such memory and the card's, in either direction. */
  lm_status (*copy)(lm_device *device, void *target, const void *source, size_t bytes,
                    void *stream);
} lm_ferry;
