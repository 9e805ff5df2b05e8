#include "ops/coefficient.h"

#include "ops/copy.h"

lm_status lm_require_scalar(const lm_scalar *scalar, lm_dtype dtype, const lm_device *device) {
  const lm_array *array = scalar->array;
  if (array) LM_TRY(lm_require_device(array, scalar->name, device));
  if (!lm_dtype_is_complex(dtype) &&
      (array ? lm_dtype_is_complex(array->dtype) : scalar->value.im != 0))
    return lm_refuse(device->context, "%s is complex, but must be real", scalar->name);
  if (!array && !lm_value_fits(scalar->value, dtype))
    return lm_refuse(device->context, "%s is %.17g, which %s cannot hold", scalar->name,
                     scalar->value.re, lm_dtype_name(dtype));
  return LM_OK;
}

static bool lies_among(const lm_array *element, const lm_array arrays[], int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (lm_array_overlaps(element, &arrays[i])) return true;
  return false;
}

lm_status lm_coefficient_of(const lm_scalar *scalar, lm_dtype dtype, lm_command *command,
                            const lm_array written[], int64_t count, lm_array *held,
                            lm_coefficient *coefficient) {
  LM_TRY(lm_require_scalar(scalar, dtype, command->device));
  *coefficient = (lm_coefficient){0};
  const lm_array *array = scalar->array;
  if (!array) {
    lm_value_store(scalar->value, dtype, &coefficient->number);
    return LM_OK;
  }
  if (array->dtype != dtype || lies_among(array, written, count)) {
    LM_TRY(lm_copy(array, dtype, (lm_layout){0}, held));
    array = held;
  }
  coefficient->address = array->data;
  lm_command_use(command, array);
  return LM_OK;
}
