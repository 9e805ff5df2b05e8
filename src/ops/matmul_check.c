/* The shapes and types of a product. */
#include "ops/matmul_work.h"

#include <inttypes.h>

const char *const *lm_matmul_names(lm_matmul_form form) {
  static const char *const names[][3] = {[LM_FORM_MATMUL] = {"A", "B", "out"},
                                         [LM_FORM_MATVEC] = {"A", "x", "out"},
                                         [LM_FORM_GEMM] = {"A", "B", "C"},
                                         [LM_FORM_GEMV] = {"A", "x", "y"}};
  return names[form];
}

static bool takes_vectors(lm_matmul_form form) {
  return form == LM_FORM_MATVEC || form == LM_FORM_GEMV;
}

static lm_status require_axes(const lm_array *array, const char *name, int inner_axes) {
  if (array->shape.ndim < inner_axes)
    return lm_refuse(lm_array_context(array), "%s has shape %s, but needs at least %s", name,
                     lm_shape_text(&array->shape).text, inner_axes == 1 ? "one axis" : "two axes");
  return LM_OK;
}

/* Makes matrices of the factors, transposed as asked. */
static lm_status view_factors(const lm_matmul_request *request, const lm_array *a,
                              const lm_array *b, lm_product *product) {
  const char *const *names = lm_matmul_names(request->form);
  LM_TRY(require_axes(a, names[0], request->form == LM_FORM_MATMUL ? 1 : 2));
  LM_TRY(require_axes(b, names[1], request->form == LM_FORM_GEMM ? 2 : 1));
  product->drops_rows = a->shape.ndim == 1;
  product->drops_columns = b->shape.ndim == 1 || takes_vectors(request->form);
  if (product->drops_columns && b->shape.ndim == LM_MAX_AXES)
    return lm_refuse(lm_array_context(a), "%s has %d batch axes, but may have at most %d", names[1],
                     LM_MAX_AXES - 1, LM_MAX_AXES - 2);
  product->a.array = product->drops_rows                ? lm_array_unsqueezed(a, 0)
                     : request->op_a != LM_NO_TRANSPOSE ? lm_array_transposed(a)
                                                        : *a;
  product->b.array = product->drops_columns             ? lm_array_unsqueezed(b, b->shape.ndim)
                     : request->op_b != LM_NO_TRANSPOSE ? lm_array_transposed(b)
                                                        : *b;
  return LM_OK;
}

static lm_shape batch_of(const lm_stack *matrices) {
  return lm_shape_leading(&matrices->array.shape, matrices->array.shape.ndim - 2);
}

static lm_status check_shapes(const lm_matmul_request *request, const lm_array *a,
                              const lm_array *b, lm_product *product) {
  const char *name = lm_matmul_names(request->form)[1];
  int64_t depth = lm_extent_back(&product->a.array, 1);
  if (lm_extent_back(&product->b.array, 2) != depth)
    return lm_refuse(lm_array_context(a),
                     "%s has shape %s, but A %s%s needs it to have %" PRId64 " %s", name,
                     lm_shape_text(&b->shape).text, lm_shape_text(&a->shape).text,
                     request->op_a != LM_NO_TRANSPOSE ? ", transposed," : "", depth,
                     product->drops_columns             ? "along its last axis"
                     : request->op_b != LM_NO_TRANSPOSE ? "columns"
                                                        : "rows");
  lm_shape other = batch_of(&product->b);
  product->batch = batch_of(&product->a);
  if (!lm_shape_broadcast(&product->batch, &other))
    return lm_refuse(lm_array_context(a), "the batch axes of A %s and %s %s do not broadcast",
                     lm_shape_text(&a->shape).text, name, lm_shape_text(&b->shape).text);
  return LM_OK;
}

static lm_status check_types(const lm_matmul_request *request, const lm_array *a, const lm_array *b,
                             lm_product *product) {
  lm_dtype dtype = product->dtype = lm_dtype_promote(a->dtype, b->dtype);
  if (dtype != LM_I8 && lm_dtype_kind(dtype) < LM_KIND_REAL)
    return lm_refuse(lm_array_context(a),
                     "A has type %s and %s has type %s, but a product needs a floating type or i8; "
                     "convert with :astype",
                     lm_dtype_name(a->dtype), lm_matmul_names(request->form)[1],
                     lm_dtype_name(b->dtype));
  product->conjugates_a = request->op_a == LM_ADJOINT && lm_dtype_is_complex(dtype);
  product->conjugates_b = request->op_b == LM_ADJOINT && lm_dtype_is_complex(dtype);
  LM_TRY(lm_require_scalar(&request->alpha, lm_matmul_sum_dtype(dtype), lm_array_device(a)));
  return lm_require_scalar(&request->beta, lm_matmul_sum_dtype(dtype), lm_array_device(a));
}

static lm_shape result_shape(const lm_product *product) {
  lm_shape shape = product->batch;
  if (!product->drops_rows) shape.extents[shape.ndim++] = lm_extent_back(&product->a.array, 2);
  if (!product->drops_columns) shape.extents[shape.ndim++] = lm_extent_back(&product->b.array, 1);
  return shape;
}

static void view_result(lm_product *product, const lm_array *c) {
  lm_array *view = &product->c.array;
  *view = product->drops_rows ? lm_array_unsqueezed(c, product->batch.ndim) : *c;
  if (product->drops_columns) *view = lm_array_unsqueezed(view, view->shape.ndim);
}

static lm_status check_result(const lm_matmul_request *request, const lm_array *c,
                              lm_product *product) {
  int batch_axes = c->shape.ndim - (product->drops_columns ? 1 : 2);
  if (request->form >= LM_FORM_GEMM && batch_axes >= 0 && batch_axes <= LM_MAX_AXES - 2) {
    lm_shape batch = lm_shape_leading(&c->shape, batch_axes);
    (void)lm_shape_broadcast(&product->batch, &batch); /* a conflict shows in c's shape below */
  }
  lm_shape shape = result_shape(product);
  bool holds_sums = c->dtype == lm_matmul_sum_dtype(product->dtype);
  LM_TRY(lm_require_target(c, lm_matmul_names(request->form)[2], lm_array_device(&product->a.array),
                           holds_sums ? c->dtype : lm_product_result_dtype(product), &shape));
  view_result(product, c);
  return LM_OK;
}

lm_status lm_product_check(const lm_matmul_request *request, const lm_array *a, const lm_array *b,
                           const lm_array *c, lm_product *product) {
  *product = (lm_product){0};
  LM_TRY(lm_require_device(b, lm_matmul_names(request->form)[1], lm_array_device(a)));
  LM_TRY(view_factors(request, a, b, product));
  LM_TRY(check_shapes(request, a, b, product));
  LM_TRY(check_types(request, a, b, product));
  return c ? check_result(request, c, product) : LM_OK;
}

lm_status lm_product_new_result(lm_product *product, lm_array *result) {
  lm_shape shape = result_shape(product);
  LM_TRY(lm_array_new(lm_array_device(&product->a.array), lm_product_result_dtype(product), &shape,
                      result));
  view_result(product, result);
  return LM_OK;
}
