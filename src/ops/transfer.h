/* Copies between the host and a device. Host data is row-major with no gaps, in the array's type.
 */
#pragma once

#include "core/array.h"

/* A new row-major array on the CPU, with undefined contents. */
lm_status lm_host_array_new(lm_context *context, lm_dtype dtype, const lm_shape *shape,
                            lm_array *result);

/* The same elements if they lie like that already, or else a copy on the same device that does. */
lm_status lm_contiguous(const lm_array *source, lm_array *result);

/* `source` may change as soon as this returns. A recording keeps a copy, and each replay writes it.
 */
lm_status lm_upload(const lm_array *target, const void *source);

/* A new array that commands only read. It is filled now, also inside a recording. */
lm_status lm_upload_constant(lm_device *device, lm_dtype dtype, const lm_shape *shape,
                             const void *source, lm_array *result);

/* Waits, once. */
lm_status lm_download(const lm_array *source, void *target);

/* The same with no wait: `target` is ready after the next one. */
lm_status lm_queue_download(const lm_array *source, void *target);

/* The only element of an array. Waits, once. */
lm_status lm_download_value(const lm_array *source, lm_value *value);

/* A new array on `device`, which keeps column-major matrices column-major. */
lm_status lm_transfer(const lm_array *source, lm_device *device, lm_array *result);
