/* Lua lists of arrays. While a call runs, one userdata, a bundle, holds a list's references. */
#include "bind/state.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct bundle {
  int64_t capacity;
  int64_t owned; /* results are owned; operands are borrowed from the table on the stack */
  lm_array arrays[];
} bundle;

/* No call holds more lists. Below the least length, a new bundle costs less than a spare. */
enum { SPARES = 6, LEAST_SPARE = 64 };

static int finalize_bundle(lua_State *L) {
  bundle *self = lua_touserdata(L, 1);
  for (int64_t i = 0; i < self->owned; i++) lm_array_release(&self->arrays[i]);
  return 0;
}

void lm_open_lists(lua_State *L, lm_lua *lua) {
  lua_newtable(L);
  lm_set_finalizer(L, finalize_bundle);
  lua->bundle_meta = luaL_ref(L, LUA_REGISTRYINDEX);
  lua->spare_bundles = lm_new_weak_table(L, "v");
}

/* --- Spares. New memory for each call would cost page faults, and cycles of the collector. --- */

/* Pushes a spare with room for `count`, which is then no longer one, or pushes nothing. */
static bundle *take_spare(const lm_call *call, int64_t count) {
  lua_State *L = call->L;
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->lua->spare_bundles);
  for (int slot = 1; slot <= SPARES; slot++) {
    lua_rawgeti(L, -1, slot);
    bundle *spare = lua_touserdata(L, -1);
    if (spare && spare->capacity >= count) {
      lua_pushnil(L);
      lua_rawseti(L, -3, slot);
      lua_remove(L, -2);
      return spare;
    }
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return NULL;
}

/* The bundle at `index`, which is positive, owns nothing and is of no more use to its call. */
static void make_spare(const lm_call *call, int index) {
  lua_State *L = call->L;
  if (((const bundle *)lua_touserdata(L, index))->capacity < LEAST_SPARE) return;
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->lua->spare_bundles);
  lua_pushvalue(L, index);
  lua_rawseti(L, -2, 1 + call->lua->last_spare);
  call->lua->last_spare = (call->lua->last_spare + 1) % SPARES;
  lua_pop(L, 1);
}

void lm_end_lists(const lm_call *call) {
  lua_State *L = call->L;
  call->lua->has_long_lists = false;
  if (!lua_checkstack(L, 4)) return;
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->lua->bundle_meta);
  for (int index = lua_gettop(L) - 1; index > 0; index--) {
    if (!lua_getmetatable(L, index)) continue;
    if (lua_rawequal(L, -1, -2) && ((const bundle *)lua_touserdata(L, index))->owned == 0)
      make_spare(call, index);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

/* Its arrays are undefined. */
static bundle *push_bundle(const lm_call *call, int64_t count) {
  if (count >= LEAST_SPARE) {
    call->lua->has_long_lists = true;
    bundle *spare = take_spare(call, count);
    if (spare) return spare;
  }
  bundle *self = lua_newuserdata(call->L, sizeof(bundle) + (size_t)count * sizeof(lm_array));
  *self = (bundle){.capacity = count};
  lua_rawgeti(call->L, LUA_REGISTRYINDEX, call->lua->bundle_meta);
  lua_setmetatable(call->L, -2);
  return self;
}

/* --- Operands and results --- */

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

/* Members lie all over Lua's heap, and each has its metatable in a header before it. */
enum { MEMBERS_AHEAD = 8, CACHE_LINE = 64 };

static void push_and_prefetch(lua_State *L, int list, int64_t place) {
  lua_rawgeti(L, list, (int)place + 1);
  const char *member = lua_touserdata(L, -1);
  for (int at = -CACHE_LINE / 2; member && at < (int)sizeof(lm_array) + CACHE_LINE;
       at += CACHE_LINE)
    __builtin_prefetch(member + at);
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
  int64_t count = count_entries(L, index);
  lm_operand list = {push_bundle(call, count)->arrays, count, true};
  for (int64_t i = 0; i < list.count; i++) {
    push_and_prefetch(L, index, i + MEMBERS_AHEAD);
    lua_rawgeti(L, index, (int)i + 1);
    array = lm_to_live_array(call, -1);
    if (!array) raise_bad_member(call, name, i);
    list.arrays[i] = *array;
    lua_pop(L, 2);
  }
  return list;
}

lm_operand lm_push_results(const lm_call *call, const lm_operand *like) {
  if (!like->is_list) return (lm_operand){lm_push_array(call), 1, false};
  bundle *self = push_bundle(call, like->count);
  memset(self->arrays, 0, (size_t)like->count * sizeof(lm_array));
  self->owned = like->count;
  return (lm_operand){self->arrays, like->count, true};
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
  ((bundle *)lua_touserdata(L, index))->owned = 0;
  make_spare(call, index);
  lua_replace(L, index);
}
