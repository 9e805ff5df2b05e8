/* A tape is a typed straight-line program that takes one element of each input to one element of
 * each output. It knows nothing of arrays or devices. */
#pragma once

#include "core/status.h"
#include "expr/operators.h"

#define LM_MAX_INPUTS 32
#define LM_MAX_OUTPUTS 8
#define LM_MAX_STEPS 1024
#define LM_MAX_NUMBER_WORDS 512

/* One value, of type `dtype` and held in that type's working type. `from` names the earlier steps
 * that it is made of, all of one working type but for the condition of `where`. For LM_OP_INPUT
 * from[0] is the input's number, and for LM_OP_NUMBER its first word in the formula's numbers. */
typedef struct lm_step {
  uint8_t op, dtype;
  uint16_t from[LM_MAX_ARITY];
} lm_step;

/* Equal programs have equal bytes, up to lm_tape_bytes; the steps after that are undefined. */
typedef struct lm_tape {
  uint16_t length, inputs, outputs, number_words;
  uint8_t input_dtypes[LM_MAX_INPUTS];
  uint16_t results[LM_MAX_OUTPUTS]; /* the step of each output */
  lm_step steps[LM_MAX_STEPS];
} lm_tape;

/* A tape with the values of its numbers, which are kept apart so that new ones need no new code. */
typedef struct lm_formula {
  uint64_t numbers[LM_MAX_NUMBER_WORDS]; /* each in its working type; a c128 takes two words */
  lm_tape tape;
} lm_formula;

LM_INLINE size_t lm_tape_bytes(const lm_tape *tape) {
  return offsetof(lm_tape, steps) + tape->length * sizeof(lm_step);
}

/* The operands of a tape are its inputs, then its outputs. */
LM_INLINE int lm_tape_operands(const lm_tape *tape) { return tape->inputs + tape->outputs; }
LM_INLINE lm_dtype lm_tape_dtype(const lm_tape *tape, int operand) {
  if (operand < tape->inputs) return tape->input_dtypes[operand];
  return tape->steps[tape->results[operand - tape->inputs]].dtype;
}

LM_INLINE lm_dtype lm_working_dtype(lm_dtype dtype) {
  if (dtype <= LM_I32) return LM_I32;
  return dtype <= LM_I64 ? LM_I64 : dtype <= LM_F32 ? LM_F32 : dtype;
}

/* How many earlier steps this one reads. */
LM_INLINE int lm_step_arity(const lm_step *step) {
  return step->op < LM_OPS ? lm_operators[step->op].arity : step->op == LM_OP_CONVERT;
}

/* The working type of the steps that this one reads. */
LM_INLINE lm_dtype lm_step_source(const lm_tape *tape, const lm_step *step) {
  return lm_working_dtype(tape->steps[step->from[lm_step_arity(step) - 1]].dtype);
}

/* --- Building --- */

/* An operand while a tape is built: a step, or a number whose use will decide its type. */
typedef struct lm_term {
  bool is_number;
  int step;
  lm_dtype dtype; /* of the step */
  lm_value value; /* of the number */
} lm_term;

LM_INLINE lm_term lm_number_term(lm_value value) {
  return (lm_term){.is_number = true, .value = value};
}

void lm_formula_start(lm_formula *formula);
/* Copies only the parts in use. */
void lm_formula_copy(lm_formula *target, const lm_formula *source);

/* These fail past a limit and on a type that the operation does not take. */
lm_status lm_formula_input(lm_context *context, lm_formula *formula, lm_dtype dtype, lm_term *term);
lm_status lm_formula_apply(lm_context *context, lm_formula *formula, lm_op op,
                           const lm_term operands[], lm_term *term);
/* Makes `term` a step of this type, as astype does. A number must fit the type. */
lm_status lm_formula_convert(lm_context *context, lm_formula *formula, lm_dtype dtype,
                             lm_term *term);
/* Adds a step as it is, for code that rewrites a tape. */
lm_status lm_formula_append(lm_context *context, lm_formula *formula, lm_step step, lm_term *term);
/* `term` must be a step. */
lm_status lm_formula_output(lm_context *context, lm_formula *formula, lm_term term);
