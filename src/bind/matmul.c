/* matmul, matvec, and lm.blas's gemm and gemv. */
#include "ops/matmul.h"
#include "bind/coefficient.h"
#include "bind/sizes.h"

static int product(const lm_call *call) {
  int options = lm_check_options(call, 3, "out sizes tf32");
  const char *const *names = lm_matmul_names(call->tag);
  lm_matmul_request request = {
      .form = call->tag,
      .alpha = {"alpha", NULL, {LM_KIND_INTEGER, 1}},
      .beta = {"beta", NULL, {LM_KIND_INTEGER, 0}},
      .tf32 = lm_option_flag(call, options, "tf32", false),
  };
  request.a = lm_check_operand(call, 1, names[0]);
  request.b = lm_check_operand(call, 2, names[1]);
  request.sizes = lm_option_sizes(call, options, &request.a);
  int out = lm_option(call, options, "out");
  if (out) {
    request.c = lm_check_operand(call, out, names[2]);
    lm_check(call, lm_matmul(call->context, &request, NULL));
    lua_pushvalue(call->L, out);
    return 1;
  }
  lm_operand results = lm_push_results(call, lm_matmul_leader(&request));
  lm_check(call, lm_matmul(call->context, &request, results.arrays));
  lm_finish_results(call, -1, &results);
  if (!results.is_list) lm_settle_result(call, -1);
  return 1;
}

/* gemm has one more flag than gemv, before the same five arguments. */
static int update(const lm_call *call) {
  int flags = call->tag == LM_FORM_GEMM ? 2 : 1;
  int options = lm_check_options(call, flags + 6, "tf32");
  const char *const *names = lm_matmul_names(call->tag);
  lm_matmul_request request = {.form = call->tag};
  request.op_a = lm_check_choice(call, 1, flags == 2 ? "transa" : "trans", LM_TRANS_CHOICES);
  if (flags == 2) request.op_b = lm_check_choice(call, 2, "transb", LM_TRANS_CHOICES);
  request.alpha = lm_check_scalar(call, flags + 1, "alpha");
  request.a = lm_check_operand(call, flags + 2, names[0]);
  request.b = lm_check_operand(call, flags + 3, names[1]);
  request.beta = lm_check_scalar(call, flags + 4, "beta");
  request.c = lm_check_operand(call, flags + 5, names[2]);
  request.tf32 = lm_option_flag(call, options, "tf32", false);
  lm_check(call, lm_matmul(call->context, &request, NULL));
  lua_pushvalue(call->L, flags + 5);
  return 1;
}

void lm_bind_matmul(lua_State *L) {
  static const lm_binding bindings[] = {
      {"matmul", product, LM_FUNCTION_AND_METHOD, LM_FORM_MATMUL},
      {"matvec", product, LM_FUNCTION_AND_METHOD, LM_FORM_MATVEC},
      {"blas.gemm", update, LM_FUNCTION, LM_FORM_GEMM},
      {"blas.gemv", update, LM_FUNCTION, LM_FORM_GEMV},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
