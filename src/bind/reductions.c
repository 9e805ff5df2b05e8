/* Reductions, which follow the pointer mode, and running sums. */
#include "bind/bind.h"
#include "ops/copy.h"
#include "ops/sparse_reduce.h"

/* `axis`, one or a list, as a set of bits. */
static unsigned option_axes(const lm_call *call, int options, int ndim) {
  lua_State *L = call->L;
  int index = lm_option(call, options, "axis");
  if (!index) return LM_ALL_AXES;
  if (!lua_istable(L, index)) return 1u << lm_check_axis(call, index, "axis", ndim);
  unsigned axes = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TNUMBER) lm_raise(call, "axis must be an axis or a list of axes");
    int axis = lm_check_axis(call, lua_gettop(L), "axis", ndim);
    if (axes >> axis & 1) lm_raise(call, "axis %d is listed twice", axis + 1);
    axes |= 1u << axis;
  }
  return axes;
}

static lm_reduce_options read_options(const lm_call *call, int options, int ndim) {
  lm_reduce_options read = {.axes = option_axes(call, options, ndim)};
  read.keepdims = lm_option_flag(call, options, "keepdims", false);
  read.out = lm_option_array(call, options, "out");
  return read;
}

/* Returns the caller's own `out` if there is one, and else the new array on top of the stack. */
static int finish(const lm_call *call, int options, lm_array *result) {
  if (lm_option(call, options, "out"))
    lm_array_release(result);
  else
    lm_settle_result(call, -1);
  return 1;
}

static int push_reduced(const lm_call *call, lm_reduction reduction, const lm_array *x,
                        const lm_array *y, int options, lm_tolerance tolerance) {
  lm_reduce_options read =
      read_options(call, options, (int)lm_max(x->shape.ndim, y ? y->shape.ndim : 0));
  read.tolerance = tolerance;
  lm_array *result = lm_push_array(call);
  lm_check(call, lm_reduce(reduction, x, y, &read, result));
  return finish(call, options, result);
}

/* Argument 1 as an array, or NULL for a sparse matrix. */
static const lm_array *check_reduced(const lm_call *call) {
  return lm_to_sparse(call, 1, "A") ? NULL : lm_check_array(call, 1, "A");
}

/* `a` is from check_reduced. */
static int push_reduced_alone(const lm_call *call, lm_reduction reduction, const lm_array *a,
                              int options) {
  if (a) return push_reduced(call, reduction, a, NULL, options, (lm_tolerance){0});
  lm_reduce_options read = read_options(call, options, 2);
  lm_array *result = lm_push_array(call);
  lm_check(call, lm_sparse_reduce(reduction, lm_check_sparse(call, 1, "A"), &read, result));
  return finish(call, options, result);
}

static int reduce(const lm_call *call) {
  const lm_array *a = check_reduced(call);
  int options = lm_check_options(call, 2, "axis keepdims out");
  return push_reduced_alone(call, (lm_reduction)call->tag, a, options);
}

static int norm(const lm_call *call) {
  const lm_array *a = check_reduced(call);
  int options = lm_check_options(call, 2, "axis keepdims out ord");
  int index = lm_option(call, options, "ord");
  double ord = !index                                    ? 2
               : lua_type(call->L, index) == LUA_TNUMBER ? lua_tonumber(call->L, index)
                                                         : 0;
  if (ord != 1 && ord != 2 && ord != INFINITY)
    lm_raise_expected(call, index, "ord", "1, 2 or math.huge");
  int ndim = a ? a->shape.ndim : 2;
  /* NumPy gives an operator norm there, so a norm of the entries would be a silent surprise. */
  if (index && __builtin_popcount(option_axes(call, options, ndim) & ((1u << ndim) - 1)) > 1)
    lm_raise(call, "ord needs a vector or one axis; for a matrix, leave it out for the Frobenius "
                   "norm, or use A:norm{ord = 1, axis = -2}:max() and the like");
  lm_reduction reduction = ord == 2   ? LM_REDUCE_NORM_2
                           : ord == 1 ? LM_REDUCE_NORM_1
                                      : LM_REDUCE_NORM_INF;
  return push_reduced_alone(call, reduction, a, options);
}

static int dot(const lm_call *call) {
  const lm_array *x = lm_check_array(call, 1, "x"), *y = lm_check_array(call, 2, "y");
  int options = lm_check_options(call, 3, "axis keepdims out");
  if ((x->shape.ndim != 1 || y->shape.ndim != 1) && !lm_option(call, options, "axis"))
    lm_raise(call, "x has shape %s and y has shape %s, but both must be vectors unless axis is set",
             lm_shape_text(&x->shape).text, lm_shape_text(&y->shape).text);
  return push_reduced(call, LM_REDUCE_DOT, x, y, options, (lm_tolerance){0});
}

static double option_not_negative(const lm_call *call, int options, const char *name,
                                  double otherwise) {
  int index = lm_option(call, options, name);
  double number = index ? lm_check_number(call, index, name) : otherwise;
  if (!(number >= 0 && number < INFINITY))
    lm_raise_expected(call, index, name, "finite and at least 0");
  return number;
}

/* An array, or a plain value as a pushed 0-d array, which has the precision of `other` if that
 * holds fractions. */
static const lm_array *check_comparand(const lm_call *call, int index, const char *name,
                                       const lm_array *other) {
  lm_value value;
  if (!lm_to_value(call, index, &value)) {
    const lm_array *array = lm_to_array(call, index, name);
    if (!array) lm_raise_expected(call, index, name, "an array or a number");
    return array;
  }
  lm_dtype dtype = other && lm_dtype_kind(other->dtype) >= LM_KIND_REAL ? other->dtype : LM_F64;
  if (value.kind == LM_KIND_COMPLEX) dtype = lm_dtype_promote(dtype, LM_C64);
  lm_device *device = other ? lm_array_device(other) : lm_option_device(call, 0);
  lm_array *scalar = lm_push_array(call);
  lm_check(call, lm_array_new(device, dtype, &(lm_shape){0}, scalar));
  lm_check(call, lm_fill(scalar, value));
  return scalar;
}

/* Pushes an operand that Lua's arithmetic takes. */
static void push_comparand(const lm_call *call, int index, const char *name) {
  lm_value value;
  if (!lm_to_value(call, index, &value) && !lm_to_array(call, index, name) &&
      !lm_is_sparse(call, index))
    lm_raise_expected(call, index, name, "an array, a sparse matrix or a number");
  if (lua_isboolean(call->L, index))
    lua_pushnumber(call->L, lua_toboolean(call->L, index));
  else
    lua_pushvalue(call->L, index);
}

/* The operands and the options are the first three values on the stack. */
static int allclose_sparse(const lm_call *call, lm_tolerance tolerance) {
  lua_State *L = call->L;
  lm_push_module(L, "lumat.sparse");
  lua_getfield(L, -1, "allclose");
  push_comparand(call, 1, "x");
  push_comparand(call, 2, "y");
  lua_pushvalue(L, 3);
  lua_pushnumber(L, tolerance.relative);
  lua_pushnumber(L, tolerance.absolute);
  lm_push_as_own(call, "broadcast");
  lm_push_as_own(call, "any");
  lm_push_as_own(call, "lnot");
  lua_call(L, 8, 1);
  return 1;
}

static int allclose(const lm_call *call) {
  int options = lm_check_options(call, 3, "rtol atol equal_nan axis keepdims out");
  lm_tolerance tolerance = {.relative = option_not_negative(call, options, "rtol", 1e-5)};
  tolerance.absolute = option_not_negative(call, options, "atol", 1e-8);
  tolerance.equal_nan = lm_option_flag(call, options, "equal_nan", false);
  if (lm_to_sparse(call, 1, "x") || lm_to_sparse(call, 2, "y"))
    return allclose_sparse(call, tolerance);
  const lm_array *x = check_comparand(call, 1, "x", lm_to_array(call, 2, "y"));
  const lm_array *y = check_comparand(call, 2, "y", x);
  return push_reduced(call, LM_REDUCE_ALLCLOSE, x, y, options, tolerance);
}

/* `var`, or `std` if the tag is set. Lua composes them of other calls. */
static int spread(const lm_call *call) {
  lua_State *L = call->L;
  const lm_array *a = lm_check_array(call, 1, "A");
  int options = lm_check_options(call, 2, "axis keepdims out ddof");
  lm_reduce_options read = read_options(call, options, a->shape.ndim);
  double ddof = option_not_negative(call, options, "ddof", 0);
  lm_push_module(L, "lumat.variance");
  lua_pushvalue(L, 1);
  lua_pushvalue(L, 2);
  lua_pushnumber(L, ddof);
  lua_pushboolean(L, call->tag);
  lm_push_as_own(call, "sum");
  lm_push_as_own(call, "mean");
  lm_push_as_own(call, "broadcast");
  lua_call(L, 7, 1);
  lm_resume_call(call);
  if (!read.out) lm_settle_result(call, -1);
  return 1;
}

static int trace(const lm_call *call) {
  const lm_array *a = check_reduced(call);
  int options = lm_check_options(call, 2, "out");
  const lm_array *out = lm_option_array(call, options, "out");
  lm_array *result = lm_push_array(call);
  lm_check(call, a ? lm_trace(a, out, result)
                   : lm_sparse_trace(lm_check_sparse(call, 1, "A"), out, result));
  return finish(call, options, result);
}

static int cumsum(const lm_call *call) {
  const lm_array *a = lm_check_array(call, 1, "A");
  int options = lm_check_options(call, 2, "axis keepdims out");
  lm_reduce_options read = read_options(call, options, a->shape.ndim);
  if (read.axes != LM_ALL_AXES && __builtin_popcount(read.axes) != 1)
    lm_raise(call, "axis must be one axis, but the list has %d", __builtin_popcount(read.axes));
  int axis = read.axes == LM_ALL_AXES ? LM_FLATTENED : __builtin_ctz(read.axes);
  lm_array *result = lm_push_array(call);
  lm_check(call, lm_cumsum(a, axis, read.keepdims, read.out, result));
  return finish(call, options, result);
}

void lm_bind_reductions(lua_State *L) {
  enum { OF_ANY_MATRIX = LM_FUNCTION_AND_METHOD | LM_SPARSE_METHOD };
  static const lm_binding bindings[] = {
      {"sum", reduce, OF_ANY_MATRIX, LM_REDUCE_SUM},
      {"mean", reduce, OF_ANY_MATRIX, LM_REDUCE_MEAN},
      {"prod", reduce, OF_ANY_MATRIX, LM_REDUCE_PROD},
      {"min", reduce, OF_ANY_MATRIX, LM_REDUCE_MIN},
      {"max", reduce, OF_ANY_MATRIX, LM_REDUCE_MAX},
      {"argmin", reduce, OF_ANY_MATRIX, LM_REDUCE_ARGMIN},
      {"argmax", reduce, OF_ANY_MATRIX, LM_REDUCE_ARGMAX},
      {"any", reduce, OF_ANY_MATRIX, LM_REDUCE_ANY},
      {"all", reduce, OF_ANY_MATRIX, LM_REDUCE_ALL},
      {"var", spread, LM_FUNCTION_AND_METHOD, false},
      {"std", spread, LM_FUNCTION_AND_METHOD, true},
      {"norm", norm, OF_ANY_MATRIX},
      {"dot", dot, LM_FUNCTION_AND_METHOD},
      {"allclose", allclose, OF_ANY_MATRIX},
      {"cumsum", cumsum, LM_FUNCTION_AND_METHOD},
      {"trace", trace, OF_ANY_MATRIX},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
