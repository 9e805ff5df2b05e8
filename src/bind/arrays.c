/* Looking at an array, changing it, copying it and freeing it. */
#include "bind/arrays.h"

#include "ops/copy.h"
#include "ops/transfer.h"
#include "ops/views.h"

/* The only argument. */
static const lm_array *check_alone(const lm_call *call) {
  lm_check_count(call, 1);
  return lm_check_array(call, 1, "A");
}

static int shape(const lm_call *call) {
  const lm_array *array = check_alone(call);
  return lm_push_counts(call->L, array->shape.extents, array->shape.ndim);
}

static int strides(const lm_call *call) {
  const lm_array *array = check_alone(call);
  return lm_push_counts(call->L, array->strides, array->shape.ndim);
}

static int ndim(const lm_call *call) {
  lua_pushinteger(call->L, check_alone(call)->shape.ndim);
  return 1;
}

static int size(const lm_call *call) {
  lua_pushnumber(call->L, (double)lm_array_size(check_alone(call)));
  return 1;
}

static int dtype(const lm_call *call) {
  lua_pushstring(call->L, lm_dtype_name(check_alone(call)->dtype));
  return 1;
}

static int device(const lm_call *call) {
  lua_pushstring(call->L, lm_array_device(check_alone(call))->name);
  return 1;
}

static int length(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  if (array->shape.ndim == 0) lm_raise(call, "A is 0-d and has no length");
  lua_pushnumber(call->L, (double)array->shape.extents[0]);
  return 1;
}

static int is_array(const lm_call *call) {
  lua_pushboolean(call->L, lm_is_freed_array(call, 1) || lm_to_array(call, 1, "A"));
  return 1;
}

static int is_freed(const lm_call *call) {
  lua_pushboolean(call->L, lm_is_freed_array(call, 1) || lm_is_freed_sparse(call, 1));
  return 1;
}

/* --- Reading elements --- */

static int push_element(const lm_call *call, const lm_array *element) {
  lm_value value;
  lm_check(call, lm_download_value(element, &value));
  lm_push_value(call, value);
  return 1;
}

/* The tag is 1 for exact text. */
static int totable(const lm_call *call) {
  lm_push_as_table(call, check_alone(call), call->tag);
  return 1;
}

static int item(const lm_call *call) {
  const lm_array *array = check_alone(call);
  if (lm_array_size(array) != 1)
    lm_raise(call, "A has shape %s, but needs exactly one element",
             lm_shape_text(&array->shape).text);
  return push_element(call, array);
}

static int get(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_array element = lm_check_indices(call, array, lua_gettop(call->L));
  if (element.shape.ndim > 0)
    lm_raise(call, "A has shape %s and needs an index for each axis, but got %d",
             lm_shape_text(&array->shape).text, lua_gettop(call->L) - 1);
  return push_element(call, &element);
}

static int subscript(const lm_call *call) {
  lm_array view = lm_check_indices(call, lm_check_array(call, 1, "A"), 2);
  return view.shape.ndim == 0 ? push_element(call, &view) : lm_push_view(call, view);
}

/* --- Changing elements --- */

static void write_array(const lm_call *call, const lm_array *target, const lm_array *source,
                        const char *name) {
  lm_array view;
  lm_check(call, lm_require_device(source, name, lm_array_device(target)));
  lm_check(call, lm_view_assigned(source, name, &target->shape, &view));
  lm_check(call, lm_assign(target, &view));
}

void lm_write_argument(const lm_call *call, const lm_array *target, int index, const char *name) {
  const lm_array *source = lm_to_array(call, index, name);
  lm_value value;
  if (source) {
    write_array(call, target, source, name);
  } else if (lm_to_value(call, index, &value)) {
    lm_check_fits(call, value, target->dtype, name);
    lm_check(call, lm_fill(target, value));
  } else if (lua_istable(call->L, index)) {
    lm_placement beside = {lm_array_device(target)};
    write_array(call, target, lm_push_from_table(call, index, name, target->dtype, beside), name);
    lm_free_array(call, -1);
    lua_pop(call->L, 1);
  } else {
    lm_raise_expected(call, index, name, "a number, a table or an array");
  }
}

/* Writes the argument `last` at the indices before it, and returns A. */
static int write_at(const lm_call *call, int last, const char *name) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_check(call, lm_require_writable(array, "A"));
  lm_array target = lm_check_indices(call, array, last - 1);
  lm_write_argument(call, &target, last, name);
  lua_settop(call->L, 1);
  return 1;
}

static int set(const lm_call *call) {
  return write_at(call, (int)lm_max(lua_gettop(call->L), 2), "the value");
}

static int set_subscript(const lm_call *call) {
  if (lua_type(call->L, 2) == LUA_TSTRING)
    lm_raise(call, "the field '%.40s' of an array cannot be set", lua_tostring(call->L, 2));
  return write_at(call, 3, "the value");
}

static int assign(const lm_call *call) {
  lm_check_count(call, 2);
  return write_at(call, 2, "B");
}

static int fill(const lm_call *call) {
  lm_check_count(call, 2);
  const lm_array *scalar = lm_to_array(call, 2, "the value");
  if (!scalar || scalar->shape.ndim > 0) lm_check_value(call, 2, "the value");
  return write_at(call, 2, "the value");
}

/* --- Copies and memory --- */

static int push_copy(const lm_call *call, const lm_array *array, lm_dtype type, int options_index) {
  lm_layout layout = lm_option_layout(call, lm_check_options(call, options_index, "order align"));
  lm_check(call, lm_copy(array, type, layout, lm_push_array(call)));
  return 1;
}

static int copy(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  return push_copy(call, array, array->dtype, 2);
}

static int astype(const lm_call *call) {
  lm_dtype type = lm_check_dtype(call, 2, "the type");
  return push_copy(call, lm_check_array(call, 1, "A"), type, 3);
}

static int to(const lm_call *call) {
  lm_check_count(call, 2);
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_device *target = lm_check_device(call, 2, "the device");
  lm_check(call, lm_transfer(array, target, lm_push_array(call)));
  return 1;
}

static int free_now(const lm_call *call) {
  lm_check_count(call, 1);
  if (!lm_is_freed_array(call, 1))
    lm_check_unrecorded(call, lm_check_array(call, 1, "the operand"));
  lm_free_array(call, 1);
  return 0;
}

/* --- Complex scalars --- */

static int make_complex(const lm_call *call) {
  lm_check_count(call, 2);
  double re = lm_check_number(call, 1, "re");
  double im = lua_isnoneornil(call->L, 2) ? 0 : lm_check_number(call, 2, "im");
  lm_push_value(call, (lm_value){LM_KIND_COMPLEX, re, im});
  return 1;
}

static int complex_part(const lm_call *call) {
  lm_value z = lm_check_value(call, 1, "z");
  lua_pushnumber(call->L, lm_check_choice(call, 2, "the field", "re im") == 0 ? z.re : z.im);
  return 1;
}

void lm_bind_arrays(lua_State *L) {
  static const lm_binding bindings[] = {
      {"shape", shape, LM_PROPERTY},
      {"strides", strides, LM_PROPERTY},
      {"ndim", ndim, LM_PROPERTY},
      {"size", size, LM_PROPERTY},
      {"dtype", dtype, LM_PROPERTY},
      {"device", device, LM_PROPERTY},
      {"__len", length, LM_METAMETHOD, 0, "#A"},
      {"__newindex", set_subscript, LM_METAMETHOD, 0, "A[i] = v"},
      {"subscript", subscript, LM_INTERNAL, 0, "A[i]"},
      {"is_array", is_array, LM_FUNCTION},
      {"is_freed", is_freed, LM_INTERNAL},
      {"totable", totable, LM_FUNCTION_AND_METHOD},
      {"exact_table", totable, LM_INTERNAL, 1, "tostring"},
      {"item", item, LM_FUNCTION_AND_METHOD},
      {"get", get, LM_FUNCTION_AND_METHOD},
      {"set", set, LM_FUNCTION_AND_METHOD},
      {"assign", assign, LM_FUNCTION_AND_METHOD},
      {"fill", fill, LM_FUNCTION_AND_METHOD},
      {"copy", copy, LM_FUNCTION_AND_METHOD},
      {"astype", astype, LM_FUNCTION_AND_METHOD},
      {"to", to, LM_FUNCTION_AND_METHOD},
      {"free", free_now, LM_FUNCTION_AND_METHOD},
      {"complex", make_complex, LM_FUNCTION},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
  lm_register_views(L);
  lm_push_core(L, "complex_meta");
  lm_push_binding(L, &(lm_binding){"complex", complex_part});
  lua_setfield(L, -2, "__index");
  lm_push_module(L, "lumat.arrays");
}
