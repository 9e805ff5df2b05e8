/* Nested Lua tables to arrays, and back. Both go through a row-major array on the CPU. */
#include "bind/arrays.h"
#include "expr/types.h"
#include "ops/transfer.h"
#include "ops/views.h"

#include <inttypes.h>
#include <stdio.h>

/* The most that one LuaJIT table holds. */
#define MAX_TABLE_ENTRIES 0x1p27

void lm_check_fits(const lm_call *call, lm_value value, lm_dtype dtype, const char *name) {
  if (lm_value_fits(value, dtype)) return;
  if (value.im != 0)
    lm_raise(call, "%s is complex, which %s cannot hold", name, lm_dtype_name(dtype));
  lm_raise(call, "%s is %.14g, which %s cannot hold", name, value.re, lm_dtype_name(dtype));
}

static lm_array *push_on_host(const lm_call *call, lm_dtype dtype, const lm_shape *shape) {
  lm_array *array = lm_push_array(call);
  lm_check(call, lm_host_array_new(call->context, dtype, shape, array));
  return array;
}

/* --- Reading --- */

typedef struct reader {
  const lm_call *call;
  const char *name;
  const lm_array *target;
  bool widens;  /* a value of a higher kind stops the walk, and is no error */
  lm_kind kind; /* of that value */
  int64_t path[LM_MAX_AXES];
} reader;

/* "the table[2][3]". */
static lm_label path_text(const reader *self, int depth) {
  lm_label label;
  int length = snprintf(label.text, sizeof label.text, "%.40s", self->name);
  for (int axis = 0; axis < depth; axis++)
    length += snprintf(label.text + length, sizeof label.text - (size_t)length, "[%" PRId64 "]",
                       self->path[axis]);
  return label;
}

static bool read_value(reader *self, char *element) {
  const lm_call *call = self->call;
  lm_dtype dtype = self->target->dtype;
  int depth = self->target->shape.ndim;
  lm_value value;
  if (!lm_to_value(call, -1, &value)) {
    bool is_array = lm_to_array(call, -1, path_text(self, depth).text);
    lm_raise_expected(call, -1, path_text(self, depth).text,
                      is_array ? "a number (lm.stack joins arrays)" : "a number");
  }
  self->kind = value.kind;
  if (self->widens && value.kind > lm_dtype_kind(dtype)) return false;
  if (!lm_value_fits(value, dtype)) lm_check_fits(call, value, dtype, path_text(self, depth).text);
  lm_value_store(value, dtype, element);
  return true;
}

/* The key below the top of the stack. */
static int64_t check_key(const reader *self, int depth) {
  lua_State *L = self->call->L;
  double key = lua_type(L, -2) == LUA_TNUMBER ? lua_tonumber(L, -2) : 0;
  if (key >= 1 && key <= MAX_TABLE_ENTRIES && key == floor(key)) return (int64_t)key;
  lm_raise(self->call, "%s must be a list, but has the key '%.40s'", path_text(self, depth).text,
           lua_isstring(L, -2) ? lua_tostring(L, -2) : luaL_typename(L, -2));
}

/* Reads what is on top of the stack. If it returns false, it leaves more there. */
static bool read_nested(reader *self, int depth, char *data) {
  const lm_array *target = self->target;
  if (depth == target->shape.ndim) return read_value(self, data);
  lua_State *L = self->call->L;
  if (!lua_istable(L, -1))
    lm_raise_expected(self->call, -1, path_text(self, depth).text, "a table");
  int64_t extent = target->shape.extents[depth], count = 0, highest = 0;
  int64_t step = target->strides[depth] * lm_dtype_size(target->dtype);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1), count++) {
    int64_t key = self->path[depth] = check_key(self, depth);
    highest = lm_max(highest, key);
    if (key <= extent && !read_nested(self, depth + 1, data + (key - 1) * step)) return false;
  }
  if (highest != count) lm_raise(self->call, "%s has a hole", path_text(self, depth).text);
  if (count != extent)
    lm_raise(self->call, "%s has %" PRId64 " %s, but the first row has %" PRId64,
             path_text(self, depth).text, count, count == 1 ? "entry" : "entries", extent);
  return true;
}

/* The shape and kind that the first entry at each depth suggests. */
static lm_shape probe(const lm_call *call, int index, const char *name, lm_kind *kind) {
  lua_State *L = call->L;
  lm_shape shape = {0};
  for (lua_pushvalue(L, index); lua_istable(L, -1); lua_rawgeti(L, -1, 1)) {
    if (shape.ndim == LM_MAX_AXES)
      lm_raise(call, "%s is nested more than %d deep, or contains itself", name, LM_MAX_AXES);
    shape.extents[shape.ndim++] = (int64_t)lua_objlen(L, -1);
  }
  lm_value first;
  *kind = lm_to_value(call, -1, &first) ? first.kind : LM_KIND_REAL;
  lua_pop(L, shape.ndim + 1);
  if (lm_shape_size(&shape) == 0 && lm_nominal_size(&shape) > MAX_TABLE_ENTRIES)
    lm_raise(call, "%s has more than 2^27 empty rows", name);
  return shape;
}

lm_array *lm_push_host_table(const lm_call *call, int index, const char *name, lm_dtype dtype) {
  lua_State *L = call->L;
  luaL_checkstack(L, 2 * LM_MAX_AXES + 8, "nested tables");
  reader self = {call, name, .widens = dtype == LM_DTYPES};
  lm_shape shape = probe(call, index, name, &self.kind);
  for (int slot = lua_gettop(L) + 1;; lua_pop(L, 1)) {
    lm_array *host = push_on_host(call, self.widens ? lm_default_dtype(self.kind) : dtype, &shape);
    self.target = host;
    lua_pushvalue(L, index);
    bool complete = read_nested(&self, 0, host->data);
    lua_settop(L, slot);
    if (complete) return host;
    lm_array_release(host);
  }
}

const lm_array *lm_push_from_table(const lm_call *call, int index, const char *name, lm_dtype dtype,
                                   lm_placement placement) {
  lm_array *host = lm_push_host_table(call, index, name, dtype);
  bool is_plain = !placement.layout.column_major && placement.layout.align <= 1;
  if (placement.device->is_host && is_plain && !call->context->recording) return host;
  lm_array *result = lm_push_array(call);
  lm_check(call, lm_array_new_laid(placement.device, host->dtype, &host->shape, placement.layout,
                                   result));
  lm_check(call, lm_upload(result, host->data));
  lm_array_release(host);
  lua_remove(call->L, -2);
  return result;
}

/* --- Writing --- */

static void push_element(const lm_call *call, lm_dtype dtype, const char *element, bool exact) {
  if (!exact || dtype != LM_I64) {
    lm_push_value(call, lm_value_load(dtype, element));
    return;
  }
  char digits[24];
  snprintf(digits, sizeof digits, "%" PRId64, *(const int64_t *)element);
  lua_pushstring(call->L, digits);
}

static void push_nested(const lm_call *call, const lm_array *host, int depth, const char *data,
                        bool exact) {
  if (depth == host->shape.ndim) {
    push_element(call, host->dtype, data, exact);
    return;
  }
  int extent = (int)host->shape.extents[depth];
  int64_t step = host->strides[depth] * lm_dtype_size(host->dtype);
  lua_createtable(call->L, extent, 0);
  for (int i = 0; i < extent; i++) {
    push_nested(call, host, depth + 1, data + i * step, exact);
    lua_rawseti(call->L, -2, i + 1);
  }
}

void lm_push_as_table(const lm_call *call, const lm_array *array, bool exact) {
  if (lm_nominal_size(&array->shape) > MAX_TABLE_ENTRIES)
    lm_raise(call, "A has shape %s, but tables are limited to 2^27 entries",
             lm_shape_text(&array->shape).text);
  luaL_checkstack(call->L, LM_MAX_AXES + 4, "nested tables");
  lm_array *host = push_on_host(call, array->dtype, &array->shape);
  lm_check(call, lm_download(array, host->data));
  push_nested(call, host, 0, host->data, exact);
  lm_array_release(host);
}
