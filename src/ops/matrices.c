#include "ops/matrices.h"

#include "ops/generate.h"
#include "ops/map.h"
#include "ops/reduce.h"
#include "ops/transfer.h"
#include "ops/views.h"

/* A row's sum grows by this factor, which is more than rounding takes from it, even in bf16. */
#define DOMINANCE 1.0625

/* where(compare(column, row), element, 0), with the inputs in that order. */
static lm_status triangle_formula(lm_context *context, lm_op compare, lm_dtype dtype,
                                  lm_formula *formula) {
  lm_term places[2], choice[3] = {[2] = lm_number_term(lm_number(0))}, kept;
  lm_formula_start(formula);
  LM_TRY(lm_formula_input(context, formula, LM_I64, &places[0]));
  LM_TRY(lm_formula_input(context, formula, LM_I64, &places[1]));
  LM_TRY(lm_formula_input(context, formula, dtype, &choice[1]));
  LM_TRY(lm_formula_apply(context, formula, compare, places, &choice[0]));
  LM_TRY(lm_formula_convert(context, formula, dtype, &choice[2]));
  LM_TRY(lm_formula_apply(context, formula, LM_OP_where, choice, &kept));
  return lm_formula_output(context, formula, kept);
}

lm_status lm_triangle(const lm_array *array, int64_t offset, bool upper, lm_array *result) {
  lm_device *device = lm_array_device(array);
  LM_TRY(lm_require_matrices(array));
  if (lm_array_size(array) == 0) return lm_array_new(device, array->dtype, &array->shape, result);
  double rows = (double)lm_extent_back(array, 2), columns = (double)lm_extent_back(array, 1);
  double shift = fmin(fmax((double)offset, -rows), columns);
  LM_SCOPED lm_array across = {0}, down = {0};
  LM_TRY(lm_steps(device, LM_I64, 1, columns, 1, &across));
  LM_TRY(lm_steps(device, LM_I64, shift + 1, shift + rows, 1, &down));
  lm_array boundary = lm_array_unsqueezed(&down, 1);
  lm_formula formula;
  LM_TRY(triangle_formula(device->context, upper ? LM_OP_ge : LM_OP_le, array->dtype, &formula));
  lm_map_arrays arrays = {.inputs = {&across, &boundary, array},
                          .names = {"columns", "rows", "A"},
                          .results = {result}};
  return lm_map(&formula, &arrays);
}

/* diagonal = sums * DOMINANCE + 1. */
static lm_status exceed(const lm_array *sums, const lm_array *diagonal) {
  lm_context *context = lm_array_context(sums);
  lm_term factors[2] = {[1] = lm_number_term(lm_number(DOMINANCE))};
  lm_term terms[2] = {[1] = lm_number_term(lm_number(1))}, larger;
  lm_formula formula;
  lm_formula_start(&formula);
  LM_TRY(lm_formula_input(context, &formula, sums->dtype, &factors[0]));
  LM_TRY(lm_formula_apply(context, &formula, LM_OP_mul, factors, &terms[0]));
  LM_TRY(lm_formula_apply(context, &formula, LM_OP_add, terms, &larger));
  LM_TRY(lm_formula_convert(context, &formula, diagonal->dtype, &larger));
  LM_TRY(lm_formula_output(context, &formula, larger));
  return lm_map_into(&formula, &sums, &diagonal);
}

lm_status lm_diagonally_dominant(const lm_array *array, lm_array *result) {
  lm_context *context = lm_array_context(array);
  LM_TRY(lm_require_matrices(array));
  if (lm_extent_back(array, 1) != lm_extent_back(array, 2))
    return lm_refuse(context, "A has shape %s, but its matrices must be square",
                     lm_shape_text(&array->shape).text);
  if (lm_dtype_kind(array->dtype) < LM_KIND_REAL)
    return lm_refuse(context, "A has type %s, but needs a floating-point or complex type",
                     lm_dtype_name(array->dtype));
  LM_TRY(lm_transfer(array, lm_array_device(array), result));
  if (lm_array_size(array) == 0) return LM_OK;
  LM_SCOPED lm_array sums = {0};
  lm_reduce_options by_rows = {.axes = 1u << (array->shape.ndim - 1)};
  LM_TRY(lm_reduce(LM_REDUCE_NORM_1, array, NULL, &by_rows, &sums));
  lm_array diagonal;
  LM_TRY(lm_view_diagonal(result, 0, &diagonal));
  return exceed(&sums, &diagonal);
}
