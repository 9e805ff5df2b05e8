/* Reads and checks plain arguments and tables of options. */
#include "bind/bind.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_INTEGER 0x1p53
#define MAX_ALIGN (1 << 20)

static int absolute(lua_State *L, int index) {
  return index < 0 ? index + lua_gettop(L) + 1 : index;
}

double lm_check_number(const lm_call *call, int index, const char *name) {
  if (lua_type(call->L, index) != LUA_TNUMBER) lm_raise_expected(call, index, name, "a number");
  return lua_tonumber(call->L, index);
}

int64_t lm_check_integer(const lm_call *call, int index, const char *name) {
  double number = lua_type(call->L, index) == LUA_TNUMBER ? lua_tonumber(call->L, index) : NAN;
  if (number != floor(number)) lm_raise_expected(call, index, name, "a whole number");
  if (fabs(number) > MAX_INTEGER)
    lm_raise_expected(call, index, name, "a whole number of at most 2^53");
  return (int64_t)number;
}

const char *lm_check_string(const lm_call *call, int index, const char *name) {
  if (lua_type(call->L, index) != LUA_TSTRING) lm_raise_expected(call, index, name, "a string");
  size_t length = 0;
  const char *text = lua_tolstring(call->L, index, &length);
  if (strlen(text) != length) lm_raise(call, "%s holds a zero byte", name);
  return text;
}

/* The place among `words` of the string at `index`, or -1. */
static int find_word(lua_State *L, int index, const char *words) {
  if (lua_type(L, index) != LUA_TSTRING) return -1;
  size_t length = 0;
  const char *word = lua_tolstring(L, index, &length);
  for (int place = 0; *words; place++) {
    size_t span = strcspn(words, " ");
    if (span == length && memcmp(words, word, length) == 0) return place;
    words += span + (words[span] == ' ');
  }
  return -1;
}

int lm_check_choice(const lm_call *call, int index, const char *name, const char *choices) {
  int place = find_word(call->L, index, choices);
  if (place >= 0) return place;
  index = absolute(call->L, index);
  if (lua_isnone(call->L, index)) lua_settop(call->L, index);
  const char *listed = luaL_gsub(call->L, choices, " ", "', '");
  lm_raise_expected(call, index, name, lua_pushfstring(call->L, "one of '%s'", listed));
}

static int64_t check_extent(const lm_call *call, int index, const char *name) {
  double number = lua_type(call->L, index) == LUA_TNUMBER ? lua_tonumber(call->L, index) : NAN;
  if (number >= 0 && number <= MAX_INTEGER && number == floor(number)) return (int64_t)number;
  char extent[96];
  snprintf(extent, sizeof extent, "each extent of %s", name);
  lm_raise_expected(call, index, extent, "a whole number from 0 to 2^53");
}

lm_shape lm_check_shape(const lm_call *call, int index, const char *name) {
  lua_State *L = call->L;
  if (lua_type(L, index) == LUA_TNUMBER) return LM_SHAPE(check_extent(call, index, name));
  if (!lua_istable(L, index)) lm_raise_expected(call, index, name, "a table of extents");
  index = absolute(L, index);
  lm_shape shape = {0};
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TNUMBER)
      lm_raise(call, "%s must hold extents only; options go into a table of their own", name);
    if (++shape.ndim > LM_MAX_AXES) lm_raise(call, "%s has more than %d axes", name, LM_MAX_AXES);
  }
  for (int axis = 0; axis < shape.ndim; axis++) {
    lua_rawgeti(L, index, axis + 1);
    shape.extents[axis] = check_extent(call, -1, name);
    lua_pop(L, 1);
  }
  return shape;
}

int lm_check_axis(const lm_call *call, int index, const char *name, int ndim) {
  int64_t axis = lm_check_integer(call, index, name);
  if (axis == 0 || axis > ndim || axis < -ndim)
    lm_raise(call, "%s %" PRId64 " is out of range for %d %s; axes count from 1, or back from -1",
             name, axis, ndim, ndim == 1 ? "axis" : "axes");
  return (int)(axis > 0 ? axis - 1 : ndim + axis);
}

lm_dtype lm_check_dtype(const lm_call *call, int index, const char *name) {
  lua_State *L = call->L;
  lm_dtype dtype = LM_F64;
  if (lua_isnone(L, index)) lm_raise_expected(call, index, name, "the name of a type");
  lua_pushvalue(L, index);
  if (lua_istable(L, -1)) {
    /* Raw, because a metamethod could free an array that the caller has already read. */
    lua_pushliteral(L, "name");
    lua_rawget(L, -2);
    lua_remove(L, -2);
  }
  bool is_name = lua_type(L, -1) == LUA_TSTRING && strlen(lua_tostring(L, -1)) == lua_objlen(L, -1);
  if (!is_name || !lm_dtype_find(lua_tostring(L, -1), &dtype))
    lm_raise_expected(call, -1, name,
                      "an array type (f16 bf16 f32 f64 c64 c128 i8 u8 i32 u32 i64 bool)");
  lua_pop(L, 1);
  return dtype;
}

lm_device *lm_check_device(const lm_call *call, int index, const char *name) {
  lm_device *device = NULL;
  lm_check(call, lm_context_device(call->context, lm_check_string(call, index, name), &device));
  return device;
}

void lm_check_count(const lm_call *call, int count) {
  for (int index = lua_gettop(call->L); index > count; index--)
    if (!lua_isnil(call->L, index))
      lm_raise(call, "takes at most %d argument%s, but got %d", count, count == 1 ? "" : "s",
               index);
}

/* --- Options --- */

bool lm_is_options(const lm_call *call, int index) {
  if (!lua_istable(call->L, index)) return false;
  lua_rawgeti(call->L, index, 1);
  bool is_options = lua_isnil(call->L, -1);
  lua_pop(call->L, 1);
  return is_options;
}

static _Noreturn void raise_unknown_option(const lm_call *call, int key, const char *known) {
  lua_State *L = call->L;
  const char *name = lua_isstring(L, key) ? lua_tostring(L, key) : luaL_typename(L, key);
  if (!*known) lm_raise(call, "unknown option '%.40s'; it takes none", name);
  lm_raise(call, "unknown option '%.40s'; the options are %s", name,
           luaL_gsub(L, known, " ", ", "));
}

int lm_check_options(const lm_call *call, int index, const char *known) {
  lua_State *L = call->L;
  lm_check_count(call, index);
  lua_settop(L, index);
  if (lua_isnil(L, index)) return 0;
  if (!lua_istable(L, index)) {
    const char *names = *known ? luaL_gsub(L, known, " ", ", ") : "it has none";
    lm_raise_expected(call, index, "the last argument",
                      lua_pushfstring(L, "a table of options (%s)", names));
  }
  if (!lm_is_options(call, index))
    lm_raise(call, "argument %d must be a table of options, not a list", index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    if (find_word(L, -2, known) < 0) raise_unknown_option(call, -2, known);
  return index;
}

int lm_option(const lm_call *call, int options, const char *name) {
  if (!options) return 0;
  luaL_checkstack(call->L, 8, "options");
  lua_pushstring(call->L, name);
  lua_rawget(call->L, options);
  if (!lua_isnil(call->L, -1)) return lua_gettop(call->L);
  lua_pop(call->L, 1);
  return 0;
}

bool lm_option_flag(const lm_call *call, int options, const char *name, bool otherwise) {
  int index = lm_option(call, options, name);
  if (!index) return otherwise;
  if (!lua_isboolean(call->L, index)) lm_raise_expected(call, index, name, "true or false");
  return lua_toboolean(call->L, index);
}

int64_t lm_option_integer(const lm_call *call, int options, const char *name, int64_t otherwise) {
  int index = lm_option(call, options, name);
  return index ? lm_check_integer(call, index, name) : otherwise;
}

int lm_option_choice(const lm_call *call, int options, const char *name, const char *choices) {
  int index = lm_option(call, options, name);
  return index ? lm_check_choice(call, index, name, choices) : 0;
}

const lm_array *lm_option_array(const lm_call *call, int options, const char *name) {
  int index = lm_option(call, options, name);
  return index ? lm_check_array(call, index, name) : NULL;
}

lm_dtype lm_option_dtype(const lm_call *call, int options, lm_dtype otherwise) {
  int index = lm_option(call, options, "dtype");
  return index ? lm_check_dtype(call, index, "dtype") : otherwise;
}

lm_device *lm_option_device(const lm_call *call, int options) {
  int index = lm_option(call, options, "device");
  if (index) return lm_check_device(call, index, "device");
  lm_device *device = NULL;
  lm_check(call, lm_context_current(call->context, &device));
  return device;
}

lm_layout lm_option_layout(const lm_call *call, int options) {
  lm_layout layout = {.column_major = lm_option_choice(call, options, "order", "C F") == 1};
  int index = lm_option(call, options, "align");
  if (!index) return layout;
  layout.align = lm_check_integer(call, index, "align");
  if (layout.align < 1 || layout.align > MAX_ALIGN)
    lm_raise_expected(call, index, "align", "from 1 to 2^20");
  return layout;
}
