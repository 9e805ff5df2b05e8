/* The backend's two ways to wait for its stream. */
#pragma once

#include "cuda/device.h"

lm_status lm_cuda_synchronize(lm_device *device);

/* Has the stream write a ticket to mapped memory, and watches for it. On an H200 that ends a short
 * call 1 µs sooner than the driver's own wait. */
lm_status lm_cuda_catch_up(lm_device *device);
