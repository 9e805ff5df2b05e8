#include "bind/sizes.h"

#include "bind/arrays.h"
#include "ops/size_classes.h"

const lm_array *lm_check_sizes(const lm_call *call, int index, const char *name,
                               const lm_operand *a) {
  if (a->is_list) lm_check(call, lm_refuse_sizes_of_list(call->context));
  const lm_array *array = lm_to_array(call, index, name);
  if (array) return array;
  if (!lua_istable(call->L, index) && lua_type(call->L, index) != LUA_TNUMBER)
    lm_raise_expected(call, index, name, "an array or a table of whole numbers");
  return lm_push_from_table(call, index, name, LM_I64, (lm_placement){lm_array_device(a->arrays)});
}

const lm_array *lm_option_sizes(const lm_call *call, int options, const lm_operand *a) {
  int index = lm_option(call, options, "sizes");
  return index ? lm_check_sizes(call, index, "sizes", a) : NULL;
}
