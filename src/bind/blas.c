/* lm.blas but for gemm and gemv, and the packed triangles that it takes. */
#include "ops/blas.h"
#include "bind/coefficient.h"
#include "ops/reduce.h"
#include "ops/triangle.h"

/* --- Level 1 --- */

static int axpy(const lm_call *call) {
  lm_check_count(call, 3);
  lm_scalar alpha = lm_check_scalar(call, 1, "alpha");
  const lm_array *x = lm_check_array(call, 2, "x"), *y = lm_check_array(call, 3, "y");
  lm_check(call, lm_axpy(&alpha, x, y));
  lua_settop(call->L, 3);
  return 1;
}

static int scal(const lm_call *call) {
  lm_check_count(call, 2);
  lm_scalar alpha = lm_check_scalar(call, 1, "alpha");
  lm_check(call, lm_scal(&alpha, lm_check_array(call, 2, "x")));
  lua_settop(call->L, 2);
  return 1;
}

static int copy(const lm_call *call) {
  lm_check_count(call, 2);
  const lm_array *x = lm_check_array(call, 1, "x"), *y = lm_check_array(call, 2, "y");
  lm_check(call, lm_blas_copy(x, y));
  lua_settop(call->L, 2);
  return 1;
}

static int swap(const lm_call *call) {
  lm_check_count(call, 2);
  const lm_array *x = lm_check_array(call, 1, "x"), *y = lm_check_array(call, 2, "y");
  lm_check(call, lm_swap(x, y));
  lua_settop(call->L, 2);
  return 2;
}

static int rot(const lm_call *call) {
  lm_check_count(call, 4);
  const lm_array *x = lm_check_array(call, 1, "x"), *y = lm_check_array(call, 2, "y");
  lm_scalar c = lm_check_scalar(call, 3, "c"), s = lm_check_scalar(call, 4, "s");
  lm_check(call, lm_rot(x, y, &c, &s));
  lua_settop(call->L, 2);
  return 2;
}

static int reduce(const lm_call *call) {
  bool takes_y = call->tag == LM_REDUCE_DOT || call->tag == LM_REDUCE_DOT_UNCONJUGATED;
  lm_check_count(call, takes_y ? 2 : 1);
  const lm_array *x = lm_check_array(call, 1, "x");
  const lm_array *y = takes_y ? lm_check_array(call, 2, "y") : NULL;
  lm_check(call, y ? lm_require_blas_pair(x, y, 1) : lm_require_blas(x, "x", 1));
  lm_check(call, lm_reduce((lm_reduction)call->tag, x, y, NULL, lm_push_array(call)));
  lm_settle_result(call, -1);
  return 1;
}

/* --- Levels 2 and 3 --- */

typedef enum parameter { END, SIDE, UPLO, TRANS, DIAG, ALPHA, BETA, A, AP, B, C, X, Y } parameter;

/* Each of these routines writes its last argument. */
static const parameter signatures[][8] = {
    [LM_BLAS_GER] = {ALPHA, X, Y, A},
    [LM_BLAS_GERC] = {ALPHA, X, Y, A},
    [LM_BLAS_SYMV] = {UPLO, ALPHA, A, X, BETA, Y},
    [LM_BLAS_TRSV] = {UPLO, TRANS, DIAG, A, X},
    [LM_BLAS_SYRK] = {UPLO, TRANS, ALPHA, A, BETA, C},
    [LM_BLAS_TRSM] = {SIDE, UPLO, TRANS, DIAG, ALPHA, A, B},
    [LM_BLAS_SPMV] = {UPLO, ALPHA, AP, X, BETA, Y},
    [LM_BLAS_HPMV] = {UPLO, ALPHA, AP, X, BETA, Y},
    [LM_BLAS_SPR] = {UPLO, ALPHA, X, AP},
    [LM_BLAS_HPR] = {UPLO, ALPHA, X, AP},
    [LM_BLAS_TPSV] = {UPLO, TRANS, DIAG, AP, X},
};

static bool check_lower(const lm_call *call, int index) {
  return lm_check_choice(call, index, "uplo", "U L") == 1;
}

static void read_argument(const lm_call *call, int index, parameter which, lm_blas_call *read) {
  lm_blas_flags *flags = &read->flags;
  if (which == SIDE) flags->right = lm_check_choice(call, index, "side", "L R") == 1;
  if (which == UPLO) flags->lower = check_lower(call, index);
  if (which == TRANS) flags->trans = lm_check_choice(call, index, "trans", LM_TRANS_CHOICES);
  if (which == DIAG) flags->unit = lm_check_choice(call, index, "diag", "N U") == 1;
  if (which == ALPHA) read->alpha = lm_check_scalar(call, index, "alpha");
  if (which == BETA) read->beta = lm_check_scalar(call, index, "beta");
  if (which == A || which == AP) read->a = lm_check_array(call, index, which == A ? "A" : "AP");
  if (which == B || which == C) read->b = lm_check_array(call, index, which == B ? "B" : "C");
  if (which == X) read->x = lm_check_array(call, index, "x");
  if (which == Y) read->y = lm_check_array(call, index, "y");
}

static int matrix_routine(const lm_call *call) {
  const parameter *signature = signatures[call->tag];
  lm_blas_call read = {.routine = (lm_blas_routine)call->tag};
  int count = 0;
  for (; signature[count] != END; count++) read_argument(call, count + 1, signature[count], &read);
  lm_check_count(call, count);
  lm_check(call, lm_blas(&read));
  lua_settop(call->L, count);
  return 1;
}

/* --- Packed triangles --- */

static int pack(const lm_call *call) {
  lm_check_count(call, 2);
  const lm_array *a = lm_check_array(call, 1, "A");
  bool lower = check_lower(call, 2);
  lm_check(call, lm_pack(a, lower, lm_push_array(call)));
  return 1;
}

static int unpack(const lm_call *call) {
  int given = lm_option(call, lm_check_options(call, 3, "fill"), "fill");
  const lm_array *packed = lm_check_array(call, 1, "AP");
  bool lower = check_lower(call, 2);
  int fill =
      given ? lm_check_choice(call, given, "fill", "zero symmetric hermitian") : LM_FILL_ZERO;
  lm_check(call, lm_unpack(packed, lower, (lm_fill_rule)fill, lm_push_array(call)));
  return 1;
}

/* lumat/packed.lua makes the text, and loads on first use. */
static int format_packed(const lm_call *call) {
  lua_State *L = call->L;
  lm_check_count(call, 2);
  const lm_array *packed = lm_check_array(call, 1, "AP");
  if (packed->shape.ndim != 1) lm_raise_expected(call, 1, "AP", "a vector");
  int64_t n = 0;
  lm_check(call, lm_packed_order(packed, &n));
  bool lower = check_lower(call, 2);
  lm_push_module(L, "lumat.packed");
  lua_getfield(L, -1, "format");
  lua_pushvalue(L, 1);
  lua_pushnumber(L, (double)n);
  lua_pushboolean(L, lower);
  lua_call(L, 3, 1);
  return 1;
}

void lm_bind_blas(lua_State *L) {
  static const lm_binding bindings[] = {
      {"blas.axpy", axpy, LM_FUNCTION},
      {"blas.scal", scal, LM_FUNCTION},
      {"blas.copy", copy, LM_FUNCTION},
      {"blas.swap", swap, LM_FUNCTION},
      {"blas.rot", rot, LM_FUNCTION},
      {"blas.dot", reduce, LM_FUNCTION, LM_REDUCE_DOT_UNCONJUGATED},
      {"blas.dotc", reduce, LM_FUNCTION, LM_REDUCE_DOT},
      {"blas.nrm2", reduce, LM_FUNCTION, LM_REDUCE_NORM_2},
      {"blas.asum", reduce, LM_FUNCTION, LM_REDUCE_ASUM},
      {"blas.iamax", reduce, LM_FUNCTION, LM_REDUCE_IAMAX},
      {"blas.ger", matrix_routine, LM_FUNCTION, LM_BLAS_GER},
      {"blas.gerc", matrix_routine, LM_FUNCTION, LM_BLAS_GERC},
      {"blas.symv", matrix_routine, LM_FUNCTION, LM_BLAS_SYMV},
      {"blas.trsv", matrix_routine, LM_FUNCTION, LM_BLAS_TRSV},
      {"blas.syrk", matrix_routine, LM_FUNCTION, LM_BLAS_SYRK},
      {"blas.trsm", matrix_routine, LM_FUNCTION, LM_BLAS_TRSM},
      {"blas.spmv", matrix_routine, LM_FUNCTION, LM_BLAS_SPMV},
      {"blas.hpmv", matrix_routine, LM_FUNCTION, LM_BLAS_HPMV},
      {"blas.spr", matrix_routine, LM_FUNCTION, LM_BLAS_SPR},
      {"blas.hpr", matrix_routine, LM_FUNCTION, LM_BLAS_HPR},
      {"blas.tpsv", matrix_routine, LM_FUNCTION, LM_BLAS_TPSV},
      {"pack", pack, LM_FUNCTION_AND_METHOD},
      {"unpack", unpack, LM_FUNCTION_AND_METHOD},
      {"format_packed", format_packed, LM_FUNCTION_AND_METHOD},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
