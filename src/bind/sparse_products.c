/* matmul, matvec, gemm and gemv with a sparse operand, and solve_triangular. */
#include "bind/coefficient.h"
#include "ops/sparse_product.h"

/* Room for the dense operands, to which a request points. */
typedef struct operands {
  lm_array factor, target;
} operands;

static lm_operand check_dense(const lm_call *call, int index, const char *name, lm_array *room) {
  *room = *lm_check_array(call, index, name);
  return (lm_operand){room, 1};
}

/* Reads the factors at `index` and after it, and returns the sparse one. Vectors are dense. */
static lm_sparse *check_factors(const lm_call *call, int index, lm_matmul_request *request,
                                operands *room) {
  const char *const *names = lm_matmul_names(call->tag);
  bool takes_vectors = call->tag == LM_FORM_MATVEC || call->tag == LM_FORM_GEMV;
  if (lm_is_sparse(call, index) || takes_vectors) {
    request->b = check_dense(call, index + 1, names[1], &room->factor);
    return lm_check_sparse(call, index, names[0]);
  }
  request->a = check_dense(call, index, names[0], &room->factor);
  return lm_check_sparse(call, index + 1, names[1]);
}

static int product_of_sparse(const lm_call *call, int out) {
  if (out)
    lm_raise(call, "the product of two sparse matrices has a new pattern, so it takes no out");
  lm_sparse *a = lm_check_sparse(call, 1, "A"), *b = lm_check_sparse(call, 2, "B");
  lm_check(call, lm_sparse_times_sparse(a, b, lm_push_sparse(call)));
  return 1;
}

/* Sparse products never round to TF32, which the option allows but does not demand. */
static int product(const lm_call *call) {
  int options = lm_check_options(call, 3, "out tf32");
  (void)lm_option_flag(call, options, "tf32", false);
  int out = lm_option(call, options, "out");
  if (call->tag == LM_FORM_MATMUL && lm_is_sparse(call, 1) && lm_is_sparse(call, 2))
    return product_of_sparse(call, out);
  operands room;
  lm_matmul_request request = {.form = call->tag,
                               .alpha = {"alpha", NULL, {LM_KIND_INTEGER, 1}},
                               .beta = {"beta", NULL, {LM_KIND_INTEGER, 0}}};
  lm_sparse *sparse = check_factors(call, 1, &request, &room);
  if (out) request.c = check_dense(call, out, "out", &room.target);
  lm_check(call, lm_sparse_matmul(sparse, &request, out ? NULL : lm_push_array(call)));
  if (out) lua_pushvalue(call->L, out);
  return 1;
}

/* gemm has one more flag than gemv, before the same five arguments. */
static int update(const lm_call *call) {
  int flags = call->tag == LM_FORM_GEMM ? 2 : 1;
  (void)lm_option_flag(call, lm_check_options(call, flags + 6, "tf32"), "tf32", false);
  operands room;
  lm_matmul_request request = {.form = call->tag};
  request.op_a = lm_check_choice(call, 1, flags == 2 ? "transa" : "trans", LM_TRANS_CHOICES);
  if (flags == 2) request.op_b = lm_check_choice(call, 2, "transb", LM_TRANS_CHOICES);
  request.alpha = lm_check_scalar(call, flags + 1, "alpha");
  request.beta = lm_check_scalar(call, flags + 4, "beta");
  request.c = check_dense(call, flags + 5, lm_matmul_names(call->tag)[2], &room.target);
  lm_sparse *sparse = check_factors(call, flags + 2, &request, &room);
  lm_check(call, lm_sparse_matmul(sparse, &request, NULL));
  lua_pushvalue(call->L, flags + 5);
  return 1;
}

static int solve_triangular(const lm_call *call) {
  int options = lm_check_options(call, 3, "lower trans unit");
  lm_sparse_triangle triangle = {lm_option_choice(call, options, "trans", LM_TRANS_CHOICES),
                                 lm_option_flag(call, options, "lower", false),
                                 lm_option_flag(call, options, "unit", false)};
  lm_sparse *a = lm_check_sparse(call, 1, "A");
  const lm_array *b = lm_check_array(call, 2, "B");
  lm_check(call, lm_sparse_solve_triangular(a, triangle, b, lm_push_array(call)));
  return 1;
}

void lm_bind_sparse_products(lua_State *L) {
  static const lm_binding bindings[] = {
      {"matmul", product, LM_SPARSE_OVERLOAD_AND_METHOD, LM_FORM_MATMUL},
      {"matvec", product, LM_SPARSE_OVERLOAD_AND_METHOD, LM_FORM_MATVEC},
      {"blas.gemm", update, LM_SPARSE_OVERLOAD, LM_FORM_GEMM},
      {"blas.gemv", update, LM_SPARSE_OVERLOAD, LM_FORM_GEMV},
      {"solve_triangular", solve_triangular, LM_SPARSE_OVERLOAD_AND_METHOD},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
