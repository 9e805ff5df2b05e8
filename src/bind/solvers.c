/* What the iterative solvers in lua/ need from C. */
#include "bind/bind.h"
#include "ops/assertion.h"
#include "ops/incomplete_lu.h"

#include <unistd.h>

static int incomplete_lu(const lm_call *call) {
  lm_sparse *a = lm_check_sparse(call, 1, "A");
  lm_check_count(call, 1);
  lm_check(call, lm_sparse_incomplete_lu(a, lm_push_sparse(call)));
  return 1;
}

/* Any later wait may raise the message, so the registry keeps each different one. */
static int assert_on_device(const lm_call *call) {
  lua_State *L = call->L;
  const char *message = lua_isnoneornil(L, 2) ? "assert: the condition is false"
                                              : lm_check_string(call, 2, "the message");
  lm_check_count(call, 2);
  if (lua_isboolean(L, 1)) {
    if (!lua_toboolean(L, 1)) lm_raise_text(L, message);
    return 0;
  }
  const lm_array *condition = lm_check_array(call, 1, "the condition");
  luaL_findtable(L, LUA_REGISTRYINDEX, "lumat_assertions", 0);
  lua_pushboolean(L, true);
  lua_setfield(L, -2, message);
  lm_check(call, lm_assert(condition, message));
  return 0;
}

static int errors_go_to_terminal(const lm_call *call) {
  lua_pushboolean(call->L, isatty(STDERR_FILENO));
  return 1;
}

void lm_bind_solvers(lua_State *L) {
  static const lm_binding bindings[] = {
      {"incomplete_lu", incomplete_lu, LM_FUNCTION | LM_SPARSE_METHOD},
      {"ilu0", incomplete_lu, LM_INTERNAL, 0, "precond.ilu0"},
      {"assert", assert_on_device, LM_FUNCTION_AND_METHOD},
      {"errors_go_to_terminal", errors_go_to_terminal, LM_INTERNAL},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
