/* Turns a context's interrupt into a Lua error. lumat's own Lua code is stopped only by a wait, so
 * that it can always close its scopes. */
#include "bind/state.h"

/* Instructions between two looks. Setting the hook only when it is needed would race with the
 * interpreter. */
enum { HOOK_PERIOD = 1000 };

static bool runs_own_code(lua_State *L, int level) {
  lua_Debug frame;
  return lua_getstack(L, level, &frame) && lua_getinfo(L, "S", &frame) &&
         strncmp(frame.source, "=lumat/", 7) == 0;
}

static void look(lua_State *L, lua_Debug *event);

static void set_period(lua_State *L, int period) {
  if (lua_gethook(L) == look) lua_sethook(L, look, LUA_MASKCOUNT, period);
}

void lm_check_interrupt(lua_State *L, lm_lua *lua, int level) {
  if (!lua->stopping && !lua->context->interrupted) return;
  /* A script that catches the error must meet it again outside its pcall. */
  if (lua->host_calls > 0) set_period(L, 1);
  if (runs_own_code(L, level)) return;
  lm_context_take_interrupt(lua->context);
  lua->stopping = lua->host_calls > 0;
  lua_pushliteral(L, "interrupted");
  lua_error(L);
}

static void look(lua_State *L, lua_Debug *event) {
  (void)event;
  lm_lua *lua = lm_lua_of(L);
  if (lua->context) lm_check_interrupt(L, lua, 0);
}

void lm_watch_interrupts(lua_State *L) { lua_sethook(L, look, LUA_MASKCOUNT, HOOK_PERIOD); }

void lm_end_stopping(lua_State *L, lm_lua *lua) {
  lua->stopping = false;
  if (lua_gethookcount(L) != HOOK_PERIOD) set_period(L, HOOK_PERIOD);
}
