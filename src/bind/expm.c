#include "ops/expm.h"
#include "bind/dense.h"

static int exponential(const lm_call *call) {
  int options = lm_check_options(call, 2, "check info out");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A")};
  int out = lm_read_dense_options(call, options, true, &request);
  return lm_run_dense(call, &lm_expm_job, &request, out);
}

void lm_bind_expm(lua_State *L) {
  static const lm_binding bindings[] = {{"expm", exponential, LM_FUNCTION_AND_METHOD}};
  lm_register(L, bindings, LM_COUNT(bindings));
}
