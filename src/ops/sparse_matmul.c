/* A sparse matrix times dense ones. With it on the right, the equation is transposed. */
#include "ops/copy.h"
#include "ops/matmul_work.h"
#include "ops/sparse.h"
#include "ops/sparse_factor.h"
#include "ops/sparse_product.h"

enum {
  FEW_COLUMNS = 4,        /* so few that column-major ones go one by one, with no copies */
  MOST_COLUMNS = 1 << 15, /* of one command; cuSPARSE puts columns on the grid's short axis */
  THREADED_ENTRIES = 1 << 20,
};

/* A small product gives each row to a warp. These bounds keep the longest row, and the whole work,
 * near the time of cuSPARSE's several launches. They are estimates, not tuned. */
enum { SMALL_WIDTH = 2048, SMALL_RESULT = 1 << 16, SMALL_TERMS = 1 << 22 };

/* y = alpha a x + beta y. The dense views are borrowed, and have their rows' axis first. */
typedef struct equation {
  lm_sparse a; /* borrowed, and already transposed */
  lm_array x, y;
  bool conjugates_a, conjugates_x;
  const lm_scalar *alpha, *beta;
  lm_dtype dtype; /* of the sums */
  int64_t columns;
} equation;

/* Joins all axes but the first into one. False if the strides do not allow it. */
static bool view_as_matrix(const lm_array *array, lm_array *matrix) {
  *matrix = *array;
  if (array->shape.ndim > 2) {
    lm_array row = lm_array_indexed(array, 0, 0);
    lm_shape_merge(&row.shape, 1, (int64_t *[]){row.strides});
    if (row.shape.ndim > 1) return false;
    matrix->shape = LM_SHAPE(array->shape.extents[0], row.shape.extents[0]);
    matrix->strides[1] = row.strides[0];
  }
  if (matrix->shape.extents[0] == 1) matrix->strides[0] = matrix->shape.extents[1];
  return true;
}

static bool is_row_major(const lm_array *matrix) {
  int64_t columns = matrix->shape.extents[1];
  if (columns == 1) return matrix->strides[0] == 1;
  return matrix->strides[1] == 1 && matrix->strides[0] >= columns;
}

static bool is_aligned(const lm_array *y, int64_t offset) {
  uintptr_t address = (uintptr_t)(y->data + offset * lm_dtype_size(y->dtype));
  return lm_array_device(y)->is_host || address % LM_SPARSE_RESULT_ALIGNMENT == 0;
}

static bool overwrites_input(const equation *work) {
  const lm_array *inputs[] = {&work->x, &work->a.values, work->alpha->array, work->beta->array};
  for (int i = 0; i < LM_COUNT(inputs); i++)
    if (inputs[i] && lm_array_overlaps(inputs[i], &work->y)) return true;
  return false;
}

/* A product by columns adds into y all over, which is serial on the CPU and atomic on a card. The
 * cached transpose avoids that, but gathering the present values pays only on the CPU. */
static bool scatters(const equation *work, lm_product_job job) {
  if (work->a.format == LM_CSR) return false;
  if (!lm_sparse_device(&work->a)->is_host) return true;
  return job == LM_SPARSE_TIMES_VECTOR && work->a.pattern->count < THREADED_ENTRIES;
}

static bool is_small(const equation *work) {
  return !lm_sparse_device(&work->a)->is_host && work->x.shape.extents[0] <= SMALL_WIDTH &&
         lm_array_size(&work->y) <= SMALL_RESULT &&
         work->a.pattern->count * work->columns <= SMALL_TERMS;
}

static lm_strided_columns strided_from(lm_command *command, const lm_array *matrix) {
  lm_command_use(command, matrix);
  return (lm_strided_columns){matrix->data, matrix->strides[0], matrix->strides[1]};
}

static lm_status submit_small(const equation *work, const lm_array *x, const lm_array *y) {
  lm_small_product_command command = {
      {LM_COMMAND(SPARSE_PRODUCT, lm_small_product_command, lm_array_device(y)),
       .job = LM_SPARSE_TIMES_SMALL, .dtype = work->dtype},
      {.columns = (int32_t)work->columns, .conjugated = work->conjugates_a}};
  lm_command *base = &command.head.base;
  LM_SCOPED_SPARSE lm_sparse a = {0};
  LM_SCOPED lm_array alpha = {0}, beta = {0};
  LM_TRY(lm_sparse_factor(&work->a, work->a.format, work->dtype, false, &a));
  lm_sparse by_rows = a;
  if (a.format == LM_CSC) {
    LM_TRY(lm_pattern_transpose(a.pattern));
    by_rows.pattern = a.pattern->transpose;
    lm_command_use(base, &a.pattern->permutation);
    command.on.permutation = (const int32_t *)a.pattern->permutation.data;
  }
  command.on.a = lm_command_rows(base, &by_rows);
  command.on.x = strided_from(base, x);
  command.on.y = strided_from(base, y);
  LM_TRY(lm_coefficient_of(work->alpha, work->dtype, base, NULL, 0, &alpha, &command.on.by.alpha));
  LM_TRY(lm_coefficient_of(work->beta, work->dtype, base, NULL, 0, &beta, &command.on.by.beta));
  return lm_submit(base);
}

static lm_columns columns_from(lm_command *command, const lm_array *matrix, int64_t first) {
  lm_command_use(command, matrix);
  return (lm_columns){matrix->data + first * matrix->strides[1] * lm_dtype_size(matrix->dtype),
                      matrix->strides[0]};
}

static lm_status submit(const equation *work, lm_product_job job, const lm_array *x,
                        const lm_array *y) {
  if (job == LM_SPARSE_TIMES_SMALL) return submit_small(work, x, y);
  bool transposed = scatters(work, job);
  bool conjugated = transposed && work->conjugates_a && job == LM_SPARSE_TIMES_VECTOR;
  LM_SCOPED_SPARSE lm_sparse a = {0};
  LM_TRY(lm_sparse_factor(&work->a, transposed ? LM_CSC : LM_CSR, work->dtype,
                          work->conjugates_a && !conjugated, &a));
  int64_t step = job == LM_SPARSE_TIMES_VECTOR ? 1 : MOST_COLUMNS;
  for (int64_t first = 0; first < work->columns; first += step) {
    lm_sparse_product_command command = LM_SPARSE_PRODUCT(job, work->dtype, lm_array_device(y));
    lm_command *base = &command.base;
    command.transposed = transposed;
    command.conjugated = conjugated;
    command.columns = lm_min(step, work->columns - first);
    command.x = columns_from(base, x, first);
    command.y = columns_from(base, y, first);
    LM_SCOPED lm_array alpha = {0}, beta = {0};
    LM_TRY(lm_coefficient_of(work->alpha, work->dtype, base, NULL, 0, &alpha, &command.by.alpha));
    LM_TRY(lm_coefficient_of(work->beta, work->dtype, base, NULL, 0, &beta, &command.by.beta));
    LM_TRY(lm_command_factor(&command, &a));
    if (base->device->context->recording && job == LM_SPARSE_TIMES_VECTOR && !transposed &&
        lm_scalar_is(work->alpha, 1) && lm_scalar_is(work->beta, 0))
      LM_TRY(lm_offer_fusion(&command, &a));
    LM_TRY(lm_submit(base));
  }
  return LM_OK;
}

/* Goes through a row-major stand-in for y. */
static lm_status submit_staged(const equation *work, lm_product_job job, const lm_array *x) {
  LM_SCOPED lm_array staged = {0};
  lm_array y;
  LM_TRY(lm_array_new(lm_array_device(x), work->dtype, &work->y.shape, &staged));
  if (!lm_scalar_is(work->beta, 0)) LM_TRY(lm_assign(&staged, &work->y));
  (void)view_as_matrix(&staged, &y);
  LM_TRY(submit(work, job, x, &y));
  return lm_assign(&work->y, &staged);
}

static lm_status multiply_small(const equation *work) {
  lm_array x, y;
  LM_SCOPED lm_array copy = {0};
  if (!view_as_matrix(&work->x, &x) || x.dtype != work->dtype || work->conjugates_x) {
    LM_TRY(lm_dense_factor(&work->x, work->dtype, work->conjugates_x, &copy));
    (void)view_as_matrix(&copy, &x);
  }
  bool y_fits = view_as_matrix(&work->y, &y) && y.dtype == work->dtype && !overwrites_input(work);
  return y_fits ? submit_small(work, &x, &y) : submit_staged(work, LM_SPARSE_TIMES_SMALL, &x);
}

static lm_status multiply(const equation *work) {
  lm_array x, y;
  bool x_fits = view_as_matrix(&work->x, &x) && x.dtype == work->dtype && !work->conjugates_x;
  bool y_fits = view_as_matrix(&work->y, &y) && y.dtype == work->dtype && is_aligned(&y, 0) &&
                !overwrites_input(work);
  if (x_fits && y_fits && work->columns <= FEW_COLUMNS && x.strides[0] == 1 && y.strides[0] == 1 &&
      (work->columns == 1 || is_aligned(&y, y.strides[1])))
    return submit(work, LM_SPARSE_TIMES_VECTOR, &x, &y);
  LM_SCOPED lm_array copy = {0};
  if (!x_fits || !is_row_major(&x)) {
    LM_TRY(lm_dense_factor(&work->x, work->dtype, work->conjugates_x, &copy));
    (void)view_as_matrix(&copy, &x);
  }
  lm_product_job job = work->columns == 1 ? LM_SPARSE_TIMES_VECTOR : LM_SPARSE_TIMES_MATRIX;
  return y_fits && is_row_major(&y) ? submit(work, job, &x, &y) : submit_staged(work, job, &x);
}

/* c = beta c, as the dense product of factors with no depth. */
static lm_status scale(const lm_matmul_request *request, const lm_product *product) {
  lm_array c = product->c.array;
  lm_array a = lm_array_sliced(&c, c.shape.ndim - 1, 0, 0, 1);
  lm_array b = lm_array_sliced(&c, c.shape.ndim - 2, 0, 0, 1);
  a.dtype = b.dtype = product->dtype;
  lm_matmul_request dense = {.form = LM_FORM_GEMM,
                             .alpha = request->alpha,
                             .beta = request->beta,
                             .a = {&a, 1},
                             .b = {&b, 1},
                             .c = {&c, 1}};
  return lm_matmul(lm_array_context(&c), &dense, NULL);
}

static void state(const lm_sparse *sparse, const lm_matmul_request *request,
                  const lm_product *product, equation *work) {
  bool on_left = !request->a.arrays;
  bool transposed = on_left ? request->op_a != LM_NO_TRANSPOSE : request->op_b == LM_NO_TRANSPOSE;
  lm_array x = on_left ? product->b.array : lm_array_transposed(&product->a.array);
  lm_array y = on_left ? product->c.array : lm_array_transposed(&product->c.array);
  if (y.shape.ndim > 2) {
    lm_shape shape = y.shape;
    shape.extents[shape.ndim - 2] = lm_extent_back(&x, 2);
    x = lm_array_expanded(&x, &shape);
  }
  work->a = transposed ? lm_sparse_transposed(sparse) : *sparse;
  work->x = lm_rows_first(&x);
  work->y = lm_rows_first(&y);
  work->conjugates_a = on_left ? product->conjugates_a : product->conjugates_b;
  work->conjugates_x = on_left ? product->conjugates_b : product->conjugates_a;
  work->alpha = &request->alpha;
  work->beta = &request->beta;
  work->dtype = lm_sparse_sum_dtype(product->dtype);
  work->columns = lm_array_size(&y) / lm_extent_back(&y, 2);
}

static lm_status check(const lm_sparse *sparse, const lm_matmul_request *request,
                       lm_product *product) {
  const lm_array *a = request->a.arrays, *b = request->b.arrays;
  lm_array outline = lm_sparse_outline(sparse);
  return lm_product_check(request, a ? a : &outline, a ? &outline : b, request->c.arrays, product);
}

lm_status lm_sparse_matmul(lm_sparse *sparse, const lm_matmul_request *request, lm_array *result) {
  lm_product product;
  LM_TRY(check(sparse, request, &product));
  if (!request->c.arrays) LM_TRY(lm_product_new_result(&product, result));
  if (lm_array_size(&product.c.array) == 0) return LM_OK;
  LM_TRY(lm_sparse_settle(sparse));
  if (sparse->pattern->count == 0 || lm_scalar_is(&request->alpha, 0))
    return scale(request, &product);
  equation work;
  state(sparse, request, &product, &work);
  return is_small(&work) ? multiply_small(&work) : multiply(&work);
}
