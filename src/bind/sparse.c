/* Looking at a sparse matrix, copying it and freeing it. */
#include "ops/sparse.h"
#include "bind/sparse.h"

/* The only argument. */
static lm_sparse *check_alone(const lm_call *call) {
  lm_check_count(call, 1);
  return lm_check_sparse(call, 1, "S");
}

static lm_sparse *check_settled(const lm_call *call) {
  lm_sparse *matrix = check_alone(call);
  lm_check(call, lm_sparse_settle(matrix));
  return matrix;
}

static int shape(const lm_call *call) {
  lm_shape both = lm_sparse_shape(check_alone(call));
  return lm_push_counts(call->L, both.extents, both.ndim);
}

static int ndim(const lm_call *call) {
  lua_pushinteger(call->L, lm_sparse_shape(check_alone(call)).ndim);
  return 1;
}

static int dtype(const lm_call *call) {
  lua_pushstring(call->L, lm_dtype_name(check_alone(call)->values.dtype));
  return 1;
}

static int device(const lm_call *call) {
  lua_pushstring(call->L, lm_sparse_device(check_alone(call))->name);
  return 1;
}

static int format(const lm_call *call) {
  lua_pushstring(call->L, check_alone(call)->format == LM_CSR ? "csr" : "csc");
  return 1;
}

static int nnz(const lm_call *call) {
  lua_pushinteger(call->L, check_settled(call)->pattern->count);
  return 1;
}

static int values(const lm_call *call) {
  const lm_sparse *matrix = check_settled(call);
  lm_array *view = lm_push_array(call);
  *view = lm_array_share(&matrix->values);
  return 1;
}

static int is_sparse(const lm_call *call) {
  lua_pushboolean(call->L, lm_is_sparse(call, 1));
  return 1;
}

static int transpose(const lm_call *call) {
  const lm_sparse *matrix = check_alone(call);
  lm_sparse *result = lm_push_sparse(call), view = lm_sparse_transposed(matrix);
  *result = lm_sparse_share(&view);
  return 1;
}

static int copy(const lm_call *call) {
  const lm_sparse *matrix = check_alone(call);
  lm_check(call, lm_sparse_astype(matrix, matrix->values.dtype, lm_push_sparse(call)));
  return 1;
}

static int astype(const lm_call *call) {
  lm_check_count(call, 2);
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  lm_dtype type = lm_check_dtype(call, 2, "the type");
  lm_check(call, lm_sparse_astype(matrix, type, lm_push_sparse(call)));
  return 1;
}

static int to(const lm_call *call) {
  lm_check_count(call, 2);
  lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  lm_device *target = lm_check_device(call, 2, "the device");
  lm_check(call, lm_sparse_transfer(matrix, target, lm_push_sparse(call)));
  return 1;
}

static int free_now(const lm_call *call) {
  lm_check_count(call, 1);
  lm_free_sparse(call, 1);
  return 0;
}

void lm_bind_sparse(lua_State *L) {
  static const lm_binding bindings[] = {
      {"shape", shape, LM_SPARSE_PROPERTY},
      {"ndim", ndim, LM_SPARSE_PROPERTY},
      {"dtype", dtype, LM_SPARSE_PROPERTY},
      {"device", device, LM_SPARSE_PROPERTY},
      {"format", format, LM_SPARSE_PROPERTY},
      {"nnz", nnz, LM_SPARSE_PROPERTY},
      {"values", values, LM_SPARSE_PROPERTY},
      {"T", transpose, LM_SPARSE_PROPERTY},
      {"is_sparse", is_sparse, LM_FUNCTION},
      {"copy", copy, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"astype", astype, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"to", to, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"free", free_now, LM_SPARSE_OVERLOAD_AND_METHOD},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
  lm_register_sparse_creation(L);
  lm_register_sparse_parts(L);
  lm_push_module(L, "lumat.sparse");
}
