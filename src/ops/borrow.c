#include "ops/borrow.h"

#include "core/backend.h"
#include "core/loan.h"

#include <stdlib.h>

static lm_status require_sane_extents(lm_context *context, const lm_array *layout) {
  double size = (double)lm_dtype_size(layout->dtype), bytes = size, reach = 0;
  for (int axis = 0; axis < layout->shape.ndim; axis++) {
    double extent = (double)layout->shape.extents[axis];
    if (extent < 0)
      return lm_refuse(context, "the shape %s has a negative extent",
                       lm_shape_text(&layout->shape).text);
    bytes *= fmax(extent, 1);
    reach += fmax(extent - 1, 0) * fabs((double)layout->strides[axis]) * size;
  }
  if (bytes <= LM_MAX_ARRAY_BYTES && reach <= LM_MAX_ARRAY_BYTES) return LM_OK;
  return lm_refuse(context, "the shape %s or its strides are too large",
                   lm_shape_text(&layout->shape).text);
}

/* Producers put anything into a stride that is never stepped along. Kernels and BLAS's leading
 * dimensions expect those of a new array. */
static void tidy_unused_strides(lm_array *array) {
  bool empty = lm_array_size(array) == 0;
  int64_t beyond = 1;
  for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
    int64_t extent = array->shape.extents[axis];
    if (empty || extent == 1) array->strides[axis] = beyond;
    beyond = lm_max(beyond, llabs(array->strides[axis]) * lm_max(extent, 1));
  }
}

/* False if each stride steps past everything that the smaller ones reach. */
static bool may_alias_itself(const lm_array *array) {
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    int64_t stride = llabs(array->strides[axis]), reach = 0;
    if (stride == 0 || array->shape.extents[axis] < 2) continue;
    for (int other = 0; other < array->shape.ndim; other++)
      if (other != axis && llabs(array->strides[other]) <= stride)
        reach += llabs(array->strides[other]) * (array->shape.extents[other] - 1);
    if (reach >= stride) return true;
  }
  return false;
}

/* Only an open card can tell that an address is a card's. */
static bool can_reach(lm_device *device, const void *address) {
  bool for_device = true, for_host = true;
  lm_device *asked = device;
  for (int i = 0; asked->is_host && i < LM_MAX_CARDS; i++)
    if (device->context->cards[i]) asked = device->context->cards[i];
  if (!asked->is_host) asked->backend->locate(asked, address, &for_device, &for_host);
  return device->is_host ? for_host : for_device;
}

static lm_status require_usable_memory(lm_device *device, const lm_array *array) {
  lm_context *context = device->context;
  if (!array->data) return lm_refuse(context, "data is NULL");
  /* A card moves a c128 in one access; C aligns it only as a double. */
  int64_t size = lm_dtype_size(array->dtype), alignment = device->is_host ? lm_min(size, 8) : size;
  if ((uintptr_t)array->data % (uintptr_t)alignment != 0)
    return lm_refuse(context, "data is at %p, but %s on %s must be aligned to %d bytes",
                     (void *)array->data, lm_dtype_name(array->dtype), device->name,
                     (int)alignment);
  lm_span span = lm_array_span(array);
  const char *lowest = array->data - ((uintptr_t)array->data - span.start);
  if (span.start < span.end && can_reach(device, lowest) &&
      can_reach(device, lowest + (span.end - span.start - 1)))
    return LM_OK;
  return lm_refuse(context, "the elements at %p, of shape %s, are not all in the memory of %s",
                   (void *)array->data, lm_shape_text(&array->shape).text, device->name);
}

lm_status lm_array_borrow(const lm_array *layout, const lm_loan_terms *terms, lm_array *result) {
  lm_device *device = terms->device;
  lm_array array = *layout;
  LM_TRY(require_sane_extents(device->context, &array));
  tidy_unused_strides(&array);
  bool empty = lm_array_size(&array) == 0;
  if (!empty) LM_TRY(require_usable_memory(device, &array));
  /* An empty array needs an address that is never read, and producers often give NULL. */
  if (empty) array.data = (char *)device->fault;
  lm_span span = lm_array_span(&array);
  char *lowest = empty ? array.data : array.data - ((uintptr_t)array.data - span.start);
  LM_TRY(lm_storage_borrow(device, lowest, (int64_t)(span.end - span.start), terms->release,
                           terms->owner, &array.storage));
  array.storage->read_only = terms->read_only || (!empty && may_alias_itself(&array));
  *result = array;
  return LM_OK;
}
