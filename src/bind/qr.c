/* qr and lstsq. */
#include "ops/qr.h"
#include "bind/dense.h"
#include "ops/any_rank.h"

static int factor(const lm_call *call) {
  int options = lm_check_options(call, 2, "check info");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A")};
  int out = lm_read_dense_options(call, options, true, &request);
  return lm_run_dense(call, &lm_qr_factors_job, &request, out);
}

static int least_squares(const lm_call *call) {
  int options = lm_check_options(call, 3, "rcond check info out");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A")};
  request.b = lm_check_operand(call, 2, "B");
  int out = lm_read_dense_options(call, options, true, &request);
  double rcond = 0;
  lm_dense_job job =
      lm_read_rcond(call, options, &rcond) ? lm_any_rank_job(&rcond) : lm_least_squares_job;
  return lm_run_dense(call, &job, &request, out);
}

void lm_bind_qr(lua_State *L) {
  static const lm_binding bindings[] = {
      {"qr", factor, LM_FUNCTION_AND_METHOD},
      {"lstsq", least_squares, LM_FUNCTION_AND_METHOD},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
