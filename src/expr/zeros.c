#include "expr/zeros.h"

#include "expr/evaluate.h"

/* --- Analysis --- */

/* A step's value where no sparse input has an entry. */
typedef struct fact {
  bool known, from_sparse;
  lm_value value;
} fact;

static bool is_true(lm_value value) { return value.re != 0 || value.im != 0; }
static bool is_zero(const fact *step) { return step->known && !is_true(step->value); }

/* An integer that would wrap around or saturate counts as unknown. */
static fact known_as(lm_value value, lm_dtype dtype) {
  if (dtype == LM_BOOL) return (fact){true, .value = {LM_KIND_BOOL, is_true(value), 0}};
  if (lm_dtype_kind(dtype) == LM_KIND_INTEGER) value.re = trunc(value.re);
  if (!lm_value_fits(value, dtype)) return (fact){false};
  double element[2];
  lm_value_store(value, dtype, element);
  return (fact){true, .value = lm_value_load(dtype, element)};
}

static fact selected(const fact *condition, const fact *yes, const fact *no) {
  if (condition->known) return is_zero(condition) ? *no : *yes;
  bool same = no->known && yes->value.re == no->value.re && yes->value.im == no->value.im;
  return same ? *yes : (fact){false};
}

/* The operand whose zero makes the step zero whatever the other one is, or NULL. */
static const fact *absorbing_zero(lm_op op, bool of_integers, const fact *a, const fact *b) {
  bool commutes = op == LM_OP_mul || op == LM_OP_land || op == LM_OP_band;
  bool divides = op == LM_OP_div || op == LM_OP_floor_divide;
  bool keeps_integer_zero =
      op == LM_OP_mod || op == LM_OP_fmod || op == LM_OP_lshift || op == LM_OP_rshift;
  if (commutes && is_zero(b)) return b;
  bool absorbs = commutes || divides || op == LM_OP_copysign || (of_integers && keeps_integer_zero);
  return absorbs && is_zero(a) ? a : NULL;
}

/* `guarded` is set if the result is zero only by the rule for entries that are not stored. */
static fact applied(const lm_tape *tape, const lm_step *step, const fact facts[], bool *guarded) {
  const fact *a = &facts[step->from[0]], *b = &facts[step->from[1]];
  if (step->op == LM_OP_where) return selected(a, b, &facts[step->from[2]]);
  lm_signature types = {lm_step_source(tape, step), lm_working_dtype(step->dtype)};
  lm_term operands[LM_MAX_ARITY];
  bool all_known = true;
  for (int i = 0; i < lm_step_arity(step); i++) {
    all_known = all_known && facts[step->from[i]].known;
    operands[i] = lm_number_term(facts[step->from[i]].value);
  }
  if (all_known) return known_as(lm_evaluate_as(step->op, types, operands), types.result);
  bool of_integers = lm_dtype_kind(types.operands) < LM_KIND_REAL;
  const fact *zero = absorbing_zero(step->op, of_integers, a, b);
  if (!zero || (!of_integers && !zero->from_sparse)) return (fact){false};
  *guarded = !of_integers && step->op != LM_OP_copysign;
  return (fact){true};
}

void lm_find_zeros(const lm_formula *formula, const bool is_sparse[], lm_zeros *zeros) {
  const lm_tape *tape = &formula->tape;
  fact facts[LM_MAX_STEPS];
  for (int i = 0; i < tape->length; i++) {
    const lm_step *step = &tape->steps[i];
    int from = step->from[0];
    zeros->is_guarded[i] = false;
    if (step->op == LM_OP_INPUT)
      facts[i] = (fact){is_sparse[from]};
    else if (step->op == LM_OP_NUMBER)
      facts[i] = (fact){
          true, .value = lm_value_load(lm_working_dtype(step->dtype), &formula->numbers[from])};
    else if (step->op == LM_OP_CONVERT)
      facts[i] = facts[from].known ? known_as(facts[from].value, step->dtype) : facts[from];
    else
      facts[i] = applied(tape, step, facts, &zeros->is_guarded[i]);
    facts[i].from_sparse = step->op == LM_OP_INPUT && is_sparse[from];
    for (int j = 0; j < lm_step_arity(step); j++)
      facts[i].from_sparse |= facts[step->from[j]].from_sparse;
  }
  for (int i = 0; i < tape->outputs; i++) zeros->vanishes[i] = is_zero(&facts[tape->results[i]]);
}

/* --- Guards --- */

/* Makes `term` zero where no sparse input has an entry. `is_stored` is a number until it is needed.
 */
static lm_status guard(lm_context *context, lm_formula *formula, lm_stored_at stored,
                       lm_term *is_stored, lm_term *term) {
  lm_term zero = lm_number_term(lm_number(0));
  if (stored == LM_STORED_AT_NONE) {
    LM_TRY(lm_formula_convert(context, formula, term->dtype, &zero));
    *term = zero;
    return LM_OK;
  }
  if (is_stored->is_number) LM_TRY(lm_formula_input(context, formula, LM_BOOL, is_stored));
  return lm_formula_apply(context, formula, LM_OP_where, (lm_term[]){*is_stored, *term, zero},
                          term);
}

lm_status lm_guard_zeros(lm_context *context, const lm_formula *formula, const lm_zeros *zeros,
                         lm_stored_at stored, unsigned outputs, lm_formula *guarded) {
  const lm_tape *tape = &formula->tape;
  uint16_t moved[LM_MAX_STEPS];
  lm_term is_stored = {.is_number = true};
  lm_formula_copy(guarded, formula);
  guarded->tape.length = guarded->tape.outputs = 0;
  memset(guarded->tape.results, 0, sizeof guarded->tape.results);
  for (int i = 0; i < tape->length; i++) {
    lm_step step = tape->steps[i];
    lm_term term;
    for (int j = 0; j < lm_step_arity(&step); j++) step.from[j] = moved[step.from[j]];
    LM_TRY(lm_formula_append(context, guarded, step, &term));
    if (zeros->is_guarded[i] && stored != LM_STORED_AT_ALL)
      LM_TRY(guard(context, guarded, stored, &is_stored, &term));
    moved[i] = (uint16_t)term.step;
  }
  for (int i = 0; i < tape->outputs; i++)
    if (outputs >> i & 1)
      LM_TRY(lm_formula_output(context, guarded, (lm_term){.step = moved[tape->results[i]]}));
  return LM_OK;
}
