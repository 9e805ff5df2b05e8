/* Opens the module in a lua_State, and closes its context with the state. */
#include "bind/state.h"
#include "core/embedded.h"
#include "core/loan.h"
#include "cpu/cpu.h"
#include "lumat.h"

#ifdef LUMAT_WITH_CUDA
#include "cuda/backend.h"
#define CUDA_BACKEND (&lm_cuda_backend)
#else
#define CUDA_BACKEND NULL
#endif

#define STATE_KEY "lumat.state"

const char *lumat_version(void) { return LUMAT_VERSION; }

lm_lua *lm_lua_of(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, STATE_KEY);
  lm_lua *lua = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return lua;
}

static int close_state(lua_State *L) {
  lm_lua *lua = lua_touserdata(L, 1);
  if (!lua->context) return 0;
  lua->context->collect = NULL;
  lm_abandon_loans(lua->context);
  lm_context_release(lua->context);
  lua->context = NULL;
  return 0;
}

int lm_new_weak_table(lua_State *L, const char *mode) {
  lua_newtable(L);
  lua_newtable(L);
  lua_pushstring(L, mode);
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

static lm_lua *open_state(lua_State *L) {
  lm_lua *lua = lua_newuserdata(L, sizeof *lua);
  *lua = (lm_lua){.device_modes = lm_new_weak_table(L, "k")};
  lua_newtable(L);
  lm_set_finalizer(L, close_state);
  lua_setmetatable(L, -2);
  lua->context = lm_context_new(&lm_cpu_backend, CUDA_BACKEND);
  if (!lua->context) lm_raise_text(L, "lumat: out of host memory");
  lua->context->collect = lm_collect_now;
  lua->context->owner = lua;
  if (lm_context_open_dry(lua->context) != LM_OK) lm_raise_text(L, lua->context->message);
  lua_setfield(L, LUA_REGISTRYINDEX, STATE_KEY);
  return lua;
}

/* internal.annotations(): the text of each file of lua/lumat/meta, by its name. */
static int annotations(lua_State *L) {
  lua_newtable(L);
  for (const lm_embedded *file = lm_embedded_annotations; file->name; file++) {
    lua_pushlstring(L, file->text, file->length);
    lua_setfield(L, -2, file->name);
  }
  return 1;
}

static void open_core(lua_State *L) {
  static const char *const tables[] = {
      "lm",       "methods",        "properties",        "array_meta", "complex_meta",
      "internal", "sparse_methods", "sparse_properties", "sparse_meta"};
  lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
  lua_newtable(L);
  for (int i = 0; i < LM_COUNT(tables); i++) {
    lua_newtable(L);
    lua_setfield(L, -2, tables[i]);
  }
  lua_getfield(L, -1, "internal");
  lua_pushcfunction(L, annotations);
  lua_setfield(L, -2, "annotations");
  lua_pop(L, 1);
  lua_setfield(L, -2, "lumat.core");
  lua_pop(L, 1);
}

static int run_embedded(lua_State *L) {
  const lm_embedded *file = lua_touserdata(L, lua_upvalueindex(1));
  if (luaL_loadbuffer(L, file->text, file->length, lua_pushfstring(L, "=%s", file->name)) != 0)
    return lua_error(L);
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_setfenv(L, -2);
  lua_call(L, 0, 1);
  return 1;
}

/* The globals of lumat's own modules: Lua's functions and libraries as they are now, so that a
 * script may call a variable `error` or `type`. */
static void push_environment(lua_State *L) {
  lua_newtable(L);
  lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
  int environment = lua_gettop(L) - 1, loaded = environment + 1;
  for (lua_pushnil(L); lua_next(L, LUA_GLOBALSINDEX); lua_settop(L, loaded + 1)) {
    lua_pushvalue(L, -2);
    lua_rawget(L, loaded);
    if (!lua_iscfunction(L, -2) && !lua_rawequal(L, -1, -2)) continue;
    lua_pushvalue(L, -3);
    lua_pushvalue(L, -3);
    lua_rawset(L, environment);
  }
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushvalue(L, LUA_GLOBALSINDEX);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, environment);
}

/* Lets `require "lumat.printing"` find lumat/printing.lua, which is parsed only then. */
static void preload_embedded(lua_State *L) {
  push_environment(L);
  int environment = lua_gettop(L);
  luaL_findtable(L, LUA_REGISTRYINDEX, "_PRELOAD", 0);
  for (const lm_embedded *file = lm_embedded_lua; file->name; file++) {
    lua_pushlstring(L, file->name, strlen(file->name) - strlen(".lua"));
    const char *module = luaL_gsub(L, lua_tostring(L, -1), "/", ".");
    lua_pushlightuserdata(L, (void *)file);
    lua_pushvalue(L, environment);
    lua_pushcclosure(L, run_embedded, 2);
    lua_setfield(L, -4, module);
    lua_pop(L, 2);
  }
  lua_pop(L, 2);
}

void lm_push_module(lua_State *L, const char *name) {
  lua_getglobal(L, "require");
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
}

int luaopen_lumat(lua_State *L) {
  if (!lm_lua_of(L)) {
    lm_lua *lua = open_state(L);
    open_core(L);
    preload_embedded(L);
    lm_open_values(L, lua);
    lm_open_lists(L, lua);
    int top = lua_gettop(L);
#define BIND_FAMILY(name) lm_bind_##name(L), lua_settop(L, top);
    LM_BINDING_FAMILIES(BIND_FAMILY)
    lm_push_module(L, "lumat.names");
    lua_settop(L, top);
  }
  lm_push_core(L, "lm");
  return 1;
}
