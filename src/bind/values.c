/* The userdata of arrays, sparse matrices and complex numbers. */
#include "bind/state.h"
#include "core/recording.h"
#include "ops/transfer.h"

typedef struct boxed_array {
  lm_array array;
  bool freed;
} boxed_array;

typedef struct boxed_sparse {
  lm_sparse matrix;
  bool freed;
} boxed_sparse;

static void *to_userdata(lua_State *L, int index, const void *identity) {
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return NULL;
  bool matches = lua_topointer(L, -1) == identity;
  lua_pop(L, 1);
  return matches ? lua_touserdata(L, index) : NULL;
}

static void *push_userdata(lua_State *L, size_t size, int meta) {
  void *memory = memset(lua_newuserdata(L, size), 0, size);
  lua_rawgeti(L, LUA_REGISTRYINDEX, meta);
  lua_setmetatable(L, -2);
  return memory;
}

static int finalize_array(lua_State *L) {
  const lm_lua *lua = lua_touserdata(L, lua_upvalueindex(1));
  boxed_array *box = to_userdata(L, 1, lua->array_identity);
  if (!box) return 0;
  /* The rest of the box is seldom in the cache, so it is not zeroed. */
  lm_storage_release(box->array.storage);
  box->array.storage = NULL;
  return 0;
}

static int finalize_sparse(lua_State *L) {
  const lm_lua *lua = lua_touserdata(L, lua_upvalueindex(1));
  boxed_sparse *box = to_userdata(L, 1, lua->sparse_identity);
  if (box) lm_sparse_release(&box->matrix);
  return 0;
}

/* Leaves the metatable on the stack. Scripts get its name from getmetatable, not its finalizer. */
static int new_metatable(lua_State *L, const char *field, const char *name, const void **identity) {
  lm_push_core(L, field);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__metatable");
  *identity = lua_topointer(L, -1);
  lua_pushvalue(L, -1);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

void lm_open_values(lua_State *L, lm_lua *lua) {
  lua->complex_meta = new_metatable(L, "complex_meta", "lumat.complex", &lua->complex_identity);
  lua->array_meta = new_metatable(L, "array_meta", "lumat.array", &lua->array_identity);
  lua_pushlightuserdata(L, lua);
  lua_pushcclosure(L, finalize_array, 1);
  lua_setfield(L, -2, "__gc");
  lua->sparse_meta = new_metatable(L, "sparse_meta", "lumat.sparse", &lua->sparse_identity);
  lua_pushlightuserdata(L, lua);
  lua_pushcclosure(L, finalize_sparse, 1);
  lua_setfield(L, -2, "__gc");
  lua_pop(L, 3);
}

static boxed_array *to_box(const lm_call *call, int index) {
  return to_userdata(call->L, index, call->lua->array_identity);
}

bool lm_is_freed_array(const lm_call *call, int index) {
  const boxed_array *box = to_box(call, index);
  return box && (box->freed || !box->array.storage);
}

const lm_array *lm_to_live_array(const lm_call *call, int index) {
  const boxed_array *box = to_box(call, index);
  return box && !box->freed && box->array.storage ? &box->array : NULL;
}

const lm_array *lm_to_array(const lm_call *call, int index, const char *name) {
  const boxed_array *box = to_box(call, index);
  if (box && (box->freed || !box->array.storage)) lm_raise(call, "%s has been freed", name);
  return box ? &box->array : NULL;
}

const lm_array *lm_check_array(const lm_call *call, int index, const char *name) {
  const lm_array *array = lm_to_array(call, index, name);
  if (!array) lm_raise_expected(call, index, name, "an array");
  return array;
}

lm_array *lm_push_array(const lm_call *call) {
  boxed_array *box = push_userdata(call->L, sizeof *box, call->lua->array_meta);
  /* Allocating may have run a finalizer that called lumat. */
  if (call->context->call != call->name) lm_resume_call(call);
  return &box->array;
}

int lm_push_view(const lm_call *call, lm_array view) {
  lm_array *result = lm_push_array(call);
  *result = lm_array_share(&view);
  return 1;
}

void lm_check_unrecorded(const lm_call *call, const lm_array *array) {
  for (const lm_recording *open = call->context->recording; open; open = open->outer)
    if (lm_recording_uses(open, array->storage) && !lm_interrupts_call(call))
      lm_raise(call, "an array that recorded work uses cannot be freed inside a recording");
}

void lm_free_array(const lm_call *call, int index) {
  boxed_array *box = to_box(call, index);
  if (!box) lm_raise_expected(call, index, "the operand", "an array");
  box->freed = true;
  /* The interrupted call may be using the array, so its memory is left to the collector. */
  if (!lm_interrupts_call(call)) lm_array_release(&box->array);
}

bool lm_is_sparse(const lm_call *call, int index) {
  return to_userdata(call->L, index, call->lua->sparse_identity);
}

static bool is_freed(const boxed_sparse *box) {
  return box && (box->freed || !box->matrix.pattern);
}

bool lm_is_freed_sparse(const lm_call *call, int index) {
  return is_freed(to_userdata(call->L, index, call->lua->sparse_identity));
}

lm_sparse *lm_to_sparse(const lm_call *call, int index, const char *name) {
  boxed_sparse *box = to_userdata(call->L, index, call->lua->sparse_identity);
  if (is_freed(box)) lm_raise(call, "%s has been freed", name);
  return box ? &box->matrix : NULL;
}

lm_sparse *lm_check_sparse(const lm_call *call, int index, const char *name) {
  lm_sparse *matrix = lm_to_sparse(call, index, name);
  if (!matrix) lm_raise_expected(call, index, name, "a sparse matrix");
  return matrix;
}

lm_sparse *lm_push_sparse(const lm_call *call) {
  boxed_sparse *box = push_userdata(call->L, sizeof *box, call->lua->sparse_meta);
  if (call->context->call != call->name) lm_resume_call(call);
  return &box->matrix;
}

void lm_free_sparse(const lm_call *call, int index) {
  boxed_sparse *box = to_userdata(call->L, index, call->lua->sparse_identity);
  if (!box) lm_raise_expected(call, index, "the operand", "a sparse matrix");
  if (box->matrix.pattern) lm_check_unrecorded(call, &box->matrix.values);
  box->freed = true;
  if (!lm_interrupts_call(call)) lm_sparse_release(&box->matrix);
}

bool lm_to_value(const lm_call *call, int index, lm_value *value) {
  int type = lua_type(call->L, index);
  const lm_value *boxed = to_userdata(call->L, index, call->lua->complex_identity);
  if (type == LUA_TNUMBER)
    *value = lm_number(lua_tonumber(call->L, index));
  else if (type == LUA_TBOOLEAN)
    *value = (lm_value){LM_KIND_BOOL, lua_toboolean(call->L, index), 0};
  else if (boxed)
    *value = *boxed;
  else
    return false;
  return true;
}

lm_value lm_check_value(const lm_call *call, int index, const char *name) {
  lm_value value;
  if (!lm_to_value(call, index, &value)) lm_raise_expected(call, index, name, "a number");
  return value;
}

void lm_push_value(const lm_call *call, lm_value value) {
  if (value.kind == LM_KIND_BOOL)
    lua_pushboolean(call->L, value.re != 0);
  else if (value.kind != LM_KIND_COMPLEX)
    lua_pushnumber(call->L, value.re);
  else
    *(lm_value *)push_userdata(call->L, sizeof value, call->lua->complex_meta) = value;
}

void lm_settle_result(const lm_call *call, int index) {
  boxed_array *box = to_box(call, index);
  if (call->context->device_mode || !box || box->array.shape.ndim > 0) return;
  if (index < 0) index += lua_gettop(call->L) + 1;
  lm_value value;
  lm_check(call, lm_download_value(&box->array, &value));
  lm_array_release(&box->array);
  lm_push_value(call, value);
  lua_replace(call->L, index);
}
