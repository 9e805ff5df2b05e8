/* Arrays from and to DLPack tensors. */
#include "bind/dlpack.h"

#include "bind/host.h"
#include "core/backend.h"
#include "core/loan.h"

#include <stdio.h>
#include <stdlib.h>

static const uint8_t codes[LM_DTYPES] = {
    [LM_BOOL] = DL_BOOL, [LM_I8] = DL_INT,    [LM_U8] = DL_UINT,     [LM_I32] = DL_INT,
    [LM_U32] = DL_UINT,  [LM_I64] = DL_INT,   [LM_F16] = DL_FLOAT,   [LM_BF16] = DL_BFLOAT,
    [LM_F32] = DL_FLOAT, [LM_F64] = DL_FLOAT, [LM_C64] = DL_COMPLEX, [LM_C128] = DL_COMPLEX};

/* --- Importing --- */

static lm_status name_dtype(lm_context *context, const DLTensor *tensor, const char **name) {
  for (int dtype = 0; dtype < LM_DTYPES && tensor->lanes == 1; dtype++) {
    *name = lm_dtype_name(dtype);
    if (codes[dtype] == tensor->code && 8 * lm_dtype_size(dtype) == tensor->bits) return LM_OK;
  }
  return lm_refuse(context, "lumat has no type of code %d with %d bits and %d lanes", tensor->code,
                   tensor->bits, tensor->lanes);
}

static lm_status name_device(lm_context *context, const DLTensor *tensor, lm_label *name) {
  int type = tensor->device_type;
  if (type == DL_CPU || type == DL_CUDA_HOST)
    snprintf(name->text, sizeof name->text, "cpu");
  else if (type == DL_CUDA || type == DL_CUDA_MANAGED)
    snprintf(name->text, sizeof name->text, "cuda:%d", tensor->device_id);
  else
    return lm_refuse(context, "the tensor is on device type %d, not the CPU or CUDA", type);
  return LM_OK;
}

static void delete_imported(void *owner) {
  DLManagedTensorVersioned *managed = owner;
  if (managed->deleter) managed->deleter(managed);
}

static lm_status import(lm_context *context, DLManagedTensorVersioned *managed,
                        lumat_array **handle) {
  LM_TRY(lm_require_given(context, managed, "the tensor"));
  if (managed->major != DLPACK_MAJOR)
    return lm_refuse(context, "the tensor must be a DLManagedTensorVersioned of version 1, not %u",
                     managed->major);
  const DLTensor *tensor = &managed->dl_tensor;
  lm_label device;
  lumat_view view = {.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL,
                     .device = device.text,
                     .ndim = tensor->ndim,
                     .read_only = managed->flags & DLPACK_READ_ONLY,
                     .shape = tensor->shape,
                     .strides = tensor->strides};
  LM_TRY(name_dtype(context, tensor, &view.dtype));
  LM_TRY(name_device(context, tensor, &device));
  return lm_host_borrow(context, &view, delete_imported, managed, handle);
}

lumat_status lumat_from_dlpack(lumat_context *context, DLManagedTensorVersioned *tensor,
                               lumat_array **array) {
  if (array) *array = NULL;
  LM_HOST_RETURN(context, false, import(entry.call.context, tensor, array));
}

/* --- Exporting --- */

/* The consumer may still have work queued when it calls the deleter, so the tensor is a loan too,
 * which holds the array until that stream has got so far. */
typedef struct exported {
  DLManagedTensorVersioned managed;
  lm_array array;
  lm_storage *loan;
  void *stream;
  bool ordered;
} exported;

static void free_exported(void *owner) {
  exported *self = owner;
  lm_array_release(&self->array);
  free(self);
}

static void delete_exported(DLManagedTensorVersioned *managed) {
  exported *self = managed->manager_ctx;
  lm_device *device = self->loan->device;
  if (self->ordered) self->loan->mark = device->backend->mark(device, self->stream);
  lm_storage_release(self->loan);
}

static DLManagedTensorVersioned tensor_of(exported *self) {
  lm_array *array = &self->array;
  const lm_device *device = lm_array_device(array);
  bool writable = lm_require_writable(array, "") == LM_OK;
  return (DLManagedTensorVersioned){
      .major = DLPACK_MAJOR,
      .minor = DLPACK_MINOR,
      .manager_ctx = self,
      .deleter = delete_exported,
      .flags = writable ? 0 : DLPACK_READ_ONLY,
      .dl_tensor = {.data = lm_array_size(array) > 0 ? array->data : NULL,
                    .device_type = device->is_host ? DL_CPU : DL_CUDA,
                    .device_id = device->index,
                    .ndim = array->shape.ndim,
                    .code = codes[array->dtype],
                    .bits = (uint8_t)(8 * lm_dtype_size(array->dtype)),
                    .lanes = 1,
                    .shape = array->shape.extents,
                    .strides = array->strides}};
}

static lm_status export_array(lm_context *context, const lumat_array *handle, void *stream,
                              DLManagedTensorVersioned **tensor) {
  LM_TRY(lm_require_given(context, tensor, "the place for the result"));
  LM_TRY(lm_require_dense(context, handle, "the array"));
  lm_device *device = lm_array_device(&handle->dense);
  bool ordered = !device->is_host && (intptr_t)stream != -1 && stream != device->stream;
  if (ordered) LM_TRY(device->backend->order(device, device->stream, stream));
  exported *self = malloc(sizeof *self);
  if (!self) return lm_no_host_memory(context);
  *self = (exported){.array = lm_array_share(&handle->dense), .stream = stream, .ordered = ordered};
  self->managed = tensor_of(self);
  lm_status status =
      lm_storage_borrow(device, self->array.data, 0, free_exported, self, &self->loan);
  if (status == LM_OK)
    *tensor = &self->managed;
  else
    free_exported(self);
  return status;
}

lumat_status lumat_to_dlpack(lumat_context *context, const lumat_array *array, void *stream,
                             DLManagedTensorVersioned **tensor) {
  if (tensor) *tensor = NULL;
  LM_HOST_RETURN(context, true, export_array(entry.call.context, array, stream, tensor));
}
