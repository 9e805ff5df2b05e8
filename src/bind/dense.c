#include "bind/dense.h"

#include "bind/sizes.h"

lm_operand lm_optional_operand(const lm_call *call, int index, const char *name) {
  if (!index || lua_isnil(call->L, index)) return (lm_operand){0};
  return lm_check_operand(call, index, name);
}

const double *lm_read_rcond(const lm_call *call, int options, double *rcond) {
  int given = lm_option(call, options, "rcond");
  if (!given) return NULL;
  *rcond = lm_check_number(call, given, "rcond");
  if (!(*rcond >= 0)) lm_raise_expected(call, given, "rcond", "a number that is at least 0");
  return rcond;
}

int lm_read_dense_options(const lm_call *call, int options, bool checks,
                          lm_dense_request *request) {
  luaL_checkstack(call->L, 32, "operands");
  request->check = checks;
  if (!options) return 0;
  request->sizes = lm_option_sizes(call, options, &request->a);
  request->info = lm_option_array(call, options, "info");
  request->check = lm_option_flag(call, options, "check", checks && !request->info);
  int out = lm_option(call, options, "out");
  request->out = lm_optional_operand(call, out, "out");
  return out;
}

lm_dense_results lm_push_dense_results(const lm_call *call, const lm_dense_request *request,
                                       int count, int out) {
  const lm_operand *like = request->b.is_list ? &request->b : &request->a;
  lm_dense_results results = {0};
  if (out) lua_pushvalue(call->L, out);
  for (int i = out ? 1 : 0; i < count; i++) results.values[i] = lm_push_results(call, like);
  return results;
}

int lm_finish_dense_results(const lm_call *call, const lm_dense_results *results, int count) {
  for (int i = 0; i < count; i++) lm_finish_results(call, i - count, &results->values[i]);
  return count;
}

int lm_run_dense(const lm_call *call, const lm_dense_job *job, const lm_dense_request *request,
                 int out) {
  lm_dense_results results = lm_push_dense_results(call, request, job->result_count, out);
  lm_check(call, lm_dense(call->context, job, request, &results));
  return lm_finish_dense_results(call, &results, job->result_count);
}
