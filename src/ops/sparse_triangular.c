/* Solves with one triangle of a sparse matrix. */
#include "ops/copy.h"
#include "ops/sparse.h"
#include "ops/sparse_factor.h"
#include "ops/sparse_product.h"

#include <inttypes.h>

static lm_status check_shapes(const lm_sparse *a, const lm_array *b) {
  lm_shape shape = lm_sparse_shape(a);
  int64_t n = shape.extents[0];
  LM_TRY(lm_require_device(b, "B", lm_sparse_device(a)));
  if (shape.extents[1] != n)
    return lm_refuse(lm_array_context(b), "A has shape %s, but must be square",
                     lm_shape_text(&shape).text);
  if (b->shape.ndim == 0 || lm_extent_back(b, b->shape.ndim == 1 ? 1 : 2) != n)
    return lm_refuse(lm_array_context(b),
                     "B has shape %s, but A %s needs (%" PRId64 ") or (%" PRId64 ", k)",
                     lm_shape_text(&b->shape).text, lm_shape_text(&shape).text, n, n);
  return LM_OK;
}

static lm_status check_diagonal(const lm_sparse *a) {
  lm_device *device = lm_sparse_device(a);
  lm_sparse_product_command command =
      LM_SPARSE_PRODUCT(LM_SPARSE_CHECK_DIAGONAL, a->values.dtype, device);
  command.on.a = lm_command_rows(&command.base, a);
  command.on.reporter = lm_reporter_new(device, &LM_SHAPE(a->pattern->lines));
  LM_TRY(lm_submit(&command.base));
  return lm_check_faults(device);
}

/* Both sides are contiguous, with their rows' axis first. */
static lm_status submit(const lm_sparse *a, lm_sparse_triangle triangle, const lm_array *b,
                        const lm_array *x) {
  lm_sparse_product_command command =
      LM_SPARSE_PRODUCT(LM_SPARSE_SOLVE, x->dtype, lm_array_device(x));
  command.lower = triangle.lower == (triangle.op == LM_NO_TRANSPOSE);
  command.unit = triangle.unit;
  command.columns = lm_array_size(x) / a->pattern->lines;
  command.x = (lm_columns){b->data, command.columns};
  command.y = (lm_columns){x->data, command.columns};
  lm_command_use(&command.base, b);
  lm_command_use(&command.base, x);
  LM_TRY(lm_command_factor(&command, a));
  return lm_submit(&command.base);
}

/* `a` is op(A) by rows. */
static lm_status solve(const lm_sparse *a, lm_sparse_triangle triangle, const lm_array *b,
                       const lm_array *x) {
  lm_dtype dtype = a->values.dtype;
  lm_array given = lm_rows_first(b), wanted = lm_rows_first(x);
  LM_SCOPED lm_array copy = {0}, staged = {0};
  if (given.dtype != dtype || !lm_array_is_contiguous(&given)) {
    LM_TRY(lm_copy(&given, dtype, (lm_layout){0}, &copy));
    given = copy;
  }
  if (wanted.dtype == dtype && lm_array_is_contiguous(&wanted))
    return submit(a, triangle, &given, &wanted);
  LM_TRY(lm_array_new(lm_array_device(x), dtype, &wanted.shape, &staged));
  LM_TRY(submit(a, triangle, &given, &staged));
  return lm_assign(&wanted, &staged);
}

lm_status lm_sparse_solve_triangular(lm_sparse *a, lm_sparse_triangle triangle, const lm_array *b,
                                     lm_array *result) {
  lm_dtype dtype = lm_dtype_promote(a->values.dtype, b->dtype);
  if (lm_dtype_kind(dtype) < LM_KIND_REAL) dtype = LM_F64;
  LM_TRY(check_shapes(a, b));
  LM_TRY(lm_array_new(lm_array_device(b), dtype, &b->shape, result));
  if (lm_array_size(b) == 0) return LM_OK;
  LM_TRY(lm_sparse_settle(a));
  lm_sparse view = triangle.op == LM_NO_TRANSPOSE ? *a : lm_sparse_transposed(a);
  bool conjugated = triangle.op == LM_ADJOINT && lm_dtype_is_complex(a->values.dtype);
  LM_SCOPED_SPARSE lm_sparse rows = {0};
  LM_TRY(lm_sparse_factor(&view, LM_CSR, lm_sparse_sum_dtype(dtype), conjugated, &rows));
  if (!triangle.unit) LM_TRY(check_diagonal(&rows));
  return a->pattern->count == 0 ? lm_assign(result, b) : solve(&rows, triangle, b, result);
}
