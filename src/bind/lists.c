/* Lua lists of arrays. While a call runs, one userdata, a bundle, holds a list's references. */
#include "bind/state.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct bundle {
  int64_t count;
  bool owns; /* results are owned; operands are borrowed from the table on the stack */
  lm_array arrays[];
} bundle;

static int finalize_bundle(lua_State *L) {
  bundle *self = lua_touserdata(L, 1);
  for (int64_t i = 0; self->owns && i < self->count; i++) lm_array_release(&self->arrays[i]);
  return 0;
}

void lm_open_lists(lua_State *L, lm_lua *lua) {
  lua_newtable(L);
  lua_pushcfunction(L, finalize_bundle);
  lua_setfield(L, -2, "__gc");
  lua->bundle_meta = luaL_ref(L, LUA_REGISTRYINDEX);
}

static lm_operand push_bundle(const lm_call *call, int64_t count, bool owns) {
  size_t size = sizeof(bundle) + (size_t)count * sizeof(lm_array);
  bundle *self = memset(lua_newuserdata(call->L, size), 0, size);
  self->count = count;
  self->owns = owns;
  lua_rawgeti(call->L, LUA_REGISTRYINDEX, call->lua->bundle_meta);
  lua_setmetatable(call->L, -2);
  return (lm_operand){self->arrays, count, true};
}

static _Noreturn void raise_bad_member(const lm_call *call, const char *name, int64_t place) {
  char member[64];
  snprintf(member, sizeof member, "%s[%" PRId64 "]", name, place + 1);
  lm_raise_expected(call, -1, member, "an array");
}

/* Counts every key, so that a hole or a stray key is found as a missing member. */
static int64_t count_entries(lua_State *L, int index) {
  int64_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) count++;
  return count;
}

lm_operand lm_check_operand(const lm_call *call, int index, const char *name) {
  lua_State *L = call->L;
  const lm_array *array = lm_to_array(call, index, name);
  if (array) {
    lua_pushvalue(L, index);
    return (lm_operand){(lm_array *)array, 1, false};
  }
  if (index == 1 && lm_is_sparse(call, index))
    lm_raise(call, "%s must be dense, not a sparse matrix; use todense, or solve with cg or gmres",
             name);
  if (!lua_istable(L, index)) lm_raise_expected(call, index, name, "an array or a list of arrays");
  lm_operand list = push_bundle(call, count_entries(L, index), false);
  for (int64_t i = 0; i < list.count; i++) {
    lua_rawgeti(L, index, (int)i + 1);
    array = lm_is_freed_array(call, -1) ? NULL : lm_to_array(call, -1, name);
    if (!array) raise_bad_member(call, name, i);
    list.arrays[i] = *array;
    lua_pop(L, 1);
  }
  return list;
}

lm_operand lm_push_results(const lm_call *call, const lm_operand *like) {
  if (like->is_list) return push_bundle(call, like->count, true);
  return (lm_operand){lm_push_array(call), 1, false};
}

void lm_finish_results(const lm_call *call, int index, const lm_operand *results) {
  if (!results->is_list) return;
  lua_State *L = call->L;
  if (index < 0) index += lua_gettop(L) + 1;
  lua_createtable(L, (int)results->count, 0);
  for (int64_t i = 0; i < results->count; i++) {
    *lm_push_array(call) = results->arrays[i];
    results->arrays[i].storage = NULL;
    lua_rawseti(L, -2, (int)i + 1);
  }
  lua_replace(L, index);
}
