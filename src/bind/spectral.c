/* eigh, eigvalsh, svd, svdvals and pinv. */
#include "ops/spectral.h"
#include "bind/dense.h"

enum { EIGH, EIGVALSH, SVD, SVDVALS };

static int decompose(const lm_call *call) {
  static const lm_dense_job *const jobs[] = {[EIGH] = &lm_eigh_job,
                                             [EIGVALSH] = &lm_eigvalsh_job,
                                             [SVD] = &lm_svd_job,
                                             [SVDVALS] = &lm_svdvals_job};
  const lm_dense_job *job = jobs[call->tag];
  int options = lm_check_options(call, 2, job->result_count > 1 ? "check info" : "check info out");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A")};
  int out = lm_read_dense_options(call, options, true, &request);
  return lm_run_dense(call, job, &request, out);
}

static int pseudo_inverse(const lm_call *call) {
  int options = lm_check_options(call, 2, "rcond check info out");
  lm_dense_request request = {.a = lm_check_operand(call, 1, "A")};
  int out = lm_read_dense_options(call, options, true, &request);
  double rcond = 0;
  lm_dense_job job = lm_pinv_job(lm_read_rcond(call, options, &rcond));
  return lm_run_dense(call, &job, &request, out);
}

void lm_bind_spectral(lua_State *L) {
  static const lm_binding bindings[] = {
      {"eigh", decompose, LM_FUNCTION_AND_METHOD, EIGH},
      {"eigvalsh", decompose, LM_FUNCTION_AND_METHOD, EIGVALSH},
      {"svd", decompose, LM_FUNCTION_AND_METHOD, SVD},
      {"svdvals", decompose, LM_FUNCTION_AND_METHOD, SVDVALS},
      {"pinv", pseudo_inverse, LM_FUNCTION_AND_METHOD},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
