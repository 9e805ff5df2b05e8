/* What --profile counts. Each call's time, launches and waits go to lua/lumat/profile.lua. */
#include "bind/state.h"
#include "core/backend.h"
#include "core/clock.h"

/* A call's time is that of its work on the card too. This wait is not the script's: it is not
 * counted, and it leaves faults for the script's own waits. */
static void drain(const lm_context *context) {
  for (int i = 0; i < LM_MAX_CARDS; i++)
    if (context->cards[i]) (void)context->cards[i]->backend->synchronize(context->cards[i]);
}

/* Not a binding, or it would be profiled itself. */
static int read_counters(lua_State *L) {
  const lm_context *context = lm_lua_of(L)->context;
  drain(context);
  lua_pushnumber(L, lm_seconds());
  lua_pushnumber(L, (double)context->stats.launches);
  lua_pushnumber(L, (double)context->stats.waits);
  lua_pushnumber(L, (double)context->stats.compiles);
  return 4;
}

int lm_call_profiled(lua_State *L, const lm_lua *lua, const char *name, lua_CFunction run) {
  int count = lua_gettop(L);
  lua_rawgeti(L, LUA_REGISTRYINDEX, lua->profiler);
  lua_pushstring(L, name);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushcclosure(L, run, 1);
  for (int i = 0; i < 3; i++) lua_insert(L, 1);
  lua_call(L, count + 2, LUA_MULTRET);
  return lua_gettop(L);
}

/* set_profiler(fn) has fn(name, binding, ...) make every call, until it is given nil. It returns
 * the function that reads the counters. */
static int set_profiler(const lm_call *call) {
  lua_State *L = call->L;
  lua_settop(L, 1);
  if (call->lua->profiler) luaL_unref(L, LUA_REGISTRYINDEX, call->lua->profiler);
  call->lua->profiler = lua_isfunction(L, 1) ? luaL_ref(L, LUA_REGISTRYINDEX) : 0;
  lua_pushcfunction(L, read_counters);
  return 1;
}

void lm_bind_profile(lua_State *L) {
  lm_register(L, &(lm_binding){"set_profiler", set_profiler, LM_INTERNAL}, 1);
}
