/* Fills tables that hold no arrays. */
#include "bind/bind.h"

int lm_push_counts(lua_State *L, const int64_t counts[], int length) {
  lua_createtable(L, length, 0);
  for (int i = 0; i < length; i++) {
    lua_pushnumber(L, (double)counts[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

void lm_set_number(lua_State *L, const char *field, double number) {
  lua_pushnumber(L, number);
  lua_setfield(L, -2, field);
}

void lm_set_finalizer(lua_State *L, lua_CFunction finalize) {
  lua_pushcfunction(L, finalize);
  lua_setfield(L, -2, "__gc");
}
