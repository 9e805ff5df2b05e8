/* cholesky, cholesky_solve, solve_triangular and lm.lapack's potrf and potrs. */
#include "bind/cholesky.h"

int lm_push_cholesky(const lm_call *call, const lm_cholesky_settings *settings,
                     const lm_dense_request *request, int out) {
  lm_dense_results results = lm_push_dense_results(call, request, 1, out);
  lm_check(call, lm_cholesky(call->context, settings, request, &results));
  return lm_finish_dense_results(call, &results, 1);
}

static int factor(const lm_call *call) {
  int options = lm_check_options(call, 2, "sizes check info out");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A")};
  int out = lm_read_dense_options(call, options, true, &request);
  return lm_push_cholesky(call, &(lm_cholesky_settings){LM_CHOLESKY_FACTOR}, &request, out);
}

static int solve_factored(const lm_call *call) {
  int options = lm_check_options(call, 3, "sizes check info out");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "L"), .a_name = "L"};
  request.b = lm_check_operand(call, 2, "B");
  int out = lm_read_dense_options(call, options, true, &request);
  return lm_push_cholesky(call, &(lm_cholesky_settings){LM_CHOLESKY_APPLY}, &request, out);
}

static int solve_triangular(const lm_call *call) {
  int options = lm_check_options(call, 3, "lower trans unit sizes check info out");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A")};
  request.b = lm_check_operand(call, 2, "B");
  int out = lm_read_dense_options(call, options, true, &request);
  lm_cholesky_settings settings = {LM_CHOLESKY_FORWARD};
  settings.trans = lm_option_choice(call, options, "trans", LM_TRANS_CHOICES);
  settings.upper = !lm_option_flag(call, options, "lower", false);
  settings.unit = lm_option_flag(call, options, "unit", false);
  return lm_push_cholesky(call, &settings, &request, out);
}

/* --- lm.lapack --- */

/* Takes LAPACK's first argument off the stack, if it is there, and says whether it is "U". */
static bool take_uplo(const lm_call *call) {
  if (lua_type(call->L, 1) != LUA_TSTRING) return false;
  bool upper = lm_check_choice(call, 1, "uplo", "L U");
  lua_remove(call->L, 1);
  return upper;
}

static int potrf(const lm_call *call) {
  lm_cholesky_settings settings = {LM_CHOLESKY_FACTOR, .upper = take_uplo(call),
                                   .keeps_other = true};
  int options = lm_check_options(call, 2, "sizes check info");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A"), .as_lapack = true};
  lm_read_dense_options(call, options, false, &request);
  request.out = request.a;
  lm_dense_results results = {.info = lm_push_array(call)};
  lm_check(call, lm_cholesky(call->context, &settings, &request, &results));
  return 1;
}

static int potrs(const lm_call *call) {
  lm_cholesky_settings settings = {LM_CHOLESKY_APPLY, .upper = take_uplo(call)};
  int options = lm_check_options(call, 3, "sizes check info");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A"), .as_lapack = true};
  request.b = lm_check_operand(call, 2, "B");
  lm_read_dense_options(call, options, true, &request);
  request.out = request.b;
  return lm_push_cholesky(call, &settings, &request, 2);
}

void lm_bind_cholesky(lua_State *L) {
  static const lm_binding bindings[] = {
      {"cholesky", factor, LM_FUNCTION_AND_METHOD},
      {"cholesky_solve", solve_factored, LM_FUNCTION_AND_METHOD},
      {"solve_triangular", solve_triangular, LM_FUNCTION_AND_METHOD},
      {"lapack.potrf", potrf, LM_FUNCTION},
      {"lapack.potrs", potrs, LM_FUNCTION},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
