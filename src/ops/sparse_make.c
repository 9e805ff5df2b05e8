#include "ops/sparse_make.h"

#include "core/text.h"
#include "ops/copy.h"
#include "ops/generate.h"
#include "ops/map.h"
#include "ops/sparse_pass.h"
#include "ops/views.h"

/* The places are in range and distinct, so the count needs no wait. */
static lm_status from_distinct(const lm_array *rows, const lm_array *cols, const lm_array *values,
                               const lm_shape *shape, lm_format format, lm_sparse *result) {
  LM_TRY(
      lm_sparse_from_triplets((lm_triplets){rows, cols, values, 0, true}, shape, format, result));
  result->pattern->count = lm_array_size(values);
  return LM_OK;
}

int64_t lm_diagonal_length(const lm_shape *shape, int64_t offset) {
  return lm_max(
      0, lm_min(shape->extents[0] + lm_min(offset, 0), shape->extents[1] - lm_max(offset, 0)));
}

/* vector[at ...] = first, first + 1, ... */
static lm_status count_into(const lm_array *vector, int64_t at, int64_t length, int64_t first) {
  LM_SCOPED lm_array steps = {0};
  lm_array part = lm_array_sliced(vector, 0, at, length, 1);
  LM_TRY(lm_steps(lm_array_device(vector), LM_I32, (double)first, (double)(first + length - 1), 1,
                  &steps));
  return lm_assign(&part, &steps);
}

lm_status lm_sparse_from_diagonals(const lm_array *values, const int64_t offsets[], int64_t count,
                                   const lm_sparse_form *form, lm_sparse *result) {
  LM_SCOPED lm_array rows = {0}, cols = {0};
  LM_TRY(lm_array_new(form->device, LM_I32, &values->shape, &rows));
  LM_TRY(lm_array_new(form->device, LM_I32, &values->shape, &cols));
  for (int64_t i = 0, at = 0; i < count; i++) {
    int64_t length = lm_diagonal_length(&form->shape, offsets[i]);
    if (length == 0) continue;
    LM_TRY(count_into(&rows, at, length, lm_max(-offsets[i], 0)));
    LM_TRY(count_into(&cols, at, length, lm_max(offsets[i], 0)));
    at += length;
  }
  return from_distinct(&rows, &cols, values, &form->shape, form->format, result);
}

lm_status lm_sparse_random(const lm_sparse_form *form, double density, const uint64_t *seed,
                           lm_sparse *result) {
  lm_context *context = form->device->context;
  LM_TRY(lm_require_new_pattern_allowed(context));
  LM_TRY(lm_require_sparse_shape(context, &form->shape));
  int64_t elements = lm_shape_size(&form->shape);
  double wanted = rint(density * (double)elements);
  LM_TRY(lm_require_sparse_count(context, wanted));
  lm_shape count = LM_SHAPE((int64_t)wanted);
  uint64_t stream[] = {seed ? *seed : context->seed, seed ? 0 : context->draws};

  LM_SCOPED lm_array rows = {0}, cols = {0}, values = {0};
  LM_TRY(lm_random(form->device, form->dtype, &count, (lm_layout){0}, LM_UNIFORM, seed, &values));
  LM_TRY(lm_array_new(form->device, LM_I32, &count, &rows));
  LM_TRY(lm_array_new(form->device, LM_I32, &count, &cols));
  lm_pass pass = lm_pass_new(form->device, form->shape.extents[0], form->shape.extents[1]);
  pass.on.seed = lm_hash(LM_HASH_START, stream, sizeof stream);
  pass.on.index_bits = (lm_bits_for(elements - 1) + 1) / 2;
  pass.on.out.lines = (int32_t *)rows.data;
  pass.on.out.indices = (int32_t *)cols.data;
  LM_TRY(lm_pass_run(&pass, LM_SPARSE_SAMPLE, count.extents[0]));
  return from_distinct(&rows, &cols, &values, &form->shape, form->format, result);
}

/* A vector with op(a[i] x scale, b[j]) for all pairs. A scale of 1 is left out. */
static lm_status over_pairs(lm_op op, const lm_array *a, int64_t scale, const lm_array *b,
                            lm_array *result) {
  lm_context *context = lm_array_context(a);
  lm_formula formula;
  lm_term terms[2], scaled[2] = {[1] = lm_number_term(lm_number((double)scale))}, output;
  lm_formula_start(&formula);
  LM_TRY(lm_formula_input(context, &formula, a->dtype, &scaled[0]));
  LM_TRY(lm_formula_input(context, &formula, b->dtype, &terms[1]));
  terms[0] = scaled[0];
  if (scale != 1) LM_TRY(lm_formula_apply(context, &formula, LM_OP_mul, scaled, &terms[0]));
  LM_TRY(lm_formula_apply(context, &formula, op, terms, &output));
  LM_TRY(lm_formula_output(context, &formula, output));
  lm_array column = lm_array_unsqueezed(a, 1);
  LM_SCOPED lm_array pairs = {0};
  LM_TRY(lm_map(&formula, &(lm_map_arrays){{&column, b}, {"A", "B"}, .results = {&pairs}}));
  return lm_reshape(&pairs, &LM_SHAPE(lm_array_size(&pairs)), result);
}

lm_status lm_sparse_kron(lm_sparse *a, lm_sparse *b, lm_format format, lm_sparse *result) {
  lm_context *context = lm_sparse_context(a);
  lm_shape outer = lm_sparse_shape(a), inner = lm_sparse_shape(b);
  lm_shape shape =
      LM_SHAPE(outer.extents[0] * inner.extents[0], outer.extents[1] * inner.extents[1]);
  LM_TRY(lm_require_device(&b->values, "B", lm_sparse_device(a)));
  LM_TRY(lm_require_sparse_shape(context, &shape));
  LM_SCOPED lm_array a_rows = {0}, a_cols = {0}, b_rows = {0}, b_cols = {0};
  LM_TRY(lm_sparse_coordinates(a, 0, &a_rows, &a_cols));
  LM_TRY(lm_sparse_coordinates(b, 0, &b_rows, &b_cols));
  LM_TRY(lm_require_sparse_count(context, (double)a->pattern->count * (double)b->pattern->count));
  LM_SCOPED lm_array rows = {0}, cols = {0}, values = {0};
  LM_TRY(over_pairs(LM_OP_add, &a_rows, inner.extents[0], &b_rows, &rows));
  LM_TRY(over_pairs(LM_OP_add, &a_cols, inner.extents[1], &b_cols, &cols));
  LM_TRY(over_pairs(LM_OP_mul, &a->values, 1, &b->values, &values));
  return from_distinct(&rows, &cols, &values, &shape, format, result);
}
