#include "lumat.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

int main(int count, char **words) {
  if (count < 2) return 2;
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  luaL_findtable(L, LUA_REGISTRYINDEX, "_PRELOAD", 0);
  lua_pushcfunction(L, luaopen_lumat);
  lua_setfield(L, -2, "lumat");
  lua_newtable(L);
  for (int i = 0; i < count; i++) {
    lua_pushstring(L, words[i]);
    lua_rawseti(L, -2, i - 1);
  }
  lua_setglobal(L, "arg");
  int failed = luaL_dofile(L, words[1]);
  if (failed) fprintf(stderr, "lumat: %s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
