/* The message handler of a script's calls. It is inline because the program uses it too, and sees
 * only the library's public symbols. */
#pragma once

#include <lauxlib.h>
#include <lua.h>

static inline int lm_add_traceback(lua_State *L) {
  const char *message = lua_tostring(L, 1);
  if (!message && luaL_callmeta(L, 1, "__tostring")) message = lua_tostring(L, -1);
  if (!message) message = lua_pushfstring(L, "an error that is a %s value", luaL_typename(L, 1));
  luaL_traceback(L, L, message, 1);
  return 1;
}
