#include "ops/blas.h"

lm_status lm_require_blas(const lm_array *array, const char *name, int ndim) {
  lm_context *context = lm_array_context(array);
  if (!lm_dtype_is_blas(array->dtype))
    return lm_refuse(context, "%s has type %s, but needs f32, f64, c64 or c128", name,
                     lm_dtype_name(array->dtype));
  if (ndim >= 0 && array->shape.ndim != ndim)
    return lm_refuse(context, "%s has shape %s, but must be a %s", name,
                     lm_shape_text(&array->shape).text, ndim == 1 ? "vector" : "matrix");
  return LM_OK;
}

/* `array` must have the device and the type of `other`, whose shape gives it this one. */
static lm_status require_fit(const lm_array *array, const char *name, const lm_shape *shape,
                             const lm_array *other, const char *other_name) {
  lm_context *context = lm_array_context(array);
  LM_TRY(lm_require_device(array, name, lm_array_device(other)));
  if (array->dtype != other->dtype)
    return lm_refuse(context, "%s has type %s, but %s has type %s; convert one with :astype", name,
                     lm_dtype_name(array->dtype), other_name, lm_dtype_name(other->dtype));
  if (!lm_shape_equal(&array->shape, shape))
    return lm_refuse(context, "%s has shape %s, but %s %s needs %s", name,
                     lm_shape_text(&array->shape).text, other_name,
                     lm_shape_text(&other->shape).text, lm_shape_text(shape).text);
  return LM_OK;
}

lm_status lm_require_blas_pair(const lm_array *x, const lm_array *y, int ndim) {
  LM_TRY(lm_require_blas(x, "x", ndim));
  return require_fit(y, "y", &x->shape, x, "x");
}

lm_status lm_packed_order(const lm_array *packed, int64_t *n) {
  int64_t length = packed->shape.ndim > 0 ? lm_extent_back(packed, 1) : -1;
  *n = length > 0 ? (int64_t)sqrt(2 * (double)length) : 0;
  if ((__int128)*n * (*n + 1) / 2 == length) return LM_OK;
  return lm_refuse(lm_array_context(packed),
                   "AP has shape %s, but a packed triangle has n(n+1)/2 elements",
                   lm_shape_text(&packed->shape).text);
}

static lm_status require_square(const lm_array *a) {
  if (a->shape.extents[0] == a->shape.extents[1]) return LM_OK;
  return lm_refuse(lm_array_context(a), "A has shape %s, but must be square",
                   lm_shape_text(&a->shape).text);
}

static lm_status check_vectors(const lm_blas_call *call, const char *name, int64_t x_length,
                               int64_t y_length) {
  LM_TRY(require_fit(call->x, "x", &LM_SHAPE(x_length), call->a, name));
  return call->y ? require_fit(call->y, "y", &LM_SHAPE(y_length), call->a, name) : LM_OK;
}

static lm_status check_packed(const lm_blas_call *call) {
  int64_t n = 0;
  LM_TRY(lm_require_blas(call->a, "AP", 1));
  LM_TRY(lm_packed_order(call->a, &n));
  LM_TRY(check_vectors(call, "AP", n, n));
  if (call->y) return lm_require_writable(call->y, "y");
  return call->routine == LM_BLAS_TPSV ? lm_require_writable(call->x, "x")
                                       : lm_require_writable(call->a, "AP");
}

static lm_status check_syrk(const lm_blas_call *call) {
  if (call->flags.trans == LM_ADJOINT && lm_dtype_is_complex(call->a->dtype))
    return lm_refuse(lm_array_context(call->a), "trans must be 'N' or 'T' for a complex A");
  int64_t n = call->a->shape.extents[call->flags.trans != LM_NO_TRANSPOSE];
  LM_TRY(require_fit(call->b, "C", &LM_SHAPE(n, n), call->a, "A"));
  return lm_require_writable(call->b, "C");
}

static lm_status check_trsm(const lm_blas_call *call) {
  LM_TRY(require_square(call->a));
  LM_TRY(lm_require_blas(call->b, "B", 2));
  lm_shape shape = call->b->shape;
  shape.extents[call->flags.right] = call->a->shape.extents[0];
  LM_TRY(require_fit(call->b, "B", &shape, call->a, "A"));
  return lm_require_writable(call->b, "B");
}

static lm_status check_arrays(const lm_blas_call *call) {
  if (call->routine >= LM_BLAS_SPMV) return check_packed(call);
  const lm_array *a = call->a;
  LM_TRY(lm_require_blas(a, "A", 2));
  if (call->routine == LM_BLAS_SYRK) return check_syrk(call);
  if (call->routine == LM_BLAS_TRSM) return check_trsm(call);
  bool updates_a = call->routine <= LM_BLAS_GERC;
  if (!updates_a) LM_TRY(require_square(a));
  LM_TRY(check_vectors(call, "A", a->shape.extents[0], a->shape.extents[1]));
  if (updates_a) return lm_require_writable(a, "A");
  return call->y ? lm_require_writable(call->y, "y") : lm_require_writable(call->x, "x");
}

lm_status lm_blas_check(const lm_blas_call *call) {
  LM_TRY(check_arrays(call));
  lm_dtype dtype = call->a->dtype;
  const lm_device *device = lm_array_device(call->a);
  LM_TRY(lm_require_scalar(&call->beta, dtype, device));
  return lm_require_scalar(&call->alpha,
                           call->routine == LM_BLAS_HPR ? lm_dtypes[dtype].real : dtype, device);
}
