#include "expr/types.h"

void lm_formula_start(lm_formula *formula) { memset(&formula->tape, 0, offsetof(lm_tape, steps)); }

void lm_formula_copy(lm_formula *target, const lm_formula *source) {
  memcpy(target->numbers, source->numbers, source->tape.number_words * sizeof(uint64_t));
  memcpy(&target->tape, &source->tape, lm_tape_bytes(&source->tape));
}

lm_status lm_formula_append(lm_context *context, lm_formula *formula, lm_step step, lm_term *term) {
  lm_tape *tape = &formula->tape;
  if (tape->length == LM_MAX_STEPS)
    return lm_refuse(context, "the traced function has more than %d steps; split it", LM_MAX_STEPS);
  *term = (lm_term){.step = tape->length, .dtype = step.dtype};
  tape->steps[tape->length++] = step;
  return LM_OK;
}

lm_status lm_formula_input(lm_context *context, lm_formula *formula, lm_dtype dtype,
                           lm_term *term) {
  lm_tape *tape = &formula->tape;
  if (tape->inputs == LM_MAX_INPUTS)
    return lm_refuse(context, "the traced function reads more than %d arrays", LM_MAX_INPUTS);
  LM_TRY(lm_formula_append(context, formula, (lm_step){LM_OP_INPUT, dtype, {tape->inputs}}, term));
  tape->input_dtypes[tape->inputs++] = dtype;
  return LM_OK;
}

/* The number keeps the precision of the working type. */
static lm_status append_number(lm_context *context, lm_formula *formula, lm_dtype dtype,
                               lm_term *term) {
  lm_tape *tape = &formula->tape;
  int words = dtype == LM_C128 ? 2 : 1;
  if (tape->number_words + words > LM_MAX_NUMBER_WORDS)
    return lm_refuse(context, "the traced function uses more than %d numbers; split it",
                     LM_MAX_NUMBER_WORDS);
  formula->numbers[tape->number_words] = 0;
  lm_value_store(term->value, lm_working_dtype(dtype), &formula->numbers[tape->number_words]);
  LM_TRY(lm_formula_append(context, formula, (lm_step){LM_OP_NUMBER, dtype, {tape->number_words}},
                           term));
  tape->number_words += words;
  return LM_OK;
}

static lm_value rounded(lm_value value, lm_dtype dtype) {
  double element[2];
  lm_value_store(value, dtype, element);
  return lm_value_load(dtype, element);
}

lm_status lm_formula_convert(lm_context *context, lm_formula *formula, lm_dtype dtype,
                             lm_term *term) {
  if (term->is_number) {
    term->value = rounded(term->value, dtype);
    return append_number(context, formula, dtype, term);
  }
  if (term->dtype == dtype) return LM_OK;
  LM_TRY(lm_require_convertible(context, term->dtype, dtype));
  lm_step step = {LM_OP_CONVERT, dtype, {(uint16_t)term->step}};
  return lm_formula_append(context, formula, step, term);
}

/* Brings an operand to the working type of `dtype`, which holds it. A number that is compared with
 * a half type is rounded to it, so that an element equals the number that it was made from. */
static lm_status promote(lm_context *context, lm_formula *formula, lm_dtype dtype, bool compares,
                         lm_term *term) {
  if (!term->is_number) {
    bool same = lm_working_dtype(term->dtype) == lm_working_dtype(dtype);
    if (dtype == LM_BOOL) return lm_formula_convert(context, formula, dtype, term);
    return same ? LM_OK : lm_formula_convert(context, formula, lm_working_dtype(dtype), term);
  }
  if (dtype == LM_BOOL)
    term->value = (lm_value){LM_KIND_BOOL, term->value.re != 0 || term->value.im != 0, 0};
  else if (compares && fabs(term->value.re) <= lm_dtypes[dtype].max)
    term->value = rounded(term->value, dtype);
  return append_number(context, formula, dtype, term);
}

lm_status lm_formula_apply(lm_context *context, lm_formula *formula, lm_op op,
                           const lm_term operands[], lm_term *term) {
  const lm_operator *row = &lm_operators[op];
  lm_signature types;
  LM_TRY(lm_signature_of(context, op, operands, &types));
  bool compares = row->rules & LM_GIVES_BOOL;
  /* An integer result may leave its type's range, and converting wraps it back. */
  bool wraps = !compares && lm_dtype_kind(types.result) < LM_KIND_REAL;
  lm_step step = {op, wraps ? lm_working_dtype(types.result) : types.result};
  for (int i = 0; i < row->arity; i++) {
    lm_term operand = operands[i];
    lm_dtype dtype = i == 0 && row->rules & LM_SELECTS ? LM_BOOL : types.operands;
    LM_TRY(promote(context, formula, dtype, compares, &operand));
    step.from[i] = (uint16_t)operand.step;
  }
  LM_TRY(lm_formula_append(context, formula, step, term));
  return lm_formula_convert(context, formula, types.result, term);
}

lm_status lm_formula_output(lm_context *context, lm_formula *formula, lm_term term) {
  lm_tape *tape = &formula->tape;
  if (tape->outputs == LM_MAX_OUTPUTS)
    return lm_refuse(context, "the traced function returns more than %d values", LM_MAX_OUTPUTS);
  tape->results[tape->outputs++] = (uint16_t)term.step;
  return LM_OK;
}
