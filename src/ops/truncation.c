#include "ops/truncation.h"

#include "ops/map.h"

/* c / where(value > rcond * largest, value, infinity), with the inputs in that order. A NaN in c
 * stays one. */
static lm_status truncating_formula(lm_context *context, lm_dtype dtype, double rcond,
                                    lm_formula *formula) {
  lm_term quotient[2], compared[2], result;
  lm_term scaled[2] = {[1] = lm_number_term((lm_value){LM_KIND_REAL, fmin(rcond, 1)})};
  lm_term choice[3] = {[2] = lm_number_term(lm_number(INFINITY))};
  lm_formula_start(formula);
  LM_TRY(lm_formula_input(context, formula, dtype, &quotient[0]));
  LM_TRY(lm_formula_input(context, formula, lm_dtypes[dtype].real, &choice[1]));
  LM_TRY(lm_formula_input(context, formula, lm_dtypes[dtype].real, &scaled[0]));
  compared[0] = choice[1];
  LM_TRY(lm_formula_apply(context, formula, LM_OP_mul, scaled, &compared[1]));
  LM_TRY(lm_formula_apply(context, formula, LM_OP_gt, compared, &choice[0]));
  LM_TRY(lm_formula_apply(context, formula, LM_OP_where, choice, &quotient[1]));
  LM_TRY(lm_formula_apply(context, formula, LM_OP_div, quotient, &result));
  return lm_formula_output(context, formula, result);
}

lm_status lm_divide_by_singular_values(const lm_array *c, int c_axes, const lm_array *values,
                                       double rcond) {
  int last = values->shape.ndim - 1;
  lm_array by_row = c_axes == 2 ? lm_array_unsqueezed(values, last + 1) : *values;
  lm_array largest = lm_array_sliced(&by_row, last, 0, 1, 1);
  lm_formula formula;
  LM_TRY(truncating_formula(lm_array_context(c), c->dtype, rcond, &formula));
  return lm_map_into(&formula, (const lm_array *[]){c, &by_row, &largest}, &c);
}
