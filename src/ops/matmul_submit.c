/* From a checked product in any layout to a column-major command.
 *
 * BLAS writes c by columns. It can also write c' = b' a', which is c by rows, so a product has two
 * orientations, and it takes the one that copies less.
 */
#include "ops/copy.h"
#include "ops/matmul_work.h"

/* The last two axes of an array. */
typedef struct matrix {
  int64_t rows, columns, row_stride, col_stride;
} matrix;

static matrix matrix_of(const lm_stack *stack) {
  const lm_array *array = &stack->array;
  return (matrix){lm_extent_back(array, 2), lm_extent_back(array, 1), lm_stride_back(array, 2),
                  lm_stride_back(array, 1)};
}

static matrix transposed(matrix of) {
  return (matrix){of.columns, of.rows, of.col_stride, of.row_stride};
}

static bool lies_by_columns(matrix of) {
  return of.rows == 0 || of.columns == 0 ||
         ((of.rows == 1 || of.row_stride == 1) && (of.columns == 1 || of.col_stride >= of.rows));
}

/* BLAS conjugates only what it transposes. */
static bool is_readable(matrix of, bool conjugated) {
  return lies_by_columns(transposed(of)) || (!conjugated && lies_by_columns(of));
}

static double area(matrix of) { return (double)of.rows * (double)of.columns; }

/* The elements of one member that are copied if the product is turned or not. */
static double copied_elements(const lm_product *product, bool turned) {
  matrix a = matrix_of(&product->a), b = matrix_of(&product->b), c = matrix_of(&product->c);
  if (turned) a = transposed(a), b = transposed(b), c = transposed(c);
  return (is_readable(a, product->conjugates_a) ? 0 : area(a)) +
         (is_readable(b, product->conjugates_b) ? 0 : area(b)) + (lies_by_columns(c) ? 0 : area(c));
}

bool lm_product_is_direct(const lm_product *product) {
  return product->a.array.dtype == product->dtype && product->b.array.dtype == product->dtype &&
         (copied_elements(product, false) == 0 || copied_elements(product, true) == 0);
}

/* Where it is free to choose, a vector result becomes a column. */
static bool turns(const lm_product *product) {
  double plain = copied_elements(product, false), turned = copied_elements(product, true);
  return plain == turned ? lm_extent_back(&product->c.array, 1) > 1 : turned < plain;
}

/* A product as the command has it. */
typedef struct oriented {
  lm_stack a, b, c;
  bool conjugates_a, conjugates_b;
} oriented;

static lm_stack transposed_stack(const lm_stack *stack) {
  return (lm_stack){lm_array_transposed(&stack->array), stack->addresses};
}

static oriented orient(const lm_product *product) {
  if (!turns(product))
    return (oriented){product->a, product->b, product->c, product->conjugates_a,
                      product->conjugates_b};
  return (oriented){transposed_stack(&product->b), transposed_stack(&product->a),
                    transposed_stack(&product->c), product->conjugates_b, product->conjugates_a};
}

/* Replaces a factor by a copy, in `held`, if BLAS cannot read it or c would overwrite it. */
static lm_status make_readable(lm_stack *factor, bool conjugated, lm_dtype dtype,
                               const lm_array *written, lm_array *held) {
  lm_array *array = &factor->array;
  if (lm_stack_is_list(factor)) return LM_OK;
  matrix of = matrix_of(factor);
  if (array->dtype == dtype && is_readable(of, conjugated) && !lm_array_overlaps(array, written))
    return LM_OK;
  for (int axis = 0; axis < array->shape.ndim - 2; axis++)
    if (array->strides[axis] == 0) array->shape.extents[axis] = 1;
  lm_layout layout = {.column_major = !conjugated && of.row_stride == 1};
  LM_TRY(lm_copy(array, dtype, layout, held));
  *array = *held;
  return LM_OK;
}

/* Gives a readable operand the strides that the command promises, and says how BLAS reads it. */
static lm_trans settle_strides(lm_batch *batch, const lm_stack *stack, bool conjugated) {
  matrix of = matrix_of(stack);
  bool plain = !conjugated && lies_by_columns(of);
  if (!plain) of = transposed(of);
  int64_t leading = of.columns > 1 && of.rows > 0 ? of.col_stride : lm_max(of.rows, 1);
  batch->row_stride = plain ? 1 : leading;
  batch->col_stride = plain ? leading : 1;
  return plain ? LM_NO_TRANSPOSE : conjugated ? LM_ADJOINT : LM_TRANSPOSE;
}

/* One a times members of b that follow each other is one wide product. */
static void join_members(lm_matmul_command *command) {
  lm_matmul_operands *on = &command->on;
  if (on->shape.count == 1 || on->shape.ndim > 1 || lm_matmul_has_lists(on) ||
      on->a.strides[0] != 0 || command->op_b != LM_NO_TRANSPOSE)
    return;
  int64_t b_step = on->n == 1 ? on->b.strides[0] : on->b.col_stride;
  int64_t c_step = on->n == 1 ? on->c.strides[0] : on->c.col_stride;
  if (b_step < lm_max(on->k, 1) || c_step < on->m || on->b.strides[0] != on->n * b_step ||
      on->c.strides[0] != on->n * c_step)
    return;
  on->b.col_stride = b_step;
  on->c.col_stride = c_step;
  on->n *= on->shape.count;
  on->shape = (lm_batch_shape){1, {1}, 1};
}

static lm_status submit(const lm_matmul_request *request, const lm_product *product,
                        const oriented *work) {
  const lm_array *c = &work->c.array;
  lm_matmul_command command = {
      .base = LM_COMMAND(MATMUL, lm_matmul_command, lm_array_device(c)),
      .dtype = product->dtype,
      .result_dtype = c->dtype,
      .tf32 = request->tf32,
      .list_alignment = product->list_alignment,
      .on = {lm_extent_back(c, 2), lm_extent_back(c, 1), lm_extent_back(&work->a.array, 1)},
  };
  lm_matmul_operands *on = &command.on;
  const lm_batch_use uses[] = {{&work->a, 2, &on->a}, {&work->b, 2, &on->b}, {&work->c, 2, &on->c}};
  lm_describe_batches(&command.base, &product->batch, LM_COUNT(uses), uses, &on->shape);
  command.op_a = settle_strides(&on->a, &work->a, work->conjugates_a);
  command.op_b = settle_strides(&on->b, &work->b, work->conjugates_b);
  settle_strides(&on->c, &work->c, false);
  if (product->sized) {
    on->a.sizes = on->b.sizes = on->c.sizes = product->sized->sort.sizes;
    lm_command_use(&command.base, &product->sized->storage);
  } else {
    join_members(&command);
  }
  /* cuBLAS would read the factors, and pass their NaNs on. */
  if (lm_scalar_is(&request->alpha, 0)) on->k = 0;

  LM_SCOPED lm_array alpha = {0}, beta = {0};
  lm_dtype dtype = lm_matmul_sum_dtype(product->dtype);
  int64_t written = lm_stack_is_list(&work->c) ? 0 : 1;
  LM_TRY(
      lm_coefficient_of(&request->alpha, dtype, &command.base, c, written, &alpha, &on->by.alpha));
  LM_TRY(lm_coefficient_of(&request->beta, dtype, &command.base, c, written, &beta, &on->by.beta));
  return lm_submit(&command.base);
}

/* A c that BLAS cannot write is computed in a new array, which starts as a copy if beta needs it.
 */
static lm_status stand_in(const lm_scalar *beta, const lm_array *c, lm_array *held) {
  lm_layout by_columns = {.column_major = true};
  if (!lm_scalar_is(beta, 0)) return lm_copy(c, c->dtype, by_columns, held);
  return lm_array_new_laid(lm_array_device(c), c->dtype, &c->shape, by_columns, held);
}

lm_status lm_product_submit(const lm_matmul_request *request, const lm_product *product) {
  if (lm_array_size(&product->c.array) == 0) return LM_OK;
  oriented work = orient(product);
  LM_SCOPED lm_array a = {0}, b = {0}, c = {0};
  const lm_array target = work.c.array;
  if (!lies_by_columns(matrix_of(&work.c))) {
    LM_TRY(stand_in(&request->beta, &target, &c));
    work.c.array = c;
  }
  LM_TRY(make_readable(&work.a, work.conjugates_a, product->dtype, &work.c.array, &a));
  LM_TRY(make_readable(&work.b, work.conjugates_b, product->dtype, &work.c.array, &b));
  LM_TRY(submit(request, product, &work));
  return c.storage ? lm_assign(&target, &c) : LM_OK;
}
