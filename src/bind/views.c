/* Views: new arrays that share the elements of another. */
#include "ops/views.h"
#include "bind/arrays.h"

static void check_index_count(const lm_call *call, const lm_array *array, int count) {
  if (count > array->shape.ndim)
    lm_raise(call, "A has shape %s, but got %d %s", lm_shape_text(&array->shape).text, count,
             count == 1 ? "index" : "indices");
}

static int64_t check_index(const lm_call *call, int index) {
  if (lua_type(call->L, index) == LUA_TUSERDATA && lm_to_array(call, index, "an index"))
    lm_raise_expected(call, index, "an index", "a whole number (take and scatter_add take arrays)");
  return lm_check_integer(call, index, "an index");
}

lm_array lm_check_indices(const lm_call *call, const lm_array *array, int last) {
  check_index_count(call, array, last - 1);
  lm_array view = *array;
  for (int index = 2; index <= last; index++)
    lm_check(call, lm_view_index(&view, 0, index - 2, check_index(call, index)));
  return view;
}

int64_t lm_check_offset(const lm_call *call, int index, const char *name) {
  lm_check_count(call, index);
  if (lua_isnoneornil(call->L, index)) return 0;
  if (!lua_istable(call->L, index)) return lm_check_integer(call, index, name);
  return lm_option_integer(call, lm_check_options(call, index, name), name, 0);
}

static int at(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  return lm_push_view(call, lm_check_indices(call, array, lua_gettop(call->L)));
}

lm_range lm_check_range(const lm_call *call, int index) {
  static const char *const names[] = {"a range's first", "a range's last", "a range's step"};
  lua_State *L = call->L;
  int64_t parts[] = {0, 0, 1};
  bool given[] = {false, false, false};
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    double key = lua_type(L, -2) == LUA_TNUMBER ? lua_tonumber(L, -2) : 0;
    if (key != 1 && key != 2 && key != 3) lm_raise(call, "a range must be {first, last, step}");
    int part = (int)key - 1;
    parts[part] = lm_check_integer(call, -1, names[part]);
    given[part] = true;
  }
  int64_t start = parts[2] > 0 ? 1 : -1;
  return (lm_range){given[0] ? parts[0] : start, given[1] ? parts[1] : -start, parts[2]};
}

static int slice(const lm_call *call) {
  lm_array view = *lm_check_array(call, 1, "A");
  int top = lua_gettop(call->L), axis = 0;
  check_index_count(call, &view, top - 1);
  for (int index = 2; index <= top; index++)
    if (lua_istable(call->L, index))
      lm_check(call, lm_view_range(&view, axis++, lm_check_range(call, index)));
    else
      lm_check(call, lm_view_index(&view, axis, index - 2, check_index(call, index)));
  return lm_push_view(call, view);
}

static int transposed(const lm_call *call) {
  return lm_push_view(call, lm_array_transposed(lm_check_array(call, 1, "A")));
}

/* Spreads a list at argument 2 into arguments, so that f(A, {2, 3}) is f(A, 2, 3). Returns how
 * many follow A. */
static int spread_list(const lm_call *call, const char *name) {
  lua_State *L = call->L;
  int count = lua_gettop(L) - 1;
  bool is_list = lua_istable(L, 2);
  if (is_list) {
    lm_check_count(call, 2);
    lua_settop(L, 2);
    count = 0;
    for (lua_pushnil(L); count <= LM_MAX_AXES && lua_next(L, 2); lua_pop(L, 1)) count++;
  }
  if (count > LM_MAX_AXES) lm_raise(call, "%s must have at most %d entries", name, LM_MAX_AXES);
  if (!is_list) return count;
  for (int i = 1; i <= count; i++) lua_rawgeti(L, 2, i);
  lua_remove(L, 2);
  return count;
}

/* Extents may be negative here. */
static lm_shape check_new_shape(const lm_call *call) {
  if (lua_isnoneornil(call->L, 2)) lm_raise_expected(call, 2, "the shape", "a table of extents");
  lm_shape shape = {spread_list(call, "the shape")};
  for (int axis = 0; axis < shape.ndim; axis++)
    shape.extents[axis] = lm_check_integer(call, axis + 2, "each extent of the shape");
  return shape;
}

static int permute(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  int count = spread_list(call, "the axes"), axes[LM_MAX_AXES] = {0};
  if (count != array->shape.ndim)
    lm_raise(call, "A has shape %s and needs each axis once, but got %d",
             lm_shape_text(&array->shape).text, count);
  for (int i = 0; i < count; i++) axes[i] = lm_check_axis(call, i + 2, "axis", count);
  lm_array view;
  lm_check(call, lm_view_permuted(array, axes, &view));
  return lm_push_view(call, view);
}

static int reshape(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_shape shape = check_new_shape(call);
  lm_check(call, lm_reshape(array, &shape, lm_push_array(call)));
  return 1;
}

static int expand(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_shape shape = check_new_shape(call);
  for (int axis = 0; axis < shape.ndim; axis++)
    if (shape.extents[axis] < 0)
      lm_raise_expected(call, axis + 2, "each extent of the shape", "0 or more");
  lm_array view;
  lm_check(call, lm_view_expanded(array, &shape, &view));
  return lm_push_view(call, view);
}

/* Argument 2, the last, as an axis or as {axis = axis}. Returns its index, or 0 if there is none.
 */
static int find_axis(const lm_call *call) {
  lm_check_count(call, 2);
  if (lua_istable(call->L, 2)) return lm_option(call, lm_check_options(call, 2, "axis"), "axis");
  return lua_isnoneornil(call->L, 2) ? 0 : 2;
}

static int unsqueeze(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_shape grown = array->shape;
  lm_check(call, lm_shape_append(call->context, &grown, 1));
  int index = find_axis(call);
  int axis = lm_check_axis(call, index ? index : 2, "axis", grown.ndim);
  return lm_push_view(call, lm_array_unsqueezed(array, axis));
}

static int squeeze(const lm_call *call) {
  lm_array view = *lm_check_array(call, 1, "A");
  int index = find_axis(call);
  int only = index ? lm_check_axis(call, index, "axis", view.shape.ndim) : -1;
  if (index && view.shape.extents[only] != 1)
    lm_raise(call, "A has shape %s, so axis %d does not have extent 1",
             lm_shape_text(&view.shape).text, only + 1);
  for (int axis = view.shape.ndim - 1; axis >= 0; axis--)
    if (index ? axis == only : view.shape.extents[axis] == 1)
      view = lm_array_indexed(&view, axis, 0);
  return lm_push_view(call, view);
}

static int diagonal(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_array view;
  lm_check(call, lm_view_diagonal(array, lm_check_offset(call, 2, "offset"), &view));
  return lm_push_view(call, view);
}

void lm_register_views(lua_State *L) {
  static const lm_binding bindings[] = {
      {"T", transposed, LM_PROPERTY},
      {"at", at, LM_FUNCTION_AND_METHOD},
      {"slice", slice, LM_FUNCTION_AND_METHOD},
      {"permute", permute, LM_FUNCTION_AND_METHOD},
      {"reshape", reshape, LM_FUNCTION_AND_METHOD},
      {"expand", expand, LM_FUNCTION_AND_METHOD},
      {"unsqueeze", unsqueeze, LM_FUNCTION_AND_METHOD},
      {"squeeze", squeeze, LM_FUNCTION_AND_METHOD},
      {"diagonal", diagonal, LM_FUNCTION_AND_METHOD},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
