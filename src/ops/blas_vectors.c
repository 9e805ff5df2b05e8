/* Level 1 is bound by memory, so the elementwise engine serves it, and cuBLAS need not load. */
#include "ops/blas.h"

#include "ops/copy.h"
#include "ops/map.h"

#include <stdlib.h>

/* A formula in one type, with its inputs. The first failure sticks, so steps can be nested. */
typedef struct builder {
  lm_formula formula;
  const lm_array *inputs[4];
  lm_device *device;
  lm_dtype dtype;
  lm_status status;
} builder;

static void start(builder *self, const lm_array *x) {
  lm_formula_start(&self->formula);
  self->device = lm_array_device(x);
  self->dtype = x->dtype;
  self->status = LM_OK;
}

static lm_term converted(builder *self, lm_term term) {
  if (self->status == LM_OK)
    self->status = lm_formula_convert(self->device->context, &self->formula, self->dtype, &term);
  return term;
}

static lm_term input(builder *self, const lm_array *array) {
  lm_term term = {0};
  self->inputs[self->formula.tape.inputs] = array;
  if (self->status == LM_OK)
    self->status = lm_formula_input(self->device->context, &self->formula, array->dtype, &term);
  return term;
}

static lm_term coefficient(builder *self, const lm_scalar *scalar) {
  if (self->status == LM_OK) self->status = lm_require_scalar(scalar, self->dtype, self->device);
  return converted(self,
                   scalar->array ? input(self, scalar->array) : lm_number_term(scalar->value));
}

static lm_term apply(builder *self, lm_op op, const lm_term operands[]) {
  lm_term term = {0};
  if (self->status == LM_OK)
    self->status = lm_formula_apply(self->device->context, &self->formula, op, operands, &term);
  return term;
}
#define APPLY(self, op, ...) apply(self, LM_OP_##op, (const lm_term[]){__VA_ARGS__})

static lm_status finish(builder *self, int count, const lm_term results[],
                        const lm_array *const targets[]) {
  LM_TRY(self->status);
  for (int i = 0; i < count; i++)
    LM_TRY(lm_formula_output(self->device->context, &self->formula, results[i]));
  return lm_map_into(&self->formula, self->inputs, targets);
}

/* The CPU interprets a formula in one pass for each step, where its BLAS needs one in all. */
static bool suits_host_blas(const lm_array *x, const lm_array *y) {
  return lm_array_device(x)->is_host && lm_array_is_contiguous(x) && lm_array_is_contiguous(y) &&
         lm_array_size(x) <= LM_BLAS_HOST_LIMIT && lm_array_size(x) > 0 && !lm_array_overlaps(x, y);
}

static lm_status host_axpy(const lm_scalar *alpha, const lm_array *x, const lm_array *y) {
  lm_blas_command command = {.base = LM_COMMAND(BLAS, lm_blas_command, lm_array_device(x)),
                             .routine = LM_BLAS_AXPY,
                             .dtype = x->dtype,
                             .on = {.x = {x->data, 1}, .y = {y->data, 1}, .n = lm_array_size(x)}};
  lm_coefficients *coefficients = &command.on.coefficients;
  LM_SCOPED lm_array held = {0};
  LM_TRY(lm_coefficient_of(alpha, x->dtype, &command.base, y, 1, &held, &coefficients->alpha));
  coefficients->beta = coefficients->alpha;
  lm_command_use(&command.base, x);
  lm_command_use(&command.base, y);
  return lm_submit(&command.base);
}

lm_status lm_axpy(const lm_scalar *alpha, const lm_array *x, const lm_array *y) {
  LM_TRY(lm_require_blas_pair(x, y, -1));
  LM_TRY(lm_require_writable(y, "y"));
  if (lm_scalar_is(alpha, 0)) return LM_OK;
  if (suits_host_blas(x, y)) return host_axpy(alpha, x, y);
  builder self;
  start(&self, x);
  lm_term factor = coefficient(&self, alpha), added = input(&self, x), old = input(&self, y);
  lm_term sum = APPLY(&self, add, old, APPLY(&self, mul, factor, added));
  if (alpha->array)
    sum = APPLY(&self, where, APPLY(&self, eq, factor, lm_number_term(lm_number(0))), old, sum);
  return finish(&self, 1, &sum, &y);
}

lm_status lm_scal(const lm_scalar *alpha, const lm_array *x) {
  LM_TRY(lm_require_blas(x, "x", -1));
  LM_TRY(lm_require_writable(x, "x"));
  builder self;
  start(&self, x);
  lm_term factor = coefficient(&self, alpha);
  lm_term product = APPLY(&self, mul, factor, input(&self, x));
  return finish(&self, 1, &product, &x);
}

lm_status lm_blas_copy(const lm_array *x, const lm_array *y) {
  LM_TRY(lm_require_blas_pair(x, y, -1));
  LM_TRY(lm_require_writable(y, "y"));
  return lm_assign(y, x);
}

static int64_t common_divisor(int64_t a, int64_t b) {
  while (b != 0) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* Exact, since two columns of a row-major matrix interleave without meeting. Where x's elements
 * fall between y's repeats with a period, so one period of the shared range settles it. */
static bool share_an_element(const lm_array *x, const lm_array *y) {
  if (!lm_array_overlaps(x, y)) return false;
  int64_t n = x->shape.extents[0];
  if (n == 1) return true;
  int64_t x_step = llabs(x->strides[0]), y_step = llabs(y->strides[0]);
  int64_t lead =
      ((int64_t)lm_array_span(x).start - (int64_t)lm_array_span(y).start) / lm_dtype_size(x->dtype);
  int64_t first = lead < 0 ? lm_ceil_div(-lead, x_step) : 0;
  int64_t end = lm_min(n, first + y_step / common_divisor(x_step, y_step));
  for (int64_t i = first; i < end; i++) {
    int64_t offset = lead + i * x_step;
    if (offset % y_step == 0) return offset / y_step < n;
  }
  return false;
}

static lm_status require_two_targets(const lm_array *x, const lm_array *y) {
  LM_TRY(lm_require_blas_pair(x, y, 1));
  LM_TRY(lm_require_writable(x, "x"));
  return lm_require_writable(y, "y");
}

static lm_status require_apart(const lm_array *x, const lm_array *y) {
  if (!share_an_element(x, y)) return LM_OK;
  return lm_refuse(lm_array_context(x), "x and y have an element in common, but both are written");
}

lm_status lm_swap(const lm_array *x, const lm_array *y) {
  LM_TRY(require_two_targets(x, y));
  if (lm_array_same_view(x, y)) return LM_OK;
  LM_TRY(require_apart(x, y));
  builder self;
  start(&self, x);
  lm_term first = input(&self, x), second = input(&self, y);
  return finish(&self, 2, (lm_term[]){second, first}, (const lm_array *[]){x, y});
}

lm_status lm_rot(const lm_array *x, const lm_array *y, const lm_scalar *c, const lm_scalar *s) {
  LM_TRY(require_two_targets(x, y));
  LM_TRY(require_apart(x, y));
  LM_TRY(lm_require_scalar(c, lm_dtypes[x->dtype].real, lm_array_device(x)));
  builder self;
  start(&self, x);
  lm_term cosine = coefficient(&self, c), sine = coefficient(&self, s);
  lm_term first = input(&self, x), second = input(&self, y), rotated[2];
  lm_term along = APPLY(&self, mul, cosine, first);
  rotated[0] = APPLY(&self, add, along, APPLY(&self, mul, sine, second));
  along = APPLY(&self, mul, cosine, second);
  rotated[1] = APPLY(&self, sub, along, APPLY(&self, mul, APPLY(&self, conj, sine), first));
  return finish(&self, 2, rotated, (const lm_array *[]){x, y});
}
