/* For the unit programs that lend a few C functions to a Lua script. They run from the root. */
#pragma once

#include "check.h"
#include "lumat.h"

#include <glob.h>
#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <unistd.h>

/* Hidden files stay, so that a draft which a failed save has left is a failure. */
static inline void leave_scratch(const char *folder, const char *root) {
  glob_t found = {0};
  glob("*", 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) CHECK(unlink(found.gl_pathv[i]) == 0);
  globfree(&found);
  CHECK(chdir(root) == 0 && rmdir(folder) == 0);
}

/* Runs the file in a new state and a scratch folder, with the pool off. It gets a table of the
 * functions, and the word. */
static inline void run_script(const char *path, const luaL_Reg functions[], const char *word) {
  char root[PATH_MAX], folder[] = "/tmp/lumat-unit-XXXXXX";
  CHECK(getcwd(root, sizeof root) && setenv("LUMAT_POOL", "off", 1) == 0);
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  luaL_findtable(L, LUA_REGISTRYINDEX, "_PRELOAD", 0);
  lua_pushcfunction(L, luaopen_lumat);
  lua_setfield(L, -2, "lumat");
  lua_getglobal(L, "package");
  lua_pushfstring(L, "%s/?.lua", root);
  lua_setfield(L, -2, "path");
  CHECK(luaL_loadfile(L, path) == 0 && mkdtemp(folder) && chdir(folder) == 0);
  lua_newtable(L);
  luaL_register(L, NULL, functions);
  lua_pushstring(L, word);
  int status = lua_pcall(L, 2, 0, 0);
  if (status != 0) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  leave_scratch(folder, root);
  CHECK(status == 0);
}
