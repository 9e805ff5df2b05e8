/* take and scatter_add. */
#include "bind/arrays.h"
#include "ops/copy.h"
#include "ops/indexed.h"
#include "ops/transfer.h"

/* Indices that Lua holds are checked here and now, which spares the call its wait. */
static const lm_array *push_verified(const lm_call *call, const lm_array *array, int axis) {
  lm_device *device = lm_array_device(array);
  const lm_array *indices = lm_push_host_table(call, 2, "indices", LM_I64);
  lm_check(call, lm_verify_indices(indices, array, axis));
  if (device->is_host && !call->context->recording) return indices;
  lm_array *moved = lm_push_array(call);
  lm_check(call, lm_upload_constant(device, LM_I64, &indices->shape, indices->data, moved));
  return moved;
}

/* Reads the indices at argument 2, and the options at `options_index`. */
static lm_selection check_selection(const lm_call *call, const lm_array *array, int options_index) {
  int given = lm_option(call, lm_check_options(call, options_index, "axis"), "axis");
  if (array->shape.ndim == 0) lm_raise(call, "A is 0-d, but needs an axis to index");
  int axis = given ? lm_check_axis(call, given, "axis", array->shape.ndim) : 0;
  const lm_array *indices = lm_to_array(call, 2, "indices");
  if (indices) return (lm_selection){indices, axis, false};
  if (!lua_istable(call->L, 2) && lua_type(call->L, 2) != LUA_TNUMBER)
    lm_raise_expected(call, 2, "indices", "an integer array, a table or a number");
  return (lm_selection){push_verified(call, array, axis), axis, true};
}

static int take(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_selection where = check_selection(call, array, 3);
  lm_check(call, lm_take(array, where, lm_push_array(call)));
  return 1;
}

/* Argument 3 as an array. Lua's numbers take the type of `array`. */
static const lm_array *check_values(const lm_call *call, const lm_array *array) {
  const lm_array *values = lm_to_array(call, 3, "values");
  if (values) return values;
  lm_placement beside = {lm_array_device(array)};
  if (lua_istable(call->L, 3)) return lm_push_from_table(call, 3, "values", array->dtype, beside);
  lm_array *scalar = lm_push_array(call);
  lm_check(call, lm_array_new(beside.device, array->dtype, &(lm_shape){0}, scalar));
  lm_write_argument(call, scalar, 3, "values");
  return scalar;
}

static int scatter_add(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_selection where = check_selection(call, array, 4);
  lm_check(call, lm_scatter_add(array, where, check_values(call, array)));
  lua_settop(call->L, 1);
  return 1;
}

void lm_bind_indexing(lua_State *L) {
  static const lm_binding bindings[] = {
      {"take", take, LM_FUNCTION_AND_METHOD},
      {"scatter_add", scatter_add, LM_FUNCTION_AND_METHOD},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
