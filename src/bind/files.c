/* lm.load and lm.save. */
#include "io/files.h"
#include "bind/bind.h"

static int load(const lm_call *call) {
  const char *path = lm_check_string(call, 1, "the path");
  int options = lm_check_options(call, 2, "dtype device dense format");
  lm_load_options chosen = {0};
  chosen.dtype = lm_option_dtype(call, options, LM_DTYPES);
  chosen.dense = lm_option_flag(call, options, "dense", false);
  chosen.device = lm_option_device(call, options);
  chosen.format = lm_option_choice(call, options, "format", "csr csc");
  lm_loaded result = {.dense = lm_push_array(call)};
  result.sparse = lm_push_sparse(call);
  lm_check(call, lm_load(path, &chosen, result));
  if (result.dense->storage) lua_pop(call->L, 1);
  return 1;
}

static int save(const lm_call *call) {
  const char *path = lm_check_string(call, 1, "the path");
  lm_sparse *matrix = lm_to_sparse(call, 2, "A");
  const lm_array *array = matrix ? NULL : lm_check_array(call, 2, "A");
  lm_check_count(call, 2);
  lm_check(call, matrix ? lm_save_sparse(path, matrix) : lm_save(path, array));
  return 0;
}

void lm_bind_files(lua_State *L) {
  static const lm_binding bindings[] = {{"load", load, LM_FUNCTION}, {"save", save, LM_FUNCTION}};
  lm_register(L, bindings, LM_COUNT(bindings));
}
