#include "ops/transfer.h"

#include "core/backend.h"
#include "core/scalar.h"
#include "ops/copy.h"

lm_status lm_host_array_new(lm_context *context, lm_dtype dtype, const lm_shape *shape,
                            lm_array *result) {
  lm_device *cpu = NULL;
  LM_TRY(lm_context_device(context, "cpu", &cpu));
  return lm_array_new(cpu, dtype, shape, result);
}

lm_status lm_upload_constant(lm_device *device, lm_dtype dtype, const lm_shape *shape,
                             const void *source, lm_array *result) {
  lm_recording *recording = device->context->recording;
  device->context->recording = NULL; /* its memory is not one of the recording's temporaries */
  lm_status status = lm_array_new(device, dtype, shape, result);
  device->context->recording = recording;
  if (status != LM_OK || lm_array_size(result) == 0) return status;
  return device->backend->upload(device, result->data, source, (size_t)lm_array_bytes(result));
}

lm_status lm_upload(const lm_array *target, const void *source) {
  lm_device *device = lm_array_device(target);
  if (lm_array_size(target) == 0) return LM_OK;
  if (lm_array_is_contiguous(target) && !device->context->recording)
    return device->backend->upload(device, target->data, source, (size_t)lm_array_bytes(target));
  LM_SCOPED lm_array packed = {0};
  LM_TRY(lm_upload_constant(device, target->dtype, &target->shape, source, &packed));
  return lm_assign(target, &packed);
}

lm_status lm_contiguous(const lm_array *source, lm_array *result) {
  if (!lm_array_is_contiguous(source))
    return lm_copy(source, source->dtype, (lm_layout){0}, result);
  *result = lm_array_share(source);
  return LM_OK;
}

lm_status lm_queue_download(const lm_array *source, void *target) {
  lm_device *device = lm_array_device(source);
  LM_SCOPED lm_array packed = {0};
  LM_TRY(lm_require_no_wait(device->context));
  LM_TRY(lm_contiguous(source, &packed));
  if (lm_array_size(source) == 0) return LM_OK;
  return device->backend->download(device, target, packed.data, (size_t)lm_array_bytes(source));
}

lm_status lm_download(const lm_array *source, void *target) {
  LM_TRY(lm_queue_download(source, target));
  return lm_wait(lm_array_device(source));
}

lm_status lm_download_value(const lm_array *source, lm_value *value) {
  lm_c128 element;
  LM_TRY(lm_download(source, &element));
  *value = lm_value_load(source->dtype, &element);
  return LM_OK;
}

static lm_status transfer_row_major(const lm_array *source, lm_device *device, lm_array *result) {
  lm_device *origin = lm_array_device(source);
  if (origin == device) return lm_copy(source, source->dtype, (lm_layout){0}, result);
  LM_TRY(lm_require_not_recording(device->context, "an array cannot move to another device"));
  LM_TRY(lm_array_new(device, source->dtype, &source->shape, result));
  if (device->is_host) return lm_download(source, result->data);
  LM_SCOPED lm_array on_host = {0};
  if (origin->is_host) {
    LM_TRY(lm_contiguous(source, &on_host));
  } else {
    LM_TRY(lm_host_array_new(device->context, source->dtype, &source->shape, &on_host));
    LM_TRY(lm_download(source, on_host.data));
  }
  return lm_upload(result, on_host.data);
}

lm_status lm_transfer(const lm_array *source, lm_device *device, lm_array *result) {
  bool column_major =
      source->shape.ndim >= 2 && lm_stride_back(source, 2) == 1 && lm_stride_back(source, 1) > 1;
  if (!column_major) return transfer_row_major(source, device, result);
  lm_array transposed = lm_array_transposed(source);
  LM_TRY(transfer_row_major(&transposed, device, result));
  *result = lm_array_transposed(result);
  return LM_OK;
}
