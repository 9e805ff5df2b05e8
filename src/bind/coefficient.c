#include "bind/coefficient.h"

lm_scalar lm_check_scalar(const lm_call *call, int index, const char *name) {
  lm_scalar scalar = {.name = name, .array = lm_to_array(call, index, name)};
  bool valid = scalar.array
                   ? scalar.array->shape.ndim == 0
                   : lm_to_value(call, index, &scalar.value) && scalar.value.kind != LM_KIND_BOOL;
  if (!valid) lm_raise_expected(call, index, name, "a number or a 0-d array");
  return scalar;
}
